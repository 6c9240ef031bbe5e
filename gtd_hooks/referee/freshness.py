"""Noticing code that no check has seen."""

from __future__ import annotations

from gtd_hooks.git.changes import changes_between
from gtd_hooks.machine import messages
from gtd_hooks.support.resources import STEERING_DIRECTORY
from gtd_hooks.support.terminal import few
from gtd_hooks.templates.values import TEST_COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gtd_hooks.git.changes import Pending
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Cycle, Turn
    from gtd_hooks.machine.workflow import Workflow
    from gtd_hooks.referee.position import Position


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
    checks = check_states(position.workflow)
    sources = [position.workflow.initial.name, *(turn.state for turn in cycle.turns)]
    left = [
        t for t, source in zip(cycle.turns, sources, strict=False) if source in checks and not t.is_resume
    ]
    last = next((turn for turn in reversed(left) if messages.CHECK in turn.trailers), None)
    if not (left or (finishing and checks)):
        return None
    seen = _seen_by(position.repo, last) if last else cycle.base
    if last and seen is None:
        return f"code has changed since the last check ({last.commit.oid[:7]}): that turn was rewritten"
    paths = {*(change.path for change in changes_between(position.repo, seen, content)), *uncommitted}
    if code := sorted(path for path in paths.difference(ignore) if not path.startswith(STEERING_DIRECTORY)):
        if last:
            return f"code has changed since the last check ({last.commit.oid[:7]}): {few(code)}"
        return f"code has changed, and no check has run in this cycle: {few(code)}"
    if finishing and last and last.trailers[messages.CHECK] != "exit=0":
        return f"the last check ({last.commit.oid[:7]}) ended with {last.trailers[messages.CHECK]}"
    return None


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


def check_states(workflow: Workflow) -> set[str]:
    """The states that run the tests. A script that only validates a file says nothing about the code."""
    scripts = [state for state in workflow.states.values() if state.kind == "script"]
    return {state.name for state in [s for s in scripts if TEST_COMMAND in s.content.source] or scripts}
