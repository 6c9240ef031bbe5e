"""`gtd start`: write the idea, and take the first turn, here or in a new work tree."""

from __future__ import annotations

import os
from pathlib import Path

from gtd_hooks.actions.turns import Step, take_turn
from gtd_hooks.actions.writing import take_in_steering_files
from gtd_hooks.git.changes import ignored_paths, pending_changes
from gtd_hooks.git.heavy.worktrees import (
    add_worktree,
    is_branch_name,
    open_worktree,
    take_back_worktree,
    worktrees,
)
from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.referee.announce import announcement
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import Refused
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.heavy.children import run_child, workspace
from gtd_hooks.support.terminal import say, shell_quote

# In a work tree's own git directory, this file says that `gtd start` made it.
STARTED_MARK = "made-by-start"


def start(repo: Repo, idea: str) -> str:
    position = Position.at_head(repo)
    if position.cycle.under_way:
        raise GtdError(
            f'a cycle is under way already, at "{position.state.name}".\n'
            f"To start another beside it: {hints.gtd('start')} --worktree NAME --base "
            f'{(position.cycle.base or "REF")[:12]} "..."'
        )
    path = _idea_path(position)
    file = Path(repo.path(path))
    old = file.read_bytes() if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(encode(idea.rstrip() + "\n"))
    try:
        taken = take_turn(repo, Step(repo.committer(), only=[path]))
        if taken is None:
            raise Refused(f"{path} says this already, so nothing changed.")
    except GtdError as error:
        if old is None:
            file.unlink()
        else:
            file.write_bytes(old)
        raise GtdError(f"cannot start: {error}") from None
    return (
        taken.squashed.report
        if taken.squashed
        else announcement(repo, taken.before, taken.head, taken.verdict)
    )


def start_in_worktree(repo: Repo, idea: str, name: str, base: str | None) -> str:
    if not is_branch_name(repo, name):
        raise GtdError(f'"{name}" cannot be the name of a branch. Choose another.')
    commit = repo.resolve(f"{base or 'HEAD'}^{{commit}}")
    if commit is None:
        raise GtdError(f"{base or 'HEAD'} is not a commit, and a new work tree needs one to start from.")
    for file in Position(repo, commit).config.files:
        if os.path.dirname(file) == repo.root and not repo.objects.blob_info(commit, os.path.basename(file)):
            raise GtdError(
                f"{os.path.basename(file)} is not committed in {base or 'HEAD'}, so the new work "
                "tree would lack it. Commit it first."
            )
    path = f"{worktrees(repo)[0].path}-{name.replace('/', '-')}"
    if os.path.lexists(path):
        raise GtdError(f"{path} exists already. Choose another name.")
    add_worktree(repo, path, name, commit)
    try:
        with open_worktree(repo, path) as new:
            take_in_steering_files(new)
            report = start(new, idea)
            Path(new.own_file(STARTED_MARK)).touch()
            setup = Position.at_head(new).config.loop.get("setup")
    except GtdError:
        take_back_worktree(repo, path, name, commit)
        raise
    report = f"Made the branch {name}, in a new work tree: cd {shell_quote(path)}\n{report}"
    if setup and (status := _set_up(repo, path, setup)):
        raise GtdError(
            f"loop.setup exited with {status}. The cycle has started, so finish that by hand.\n{report}"
        )
    return report


def _set_up(repo: Repo, path: str, command: str) -> int | None:
    say(f"Setting up: {command}")
    with workspace(repo.environment) as (_, environment):
        # An active virtual environment is the old work tree's.
        environment.pop("VIRTUAL_ENV", None)
        script = command.replace("\0", "")
        return run_child(
            ["bash", "-e", "-o", "pipefail", "-c", script], directory=path, environment=environment
        )


def _idea_path(position: Position) -> str:
    repo, state = position.repo, position.state
    named = position.context().file()
    if named is None:
        raise GtdError(
            f'the initial state, "{state.name}", has no "file" to write the idea in. '
            "Give it one in the config."
        )
    path = os.path.relpath(os.path.realpath(repo.path(named)), repo.root)
    if path.split(os.sep)[0] in ("..", ".git"):
        raise GtdError(f'the file of "{state.name}", {named}, is outside the work tree.')
    if ignored_paths(repo, [path]):
        raise GtdError(
            f"{path} is git-ignored. Remove the rule that this shows: git check-ignore -v {shell_quote(path)}"
        )
    if os.path.exists(repo.path(path)) and any(entry.change.path == path for entry in pending_changes(repo)):
        raise GtdError(
            f"{path} holds uncommitted text, which this would replace. "
            "Commit it to start from that, or remove it."
        )
    return path
