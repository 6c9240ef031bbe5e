"""pre-commit, and prek, which reads the same config. These runners install us from our manifest."""

import importlib.util
import os
import re
import shutil
import sys

from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.install.calls import calls_us, code_of
from gtd_hooks.install.managers.manager import Manager, Probe, Route, run_tool
from gtd_hooks.install.outcome import Diagnosis
from gtd_hooks.support.text import read_text

# Every script and command that a runner gives git has this word.
RUNNERS_MARK = "hook-impl"


class PreCommit(Manager):
    name = "pre-commit"
    switches: tuple[str, ...] = ("SKIP",)
    # The one that it reads is the first of these that exists.
    configs: tuple[str, ...] = (PRE_COMMIT_CONFIG,)
    # The variable by which its scripts name a program, and the arguments that make that program the runner.
    _variable = "INSTALL_PYTHON"
    _arguments: tuple[str, ...] = ("-m", "pre_commit")

    def config(self, repo: Repo) -> str:
        return next((name for name in self.configs if os.path.exists(repo.path(name))), PRE_COMMIT_CONFIG)

    def lists(self, repo: Repo, stage: str) -> bool:
        return self._has_our_id(repo, stage) or calls_us(read_text(repo.path(self.config(repo))), stage)

    def _has_our_id(self, repo: Repo, stage: str) -> bool:
        return re.search(rf"\bgtd-{stage}\b", code_of(read_text(repo.path(self.config(repo))))) is not None

    def program(self, script: str) -> list[str] | None:
        """What starts it: what `script` names, or else the one on the PATH."""
        named = re.search(rf"""^{self._variable}=["']?([^"';\n]+)""", script, re.MULTILINE)
        if named and os.access(named[1], os.X_OK):
            return [named[1], *self._arguments]
        found = shutil.which(self.name)
        return [found] if found else None

    def routes(self, repo: Repo, stage: str, script: str) -> list[Route] | None:
        if runner_of(read_text(script)) is not self:
            return None
        return [Route(self.name, script)] if self.lists(repo, stage) else []

    def probe(self, repo: Repo, stage: str, route: Route) -> Probe | Diagnosis | None:
        program = self.program(route.text)
        if program is None:
            gone = f"{stage} points at a {self.name} whose Python is gone"
            return Diagnosis(gone, f"Install {self.name}, then run: {self.name} install")
        if not self._has_our_id(repo, stage):
            return None
        command = [*at_stage(program, stage, os.devnull), f"gtd-{stage}"]
        return Probe(command, f"Mend its entry in {self.config(repo)}.")

    def turned_off_by(self, repo: Repo, stage: str) -> str | None:
        skipped = {name: repo.environment.get(name, "").split(",") for name in self.switches}
        return next((name for name, ids in skipped.items() if f"gtd-{stage}" in map(str.strip, ids)), None)

    def others_at(self, repo: Repo, program: list[str], stage: str, ids: list[str]) -> list[str] | None:
        """Which of the config's `ids` run at `stage`, besides ours. None if it would not tell."""
        result = run_tool(repo, at_stage(program, stage, os.devnull), {"SKIP": ",".join(ids)})
        return None if result.returncode else re.findall(r"^(?!gtd )(.+?)\.+Skipped$", result.stdout, re.M)


class Prek(PreCommit):
    name = "prek"
    switches = ("SKIP", "PREK_SKIP")
    configs = ("prek.toml", PRE_COMMIT_CONFIG, ".pre-commit-config.yml")
    _variable = "PREK"
    _arguments = ()

    def others_at(self, repo: Repo, program: list[str], stage: str, ids: list[str]) -> list[str] | None:
        result = run_tool(repo, [*program, "list", "--hook-stage", stage])
        return None if result.returncode else re.findall(r"^\.:(?!gtd-)(.+)", result.stdout, re.MULTILINE)


PRE_COMMIT, PREK = PreCommit(), Prek()


def runner_of(script: str) -> PreCommit | None:
    if RUNNERS_MARK not in script:
        return None
    return PREK if PREK.name in script else PRE_COMMIT


def at_stage(program: list[str], stage: str, message_file: str) -> list[str]:
    """With --all-files, it stashes nothing."""
    return [*program, "run", "--hook-stage", stage, "--all-files", "--commit-msg-filename", message_file]


def has_config(repo: Repo) -> bool:
    return os.path.exists(repo.path(PREK.config(repo)))


def wanted_runners(repo: Repo) -> list[PreCommit]:
    """pre-commit first, unless this repository's hooks are prek's already, or its config is."""
    in_use = [runner_of(text) for text in installed_hooks(repo).values()]
    if PREK.config(repo) != PRE_COMMIT.config(repo):
        shares = PRE_COMMIT in in_use and os.path.exists(repo.path(PRE_COMMIT.config(repo)))
        return [PRE_COMMIT] if shares else [PREK]
    return [PREK, PRE_COMMIT] if PREK in in_use else [PRE_COMMIT, PREK]


def find_runner(repo: Repo) -> tuple[PreCommit, list[str]] | None:
    """With what starts it."""
    scripts = [*installed_hooks(repo).values(), ""]
    for runner in wanted_runners(repo):
        if program := next(filter(None, map(runner.program, scripts)), None):
            return runner, program
        if runner is PRE_COMMIT and importlib.util.find_spec("pre_commit"):
            return runner, [sys.executable, "-m", "pre_commit"]
    return None


def installed_hooks(repo: Repo) -> dict[str, str]:
    """For each stage at which git starts a runner, the script or command that does."""
    directory = hooks_directory(repo)
    names = sorted(os.listdir(directory)) if directory and os.path.isdir(directory) else []
    scripts = {name: read_text(os.path.join(directory or "", name)) for name in names if "." not in name}
    for key, stage in repo.settings().items():
        if key.startswith("hook.") and key.endswith(".event"):
            command = repo.setting(key.removesuffix("event") + "command") or ""
            scripts |= {stage: command} if RUNNERS_MARK in command else {}
    return {name: text for name, text in scripts.items() if RUNNERS_MARK in text}
