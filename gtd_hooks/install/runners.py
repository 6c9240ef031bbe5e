"""pre-commit and prek: finding the one that a project uses, and asking it things."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.install.wiring import PRE_COMMIT, PREK, Route, runner_config
from gtd_hooks.support.text import read_text


@dataclass(frozen=True)
class HookRunner:
    name: str
    command: list[str]

    def at_stage(self, stage: str, message_file: str) -> list[str]:
        """With --all-files, it stashes nothing."""
        return [
            *self.command,
            "run",
            "--hook-stage",
            stage,
            "--all-files",
            "--commit-msg-filename",
            message_file,
        ]


def has_config(repo: Repo) -> bool:
    return os.path.exists(repo.path(runner_config(repo, PREK)))


def wanted_runners(repo: Repo) -> list[str]:
    """pre-commit first, unless this repository's hooks are prek's already, or its config is."""
    in_use = [PREK if PREK in text else PRE_COMMIT for text in installed_hooks(repo).values()]
    if runner_config(repo, PREK) != runner_config(repo, PRE_COMMIT):
        shares = PRE_COMMIT in in_use and os.path.exists(repo.path(runner_config(repo, PRE_COMMIT)))
        return [PRE_COMMIT] if shares else [PREK]
    return [PREK, PRE_COMMIT] if PREK in in_use else [PRE_COMMIT, PREK]


def find_runner(repo: Repo) -> HookRunner | None:
    scripts = list(installed_hooks(repo).values())
    for name in wanted_runners(repo):
        found = (_named_in(text, name) for text in [*scripts, ""])
        if runner := next(filter(None, found), None):
            return runner
        if name == PRE_COMMIT and importlib.util.find_spec("pre_commit"):
            return HookRunner(name, [sys.executable, "-m", "pre_commit"])
    return None


def runner_behind(route: Route) -> HookRunner | None:
    """The runner that git would start."""
    return _named_in(route.command or read_text(route.path), route.via)


def _named_in(script: str, name: str) -> HookRunner | None:
    variable, module = ("PREK", []) if name == PREK else ("INSTALL_PYTHON", ["-m", "pre_commit"])
    named = re.search(rf"""^{variable}=["']?([^"';\n]+)""", script, re.MULTILINE)
    if named and os.access(named[1], os.X_OK):
        return HookRunner(name, [named[1], *module])
    found = shutil.which(name)
    return HookRunner(name, [found]) if found else None


def installed_hooks(repo: Repo) -> dict[str, str]:
    """For each stage at which git starts a runner, the script or command that does."""
    directory = hooks_directory(repo)
    names = sorted(os.listdir(directory)) if directory and os.path.isdir(directory) else []
    scripts = {name: read_text(os.path.join(directory or "", name)) for name in names if "." not in name}
    for key, stage in repo.settings().items():
        if key.startswith("hook.") and key.endswith(".event"):
            command = repo.setting(key.removesuffix("event") + "command") or ""
            scripts |= {stage: command} if "hook-impl" in command else {}
    return {name: text for name, text in scripts.items() if "hook-impl" in text}


def run_tool(
    repo: Repo, command: list[str], env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=repo.root,
        env={**repo.environment, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
