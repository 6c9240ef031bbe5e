"""`gtd doctor`: prove that the hooks would fire here, and name the fix for all that is wrong."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.config.faults import ConfigError, display_path
from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.git.heavy.hooks import (
    configured_commands,
    git_version,
    hooks_directory,
    hooks_path_origin,
    run_commit_msg_hook,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT, PROBE, STAGES
from gtd_hooks.install import runners, wiring
from gtd_hooks.install.approvals import key_warnings
from gtd_hooks.install.connect import connection_checks
from gtd_hooks.install.problems import setup_problems
from gtd_hooks.install.wiring import Route
from gtd_hooks.machine.messages import turn_subject
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints
from gtd_hooks.support.text import read_text

_OLDEST_GIT = (2, 39)
_CONVENTIONAL_MESSAGE = (
    "fix: correct a small mistake\n\nThis message is only a test of the commit-msg hook.\n"
)
_LINTER_FIX = (
    "Make it skip subjects that start with gtd( and leave it to judge the squash.\n"
    "commitizen: --allowed-prefixes 'gtd('   gitlint: [ignore-by-title] with regex=^gtd\\( and ignore=all\n"
    "commitlint: ignores: [(message) => message.startsWith('gtd(')]"
)


@dataclass(frozen=True)
class Diagnosis:
    """With a `fix` it is a problem, or only a warning."""

    text: str
    fix: str | None = None
    is_warning: bool = False


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    version = git_version(repo)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        yield Diagnosis(f"{version} is too old", "Install git 2.39 or later.")
    with tempfile.TemporaryDirectory(prefix="gtd-") as scratch:
        for stage in STAGES:
            yield _check_stage(repo, stage, Path(scratch))
        try:
            position = Position.at_head(repo)
        except ConfigError as error:
            yield Diagnosis(str(error), f"Mend these faults. To check the files on disk: {hints.gtd('lint')}")
            return
        yield Diagnosis(f'the config loads, and the state is "{position.state.name}"')
        yield from (Diagnosis(*problem) for problem in setup_problems(position))
        yield from (Diagnosis(*found) for found in connection_checks(repo))
        if position.config.approvals:
            warnings = [Diagnosis(*warning, is_warning=True) for warning in key_warnings(position)]
            yield from warnings or [Diagnosis("your signing key did not sign without you")]
        initial = position.workflow.initial
        yield _check_linters(repo, turn_subject(initial.actor, initial.name), Path(scratch))


def _check_stage(repo: Repo, stage: str, scratch: Path) -> Diagnosis:
    if wiring.is_switched_off(repo):
        return Diagnosis(f"{stage} is turned off by {hints.SWITCH}=off", f"unset {hints.SWITCH}")
    routes = wiring.routes_to(repo, stage)
    if not routes:
        return _why_not(repo, stage)
    if len(routes) > 1:
        native = any(route.via == wiring.NATIVE for route in routes)
        fix = f"Keep one. To remove the native hooks: {hints.gtd('uninstall')}" if native else "Keep one."
        return Diagnosis(
            f"{stage} is installed twice: through {' and through '.join(r.via for r in routes)}", fix
        )
    route = routes[0]
    if wiring.is_stranded(repo, route):
        gone = next(
            (path for path in wiring.native_target(route.path) if not os.path.exists(path)), wiring.HELPER
        )
        return Diagnosis(
            f"{stage} points at a Python installation that is gone: {gone}", hints.gtd("install")
        )
    if route.via in (wiring.PRE_COMMIT, wiring.PREK):
        if wiring.is_skipped(repo, stage):
            return Diagnosis(f"{stage} is turned off by SKIP in your environment", "unset SKIP")
        command = _runner_behind(route)
        if command is None:
            return Diagnosis(
                f"{stage} points at a {route.via} whose Python is gone",
                f"Install {route.via}, then run: {route.via} install",
            )
        # Only our own hook, and with --all-files the runner stashes nothing.
        command += ["run", f"gtd-{stage}", "--hook-stage", stage, "--all-files"]
        command += ["--commit-msg-filename", str(_message_file(scratch, _CONVENTIONAL_MESSAGE))]
        return _probe(repo, stage, route, command, scratch)
    if route.via == wiring.NATIVE:
        return _probe(repo, stage, route, [route.path], scratch)
    # Running another tool's hook would run its other commands too, and those may push or deploy.
    sources = " ".join([read_text(route.path), *configured_commands(repo, stage)])
    if "/gtd-hook" not in sources and route.via != wiring.LEFTHOOK and not shutil.which("gtd-hook"):
        return Diagnosis(
            f"{stage} calls gtd-hook through {route.via}, and that is not on the PATH",
            "Call it by its full path.",
        )
    return Diagnosis(f"{stage} is set up through {route.via} (read, not run)")


def _why_not(repo: Repo, stage: str) -> Diagnosis:
    directory = hooks_directory(repo)
    default = os.path.join(repo.common_dir, "hooks", stage)
    if repo.setting("core.hookspath") is not None:
        origin = hooks_path_origin(repo)
        unset = (
            "git config --unset core.hooksPath"
            if origin.startswith("file:")
            else "unset GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS"
        )
        where = f"in {origin[5:]}" if origin.startswith("file:") else "through the environment"
        if directory is None:
            return Diagnosis(
                f"{stage} is off: core.hooksPath is set {where} to nothing, which turns all hooks off", unset
            )
        if os.path.exists(default) and not os.path.exists(os.path.join(directory, stage)):
            return Diagnosis(
                f"{stage} is not where git looks: "
                f"core.hooksPath is set {where} to {display_path(directory, repo.root)}",
                f"Install there with `{hints.gtd('install')}`, or run: {unset}",
            )
    path = os.path.join(directory or "", stage)
    if os.path.exists(path) and not os.access(path, os.X_OK):
        return Diagnosis(
            f"{stage} is not executable, so git skips it", f"chmod +x {display_path(path, repo.root)}"
        )
    if wiring.runner_lists(repo, stage):
        return Diagnosis(
            f"{stage} is in {PRE_COMMIT_CONFIG}, but that stage was never installed",
            f"pre-commit install --hook-type {stage}\n"
            "For every clone, list it in default_install_hook_types.",
        )
    return Diagnosis(
        f"{stage} is not installed",
        hints.gtd("init" if os.path.exists(repo.path(PRE_COMMIT_CONFIG)) else "install"),
    )


def _runner_behind(route: Route) -> list[str] | None:
    """The runner that git's hook script would start."""
    script = read_text(route.path)
    named = re.search(r"""^(INSTALL_PYTHON|PREK)=["']?([^"'\n]+)""", script, re.MULTILINE)
    if named and os.access(named.group(2), os.X_OK):
        return [named.group(2), *(["-m", "pre_commit"] if named.group(1) == "INSTALL_PYTHON" else [])]
    found = shutil.which(route.via)
    return [found] if found else None


def _probe(repo: Repo, stage: str, route: Route, command: list[str], scratch: Path) -> Diagnosis:
    reached = scratch / stage
    result = runners.run_runner(repo, command, {PROBE: str(reached)})
    if stage in read_text(str(reached)).split():
        return Diagnosis(f"{stage} fires, through {route.via}")
    fix = hints.gtd("install") if route.via == wiring.NATIVE else f"Mend its entry in {PRE_COMMIT_CONFIG}."
    return Diagnosis(f"{stage} did not reach us through {route.via}:\n{result.stdout.strip()[-2000:]}", fix)


def _check_linters(repo: Repo, subject: str, scratch: Path) -> Diagnosis:
    def complaint_about(message: str) -> str | None:
        result = run_commit_msg_hook(repo, str(_message_file(scratch, message)), {OWN_COMMIT: "1"})
        return None if result.ok else result.transcript[-2000:]

    complaint = complaint_about(f"{subject}\n")
    if complaint is None:
        return Diagnosis("no commit-msg hook rejects a turn's subject")
    if complaint_about(_CONVENTIONAL_MESSAGE) == complaint:
        return Diagnosis(
            f"a commit-msg hook fails on a turn's subject, and on others too:\n{complaint}",
            f"Mend that hook. If it is a linter: {_LINTER_FIX}",
        )
    return Diagnosis(f'a commit linter rejects "{subject}":\n{complaint}', _LINTER_FIX)


def _message_file(scratch: Path, message: str) -> Path:
    path = scratch / "COMMIT_EDITMSG"
    path.write_text(message)
    return path
