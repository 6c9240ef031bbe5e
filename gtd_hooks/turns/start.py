"""`gtd start`: write the idea, and take the first turn, here or in a new work tree."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gtd_hooks.checks.suites import first_check
from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.adoption import MOST_ADOPTED, NO_REF, adoption_trailer
from gtd_hooks.cycle.facts import UNDONE_CHOICE
from gtd_hooks.cycle.loose_ends import unsquashed_notice
from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.cycle.refusals import Refused, require_person, rewriting_the_request
from gtd_hooks.evidence.copy.belongings import is_made_by_tools
from gtd_hooks.git.changes import ignored_paths, pending_changes, pending_paths
from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.operations import current_operation
from gtd_hooks.git.process import encode
from gtd_hooks.git.refs import (
    Worktree,
    add_worktree,
    is_branch_name,
    open_worktree,
    place_beside,
    remove_worktree,
    take_back_worktree,
    worktrees,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, first_parents_since, full_name
from gtd_hooks.git.trunk import merge_targets
from gtd_hooks.git.unseen import ignored_entries
from gtd_hooks.keeping.held import fingerprint
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support import hints, storage
from gtd_hooks.support.children import run_child, workspace
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, inline, labelled, say, shell_quote, warn_of
from gtd_hooks.turns.locks import is_running
from gtd_hooks.turns.sparse import take_in_steering_files
from gtd_hooks.turns.taking import Step, said_of, take_turn

# In a work tree's own git directory, this file says that `gtd start` made it.
STARTED_MARK = "made-by-start"


@dataclass(frozen=True)
class Beginning:
    """`base` is where adopted commits begin, or else a new work tree's branch."""

    idea: str
    check: bool = False
    adopt: bool = False
    base: str | None = None
    workflow: str | None = None


def start(repo: Repo, beginning: Beginning) -> str:
    position = Position.at_head(repo)
    if position.cycle.under_way:
        lines = [
            f'a cycle is under way already, at "{position.state.name}".',
            *rewriting_the_request(position.workflow),
            f"To start another beside it: {hints.gtd('start')} --worktree NAME --base "
            f'{(position.cycle.base or "REF")[:12]} "..."',
        ]
        raise GtdError(*lines)
    storage.discard(repo.own_file(UNDONE_CHOICE))
    if beginning.workflow is not None:
        position = _choosing(position, beginning.workflow)
    path, step = _idea_path(position), Step(committer(repo))
    if beginning.adopt:
        step = _adoption(position, step, beginning.base)
    elif beginning.check:
        step = replace(step, trailers=first_check(position))
    if beginning.workflow:
        step = replace(step, trailers={**step.trailers, messages.WORKFLOW: beginning.workflow})
    file = Path(repo.path(path))
    old = file.read_bytes() if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(encode(beginning.idea.rstrip() + "\n"))
    try:
        taken = take_turn(repo, replace(step, only=[path]))
        if taken is None:
            raise Refused(f"{path} says this already, so nothing changed.")
    except GtdError as error:
        if old is None:
            file.unlink()
        else:
            file.write_bytes(old)
        raise GtdError(f"cannot start: {error}") from None
    warn_of([unsquashed_notice(Position.at_head(repo))])
    return taken.squashed.report if taken.squashed else said_of(repo, taken).partition("\n")[2]


def _choosing(position: Position, name: str) -> Position:
    require_person(position.repo, "choosing a workflow")
    if name not in position.config.choices:
        listed = ", ".join(position.config.choices) or "none"
        raise GtdError(
            f'the config does not list the workflow "{inline(name)}". It lists: {listed}.\n'
            'To list one, add it under "workflows", as in {fix: tdd}, and commit that.'
        )
    return position.choosing(name)


def _adoption(position: Position, step: Step, base: str | None) -> Step:
    repo, head, check = position.repo, position.commit, position.workflow.main_check
    if check is None:
        raise GtdError("cannot adopt: an adopted cycle begins at the check, and this workflow has none.")
    base, commits = _to_adopt(repo, head, base or next((trunk.ref for trunk in merge_targets(repo)), None))
    ref = full_name(repo, base)
    under = repo.objects.commit(commits[0].parent) if commits[0].parent else None
    trailer = adoption_trailer(commits, ref if ref and ref != repo.branch() else NO_REF, under)
    say("\n".join(labelled("adopting", [one.label for one in commits], most=20)))
    return replace(step, trailers={messages.ADOPT: trailer}, into=check.name)


def _to_adopt(repo: Repo, head: str | None, base: str | None) -> tuple[str, list[Commit]]:
    """The base, and the commits since."""
    commit = find_commit(repo, base) if base else None
    if not (base and commit and head):
        why = f"{base} is not a commit" if base and head else "it is not known where this branch began"
        raise GtdError(f"cannot adopt: {why}. Name the branch that it left, or a commit, with: --base REF")
    commits = [repo.objects.commit(oid) for oid in first_parents_since(repo, commit, head)]
    if not 0 < len(commits) <= MOST_ADOPTED:
        how_many = f"over the limit of {MOST_ADOPTED:,} commits" if commits else "no commit"
        raise GtdError(
            f"cannot adopt: this branch has {how_many} that {base} lacks. Name another with --base."
        )
    if commits[0].cut_off:
        raise GtdError("cannot adopt: this shallow clone lacks the base. To fetch it: git fetch --unshallow")
    return base, commits


def _to_start_from(repo: Repo, base: str) -> str:
    commit = repo.resolve(f"{base}^{{commit}}")
    if commit is None:
        raise GtdError(f"{base} is not a commit, and a new work tree needs one to start from.")
    for file in Position(repo, commit).config.files:
        if os.path.dirname(file) == repo.root and not repo.objects.blob_info(commit, os.path.basename(file)):
            raise GtdError(
                f"{os.path.basename(file)} is not committed in {base}, so the new work "
                "tree would lack it. Commit it first."
            )
    return commit


def start_in_worktree(repo: Repo, beginning: Beginning, name: str) -> str:
    if not is_branch_name(repo, name):
        raise GtdError(f'"{name}" cannot be the name of a branch. Choose another.')
    commit = _to_start_from(repo, beginning.base or "HEAD")
    path = place_beside(repo, name)
    if os.path.lexists(path):
        raise GtdError(f"{path} exists already. Choose another name.")
    add_worktree(repo, path, name, commit)
    try:
        with open_worktree(repo, path) as new:
            take_in_steering_files(new)
            setup = Position.at_head(new).config.loop.get("setup")
            status = _set_up(repo, path, setup) if setup else 0
            report = start(new, replace(beginning, check=beginning.check and not status))
            Path(new.own_file(STARTED_MARK)).touch()
            had, has = (os.path.isdir(hooks_directory(tree) or "") for tree in (repo, new))
            if had and not has:
                report += "\nWarning: it has no hook files yet. Set them up there, as with npm install."
    except GtdError:
        take_back_worktree(repo, path, name, commit)
        raise
    report = f"Made the branch {name}, in a new work tree: cd {shell_quote(path)}\n{report}"
    if status:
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
    if os.path.exists(repo.path(path)) and path in pending_paths(repo):
        raise GtdError(
            f"{path} holds uncommitted text, which this would replace. "
            "Commit it to start from that, or remove it."
        )
    return path


# `gtd list --prune`: removing the finished work trees that `gtd start` made.


def prune(repo: Repo) -> Iterator[tuple[str, str | None]]:
    """Yields each such work tree, and why it was kept if it was."""
    for tree in [tree for tree in worktrees(repo) if tree.is_there]:
        with open_worktree(repo, tree.path) as other:
            if not os.path.exists(other.own_file(STARTED_MARK)):
                continue
            reason = (
                "you are in it"
                if other.root == repo.root
                else _reason_to_keep(other, tree) or _only_copies(other, repo)
            )
        yield tree.path, reason or remove_worktree(repo, tree.path)


def _reason_to_keep(repo: Repo, tree: Worktree) -> str | None:
    rules = rules_at(repo, tree.head)
    reasons = {
        "it is locked": tree.locked,
        "a loop is running": is_running(repo),
        "a cycle is under way": rules.mid_cycle or (isinstance(rules, Position) and rules.broken_off()),
        "it has uncommitted changes": pending_changes(repo) or current_operation(repo),
        "no branch holds its commits": tree.branch is None,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _only_copies(repo: Repo, other: Repo) -> str | None:
    """Git would delete the ignored files too. Tools can make theirs again, and `other` may have the same."""
    entries = (entry for entry in ignored_entries(repo) if not is_made_by_tools(entry))
    own = [
        entry
        for entry in entries
        if not os.path.exists(repo.path(f"{entry}/pyvenv.cfg"))
        and (entry.endswith("/") or fingerprint(repo.path(entry)) != fingerprint(other.path(entry)))
    ]
    return f"it has ignored files of its own: {few(own)}" if own else None
