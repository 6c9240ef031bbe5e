"""`gtd init`: write a config, and install the hooks. It commits nothing and overwrites nothing."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.heavy.compiler import compile_config
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.config.sources import Sources
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install import approvals, native, pre_commit_config, runners, wiring
from gtd_hooks.install.problems import setup_problems
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.referee.heavy.check_commands import detect_test_commands
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints, resources
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.heavy.files import replace_file
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.support.text import read_text

CONFIG_NAME = ".gtdrc.yaml"
# Not under .gtd/, which the workflows treat as scratch space.
EJECT_DIRECTORY = ".gtd-workflow"
_TURN_MINUTES = 60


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
    has_pre_commit = os.path.exists(repo.path(PRE_COMMIT_CONFIG))
    with_pre_commit = options.pre_commit
    if with_pre_commit is None:
        is_native = any(route.via == wiring.NATIVE for route in wiring.routes_to(repo, STAGES[0]))
        with_pre_commit = bool(options.url) or (has_pre_commit and not is_native)
    lines = _install_with_pre_commit(repo, options) if with_pre_commit else native.install(repo)

    workflow = options.workflow or (options.eject and _bundled_in_use(repo)) or "default"
    if options.eject:
        lines += _eject(repo, workflow)
        workflow = f"./{EJECT_DIRECTORY}/{workflow}.yaml"
    existing = next((name for name in CONFIG_NAMES if os.path.lexists(repo.path(name))), None)
    if existing is None:
        lines.append(_write_config(repo, workflow))
    elif options.workflow or options.eject or not signer:
        key = "extends" if "extends" in read_text(repo.path(existing)) else "workflow"
        switch = f' To switch, set "{key}: {workflow}" in it.' if options.workflow or options.eject else ""
        lines.append(f"Kept {existing} as it is.{switch}")

    lines += approvals.enrol(repo, existing or CONFIG_NAME, signer) if signer else []

    config = load_uncached(Sources(repo.root))
    uncommitted = [p.change.path for p in pending_changes(repo) if p.change.path in config.setup_paths]
    paths = dict.fromkeys(
        path.partition("/")[0] if path.startswith(EJECT_DIRECTORY) else path for path in uncommitted
    )
    commit = (
        [f'git add {" ".join(map(shell_quote, paths))} && git commit -m "Set up gtd-hooks"'] if paths else []
    )
    warnings = [f"{problem}\n  {fix}" for problem, fix in setup_problems(Position(repo, repo.head(), config))]
    return Initialized(lines, warnings, [*commit, hints.gtd("next")])


def _install_with_pre_commit(repo: Repo, options: InitOptions) -> list[str]:
    runner = runners.require_runner(repo)
    if repo.setting("core.hookspath") is not None:
        raise GtdError(
            "core.hooksPath is set, and pre-commit refuses to install then. Unset it, or use --native."
        )
    path = repo.path(PRE_COMMIT_CONFIG)
    old = decode(Path(path).read_bytes()) if os.path.exists(path) else ""
    source = (
        runners.our_source(repo, options.url, options.rev) if pre_commit_config.missing_ids(old) else None
    )
    new = pre_commit_config.with_our_entries(old, source, runners.installed_types(repo))
    lines = []
    if source or new.rstrip() != old.rstrip():
        replace_file(path, encode(new))
        lines.append(f"Added our hooks to {PRE_COMMIT_CONFIG}" + (f", from {source[0]}." if source else "."))
    if any(route.via == wiring.NATIVE for stage in STAGES for route in wiring.routes_to(repo, stage)):
        lines.append(native.uninstall(repo)[0])
    result = runners.run_runner(repo, [*runner, "install"])
    if result.returncode:
        raise GtdError(
            f"`pre-commit install` failed. Mend that, and run this again:\n{result.stdout.strip()}"
        )
    return [*lines, f"Installed the hooks with {'prek' if runner[0].endswith('prek') else 'pre-commit'}."]


def _write_config(repo: Repo, workflow: str) -> str:
    command, *others = detect_test_commands(repo, None) or [""]
    setting = f"testCommand: {json.dumps(command)}" if command else "# testCommand: make test"
    Path(repo.path(CONFIG_NAME)).write_text(
        f"workflow: {workflow}\nloop:\n  turnMinutes: {_TURN_MINUTES}  # for one agent call, or one check\n"
        f"vars:\n  {setting}\n"
    )
    also = "".join(f"\nThere is also `{other}`. To run that too, add it with &&." for other in others)
    return (
        f"Wrote {CONFIG_NAME}: workflow {workflow}"
        + (f", test command `{command}`." if command else ".")
        + also
    )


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
