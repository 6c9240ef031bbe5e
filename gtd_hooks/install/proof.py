"""Proving that one of our hooks would fire, by running it as git would, but none of the project's own."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.hooks import hooks_directory, hooks_path_origin
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT, PROBE
from gtd_hooks.install import runners, wiring
from gtd_hooks.install.calls import COMMAND_SETTING, call
from gtd_hooks.install.hook_scripts import FORMAT, HELPER, KEPT_SUFFIX, native_target, parse_script
from gtd_hooks.install.managers import manager_of
from gtd_hooks.install.wiring import Route
from gtd_hooks.support import hints
from gtd_hooks.support.text import read_text


@dataclass(frozen=True)
class Diagnosis:
    """With a `fix` it is a problem, or only a warning."""

    text: str
    fix: str | None = None
    is_warning: bool = False
    has_fired: bool = False


def check_stage(repo: Repo, stage: str) -> Diagnosis:
    routes = wiring.routes_to(repo, stage)
    if not routes:
        return _why_not(repo, stage)
    vias = [route.via for route in routes]
    if wiring.WRAPPER in vias[1:]:
        return Diagnosis(f"{stage}: our hook and one that wraps it call each other", hints.gtd("install"))
    if len(routes) > 1:
        remove = f" To remove the native hooks: {hints.gtd('uninstall')}" * (wiring.NATIVE in vias)
        return Diagnosis(
            f"{stage} is installed twice: through {' and through '.join(vias)}", f"Keep one.{remove}"
        )
    found = _probe(repo, stage, routes[0])
    return (
        found
        if found.fix
        else replace(_weakness(repo, stage, routes[0], found) or found, has_fired=found.has_fired)
    )


def fails_to_reach_us(repo: Repo, stage: str, command: list[str]) -> str | None:
    """What `command` printed, if so. What this shell has turned off is no part of the question."""
    with tempfile.NamedTemporaryFile("r", prefix="gtd-") as reached:
        turned_on = dict.fromkeys((hints.SWITCH, OWN_COMMIT, "SKIP", "PREK_SKIP"), "")
        try:
            output = runners.run_tool(
                repo, command, {PROBE: reached.name, "NO_COLOR": "1", **turned_on}
            ).stdout
        except OSError as error:
            output = str(error)
        return None if stage in reached.read().split() else output.strip()[-2000:] or "(no output)"


def _probe(repo: Repo, stage: str, route: Route) -> Diagnosis:
    fix, hook = hints.gtd("install"), os.path.join(hooks_directory(repo) or "", stage)
    written = route.command or read_text(route.path)
    command: list[str] | None = None
    if wiring.is_stranded(repo, route):
        gone = next((path for path in native_target(route.path) if not os.path.exists(path)), HELPER)
        gone = gone or "gtd-hook"
        return Diagnosis(f"{stage} points at a Python installation that is gone: {gone}", fix)
    if route.via in (wiring.PRE_COMMIT, wiring.PREK):
        runner = runners.runner_behind(route)
        if runner is None:
            return Diagnosis(
                f"{stage} points at a {route.via} whose Python is gone",
                f"Install {route.via}, then run: {route.via} install",
            )
        command = [*runner.at_stage(stage, os.devnull), f"gtd-{stage}"]
        fix = f"Mend its entry in {wiring.runner_config(repo, route.via)}."
    elif route.via == wiring.NATIVE:
        command = [route.path]
    elif route.via == wiring.BACKSTOP:
        command = ["sh", "-c", written]
    elif route.via != wiring.WRAPPER and not _finds_our_command(repo, written):
        advice = fix if COMMAND_SETTING in written else "Call it by its full path."
        return Diagnosis(f"{stage} calls gtd-hook through {route.via}, and that is not on the PATH", advice)
    elif route.via == wiring.LEFTHOOK and re.search(r"^\s+gtd:", written, re.MULTILINE):
        command = [hook, "--command", "gtd", "--skip-lfs", "--no-auto-install"]
        fix = f"Remove any `skip` for it from lefthook's configs, then run: {fix}"
    elif route.via == wiring.HUSKY and _first_command(written) == call(stage):
        command = [hook]
    output = fails_to_reach_us(repo, stage, command) if command else None
    # Running all of another tool's hook would run its other commands too, and those may push or deploy.
    # Before its version 2, lefthook has no such flag.
    if command is None or "unknown flag" in (output or ""):
        return Diagnosis(f"{stage} is set up through {route.via} (read, not run)")
    if output:
        return Diagnosis(f"{stage} did not reach us through {route.via}:\n{output}", fix)
    return Diagnosis(f"{stage} fires, through {route.via}", has_fired=True)


def _finds_our_command(repo: Repo, written: str) -> bool:
    own = repo.setting(COMMAND_SETTING) if COMMAND_SETTING in written else None
    return "/gtd-hook" in written or any(shutil.which(name) for name in (own, "gtd-hook") if name)


def _first_command(script: str) -> str:
    return next(
        line for line in wiring.code_of(script).split("\n") if line.strip() and "husky.sh" not in line
    )


def _weakness(repo: Repo, stage: str, route: Route, found: Diagnosis) -> Diagnosis | None:
    """What is wrong although the hook fires."""
    install = hints.gtd("install")
    if wiring.is_switched_off(repo):
        return Diagnosis(f"{stage} is turned off by {hints.SWITCH}=off", f"unset {hints.SWITCH}")
    if route.via in (wiring.PRE_COMMIT, wiring.PREK) and wiring.is_skipped(repo, stage):
        return Diagnosis(f"{stage} is turned off by SKIP in your environment", "unset SKIP")
    if route.via == wiring.NATIVE:
        script, manager = parse_script(route.path, stage), manager_of(repo)
        if manager and not manager.has_entry(repo, stage):
            return Diagnosis(
                f"{stage} fires, but {manager.name} will remove it when it next installs", install
            )
        if script.format < FORMAT and script.below.strip():
            return Diagnosis(f"{stage} fires, but the lines that were added to it never run", install)
        if script.format < FORMAT and os.path.exists(route.path + KEPT_SUFFIX):
            text = f"{stage} fires, but your own hook may run under another name than its own"
            return Diagnosis(text, install, is_warning=True)
    if route.via == wiring.LEFTHOOK and re.search(rf"gtd-hook {stage} \{{0\}}", read_text(route.path)):
        text = f"{stage} gets its arguments from lefthook's {{0}}, which splits a path that has a space"
        return Diagnosis(text, 'Write "{1}" "{2}" "{3}" in its place.', is_warning=True)
    if route.command:
        why = _why_not(repo, stage) if route.via == wiring.BACKSTOP else None
        return Diagnosis(
            f"{found.text}, but not as a file. A git before 2.54, such as an editor's own, would not run it"
            + (f"\n{why.text}" if why else ""),
            why.fix if why else f"Use only a newer git. Or take out our entries, and run: {install}",
            is_warning=True,
        )
    return None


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
    runner = runners.wanted_runners(repo)[0]
    if wiring.runner_lists(repo, runner, stage):
        return Diagnosis(
            f"{stage} is in {wiring.runner_config(repo, runner)}, but that stage was never installed",
            f"{runner} install --hook-type {stage}\nFor every clone, list it in default_install_hook_types.",
        )
    for name in (wiring.HUSKY.upper(), wiring.LEFTHOOK.upper()):
        if repo.environment.get(name) in ("0", "false"):
            return Diagnosis(f"{stage} is not installed, or is turned off by {name}", f"unset {name}")
    return Diagnosis(
        f"{stage} is not installed", hints.gtd("init" if runners.has_config(repo) else "install")
    )
