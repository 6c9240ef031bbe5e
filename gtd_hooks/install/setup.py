"""`gtd init`: write a config, and install the hooks. It commits nothing and overwrites nothing."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.config.compiler import compile_config
from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import pending_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.install import approvals
from gtd_hooks.install.installing import install_hooks, prove
from gtd_hooks.install.problems import setup_problems
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.project.detection import Detected, linters_apart, suites_in, suites_one_folder_down
from gtd_hooks.project.recipes import reader_of
from gtd_hooks.support import hints, resources
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.support.text import read_text

CONFIG_NAME = ".gtdrc.yaml"
# Not under .gtd/, which the workflows treat as scratch space.
EJECT_DIRECTORY = ".gtd-workflow"
_TURN_MINUTES = 60
_GUESS = "That command is only a guess from the names of test files."


@dataclass(frozen=True)
class InitOptions:
    """`pre_commit` is None to go by whether the repository has a config for it."""

    workflow: str | None = None
    eject: bool = False
    pre_commit: bool | None = None
    url: str | None = None
    rev: str | None = None
    approvals: bool = False


@dataclass(frozen=True)
class Initialized:
    lines: list[str]
    warnings: list[str]
    next_commands: list[str]


def init(repo: Repo, options: InitOptions) -> Initialized:
    signer = approvals.signer_line(repo) if options.approvals else None
    installed = install_hooks(repo, options.pre_commit, options.url, options.rev)
    existing = next((name for name in CONFIG_NAMES if os.path.lexists(repo.path(name))), None)
    lines = _configure(repo, options, existing)
    if signer:
        lines += approvals.enrol(repo, existing or CONFIG_NAME, signer)
    config = load_uncached(Sources(repo.root))
    commit = _commit_command(repo, {*config.setup_paths, *installed.files})
    problems = setup_problems(Position(repo, repo.head(), config))
    warnings = [f"{problem}\n  {fix}" for problem, fix in problems]
    lines += prove(repo, installed)
    first = ["# First mend what the warning above names."] if problems else []
    return Initialized(lines, [*installed.warnings, *warnings], [*first, *commit, hints.gtd("next")])


def _configure(repo: Repo, options: InitOptions, existing: str | None) -> list[str]:
    workflow, lines = options.workflow or "default", []
    if options.eject:
        workflow = options.workflow or _bundled_in_use(repo) or workflow
        lines, workflow = _eject(repo, workflow), f"./{EJECT_DIRECTORY}/{workflow}.yaml"
    if existing is None:
        return [*lines, _write_config(repo, workflow)]
    if options.workflow or options.eject:
        key = "extends" if "extends" in read_text(repo.path(existing)) else "workflow"
        return [*lines, f'Kept {existing} as it is. To switch, set "{key}: {workflow}" in it.']
    return [] if options.approvals else [f"Kept {existing} as it is."]


def _commit_command(repo: Repo, ours: set[str]) -> list[str]:
    uncommitted = (path for path in pending_paths(repo) if path in ours)
    paths = dict.fromkeys(p.partition("/")[0] if p.startswith(EJECT_DIRECTORY) else p for p in uncommitted)
    return (
        [f'git add {" ".join(map(shell_quote, paths))} && git commit -m "Set up gtd-hooks"'] if paths else []
    )


def _suites(repo: Repo) -> list[Detected]:
    paths, read = paths_in(repo, None), reader_of(repo, None)
    below = suites_one_folder_down(paths, read)
    # A guess from the names of Python's test files yields to the folder that has them.
    has_python = any(re.search("pytest|manage", suite.command) for suite in below)
    return [*(suite for suite in suites_in(paths, read) if not (suite.is_guess and has_python)), *below]


def _write_config(repo: Repo, workflow: str) -> str:
    first, *others = _suites(repo) or [Detected("")]
    lint, command = linters_apart(first.command, reader_of(repo, None))
    setting = f"testCommand: {json.dumps(command)}" if command else "# testCommand: make test"
    setting += f"\n  lintCommand: {json.dumps(lint)}" if lint else ""
    listed = ", ".join(f"{name}: {name}" for name in resources.workflow_names())
    Path(repo.path(CONFIG_NAME)).write_text(
        f"workflow: {workflow}\n# For one cycle: gtd start --workflow NAME\nworkflows: {{{listed}}}\n"
        f"loop:\n  turnMinutes: {_TURN_MINUTES}  # for one agent call, or one check\n"
        f"vars:\n  {setting}\n"
    )
    lines = [
        f"Wrote {CONFIG_NAME}: workflow {workflow}" + (f", test command `{command}`." if command else ".")
    ]
    if lint:
        lines.append(
            f"`{first.command}` also runs `{lint}`. That is now vars.lintCommand, so that it runs only once. "
            "If you change the script, change these two."
        )
    if first.is_guess:
        lines.append(f"{_GUESS} If it is wrong, change vars.testCommand.")
    for other in others:
        found = (
            f"There may also be `{other.command}`. {_GUESS}"
            if other.is_guess
            else f"There is also `{other.command}`."
        )
        lines.append(f"{found} To run that too, add it with &&.")
    return "\n".join(lines)


def _bundled_in_use(repo: Repo) -> str | None:
    try:
        return load_uncached(Sources(repo.root)).bundled_name
    except ConfigError:
        return None


def _eject(repo: Repo, workflow: str) -> list[str]:
    only_this = Sources("/", unsaved={f"/{CONFIG_NAME}": f"workflow: {workflow}".encode()})
    copied = 0
    for source, text in compile_config(only_this).standalone.items():
        target = repo.path(
            os.path.join(EJECT_DIRECTORY, os.path.relpath(source, resources.bundled("workflows")))
        )
        if not os.path.lexists(target):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            Path(target).write_text(text)
            copied += 1
    return [f"Copied {copied} files of the {workflow} workflow to {EJECT_DIRECTORY}/."] if copied else []
