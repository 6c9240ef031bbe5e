"""Noticing code that no check has seen."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from gtd_hooks.git.changes import Pending, changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle, Turn
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.referee.position import Position
from gtd_hooks.support.terminal import few


def unchecked_code(
    position: Position,
    cycle: Cycle,
    content: str | None,
    *,
    uncommitted: Collection[str] = (),
    ignore: Collection[str] = (),
    finishing: bool = False,
) -> str | None:
    """A warning, if the code in `content` is not what the cycle's last check saw."""
    repo, checks = position.repo, position.workflow.checks
    runs = _last_runs(repo, cycle, checks)
    has_left_a_check = any(turn.source.name in checks and not turn.is_resume for turn in cycle.turns)
    if not (has_left_a_check or (finishing and checks)):
        return None
    for run in runs or (None,):
        seen = _seen_by(repo, run) if run else cycle.base
        since = f"code has changed since the last check ({run.commit.oid[:7]})" if run else None
        if run and seen is None:
            return f"{since}: that turn was rewritten"
        paths = {*(change.path for change in changes_between(repo, seen, content)), *uncommitted}
        if code := _code(paths.difference(ignore)):
            return f"{since or 'code has changed, and no check has run in this cycle'}: {few(code)}"
    if finishing and runs and (result := runs[-1].trailers[messages.CHECK]) != "exit=0":
        return f"the last check ({runs[-1].commit.oid[:7]}) ended with {result}"
    return None


def _last_runs(repo: Repo, cycle: Cycle, checks: set[str]) -> list[Turn]:
    """The last run of each check that followed the last turn to change code, oldest first."""
    runs: dict[str, Turn] = {}
    for turn in reversed(cycle.turns):
        if len(runs) == len(checks):
            break
        if turn.is_scripts and turn.source.name in checks and messages.CHECK in turn.trailers:
            runs.setdefault(turn.source.name, turn)
        elif runs and _code(c.path for c in changes_between(repo, turn.commit.parent, turn.commit.oid)):
            break
    return list(runs.values())[::-1]


def _code(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if not path.startswith(STEERING_DIRECTORY))


def untracked_code(position: Position, pending: list[Pending]) -> list[str]:
    """Files that tests here can lean on, and that a clone will lack."""
    paths = (entry.change.path for entry in pending if not entry.tracked)
    return [p for p in paths if not p.startswith(STEERING_DIRECTORY) and p not in position.config.setup_paths]


def _seen_by(repo: Repo, check: Turn) -> str | None:
    """The files as the check left them. A rebase keeps its trailers, but may put other files under it."""
    checked, parent = check.trailers.get(messages.TREE), check.commit.parent
    if checked is None or parent is None or checked == repo.objects.commit(parent).tree:
        return check.commit.oid
    return repo.resolve(f"{checked}^{{tree}}") if checked.isalnum() else None
