"""A check turn: run the state's script, and commit what it changed. In any doubt, there is no step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from gtd_hooks.actions.scripts import CheckFailed, run_script
from gtd_hooks.actions.turns import Step, Taken, take_turn
from gtd_hooks.actions.watching import Watch
from gtd_hooks.git.changes import ignored_paths, pending_changes
from gtd_hooks.git.heavy.index import staging
from gtd_hooks.git.heavy.runner_stash import stashed_paths
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.patterns import Change
from gtd_hooks.referee.heavy.freshness import untracked_code
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes, routes
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import few, labelled


@dataclass(frozen=True)
class Checked:
    """`taken` is None if the script led to no turn. `warnings` are lines to show."""

    taken: Taken | None
    warnings: list[str]


def run_check(
    repo: Repo,
    *,
    output: IO[bytes] | int | None = None,
    time_left: float | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Checked:
    """The script's output goes to `output`. `time_left` may cut the state's own timeout short."""
    position = Position.at_head(repo)
    state = position.state
    if state.kind != "script":
        raise CheckFailed(
            position,
            f"awaits {position.awaited}, so there is nothing scripted to run.",
            f"To see what is next: {hints.gtd('next')}",
        )
    require_no_operation(repo, "gtd run")
    pending = pending_changes(repo, submodule_edits=True)
    _require_head(position, [entry.change for entry in pending if entry.tracked])
    script = position.context().content()
    named = [path for edge in state.edges if (path := edge.pattern.literal_path)]
    uncommitted = [entry.change.path for entry in pending]
    timeout = min(filter(None, [state.timeout, time_left]), default=None)
    with Watch(
        repo, [*named, *uncommitted], at_risk=set(named) & set(uncommitted), who="the script"
    ) as watch:
        status = run_script(position, script, output, timeout, tick)

    if repo.head() != position.commit:
        raise CheckFailed(position, "was left while its script ran: HEAD moved. No step was taken.")
    changes = [e.change for e in pending_changes(repo) if e.tracked or not watch.left_alone(e.change.path)]
    in_scope = {change.path for change in changes if _is_named(position, change.path)}
    # What was staged before may have been put back since, so ask what a commit would really hold.
    with staging(repo, position.commit, in_scope) as index:
        changes = [*index.changes(position.commit), *(c for c in changes if c.path not in in_scope)]
    stray = [change for change in changes if not state.edge_matching(change)]
    _require_visible(position, list(filter(watch.wrote, named)), changes)
    if changes and stray == changes:
        raise CheckFailed(
            position,
            "has no verdict: the script changed files, and none matches a pattern. No step was taken.",
            *labelled("changed", describe_changes(changes)),
            *labelled("expected", routes(state)),
            *_stray_advice(stray),
        )
    identity = Identity(state.actor, "gtd run steps for the script")
    only = in_scope - {change.path for change in stray}
    checked = repo.objects.commit(position.commit).tree if position.commit else repo.empty_tree
    trailers = {messages.TREE: checked, messages.CHECK: f"exit={status}"}
    taken = take_turn(repo, Step(identity, trailers=trailers, only=only))

    warnings = []
    if stray:
        warnings += ["The script also changed these, which were not committed:"]
        warnings += [*labelled("changed", describe_changes(stray)), *_stray_advice(stray)]
    if status and not only:
        warnings += [f"Warning: the script exited with {status} but changed no file, and only files decide."]
    untracked = list(filter(watch.left_alone, untracked_code(position, pending)))
    if untracked and not status and state.name in position.workflow.checks:
        warnings += [f"Warning: the check ran with untracked files that no commit holds: {few(untracked)}"]
    return Checked(taken, warnings)


def _stray_advice(stray: list[Change]) -> list[str]:
    advice = {
        "If new files are only its output, add them to .gitignore.": any(c.status == "A" for c in stray),
        "It edited tracked files, so what it checked may not be HEAD.": any(c.status != "A" for c in stray),
    }
    return [text for text, applies in advice.items() if applies]


def _is_named(position: Position, path: str) -> bool:
    return any(edge.pattern.names(path) for edge in position.state.edges)


def _require_head(position: Position, edits: list[Change]) -> None:
    unnamed = [change for change in edits if not _is_named(position, change.path)]
    unnamed += [Change("M", path) for path in stashed_paths(position.repo)]
    if unnamed:
        raise CheckFailed(
            position,
            "was not run: tracked files have uncommitted edits, so the check would not be of HEAD.",
            *labelled("edited", describe_changes(unnamed)),
            f"Put them away with `git stash`, or have a person commit them with `{hints.gtd('aside')} -a`.",
        )


def _require_visible(position: Position, written: list[str], changes: list[Change]) -> None:
    """A verdict that git cannot see must not let a later pattern, such as C, fire in its place."""
    unseen = set(written) - {change.path for change in changes}
    matched = [change for change in changes if position.state.edge_matching(change)]
    for edge in position.state.edges:
        if matched and edge.pattern.fires(matched):
            return
        path = edge.pattern.literal_path
        if path is not None and path in unseen and (edge.pattern.status != "D" or not matched):
            if ignored_paths(position.repo, [path]):
                why, fix = "it is ignored", f"Stop ignoring it. To find the rule: git check-ignore -v {path}"
            else:
                why, fix = (
                    "its content is as before",
                    "Have the script write something new each time, such as the commit's hash.",
                )
            raise CheckFailed(
                position, f"wrote {path}, but git cannot see that: {why}. No step was taken.", fix
            )
