"""Noticing code that no check has seen."""

from __future__ import annotations

from gtd_hooks.git.changes import changes_between
from gtd_hooks.machine import messages
from gtd_hooks.resources import STEERING_DIRECTORY
from gtd_hooks.templates.values import TEST_COMMAND
from gtd_hooks.terminal import inline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gtd_hooks.commit.position import Position
    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.workflow import Workflow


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
    checks = _check_states(position.workflow)
    sources = [position.workflow.initial.name, *(turn.state for turn in cycle.turns)]
    left = [
        t for t, source in zip(cycle.turns, sources, strict=False) if source in checks and not t.is_resume
    ]
    last = next((turn for turn in reversed(left) if messages.CHECK in turn.trailers), None)
    if not (left or (finishing and checks)):
        return None
    changed = changes_between(position.repo, last.commit.oid if last else cycle.base, content)
    paths = sorted({*(change.path for change in changed), *uncommitted}.difference(ignore))
    code = [inline(path) for path in paths if not path.startswith(STEERING_DIRECTORY)]
    if code:
        named = ", ".join(code[:3]) + (f" and {len(code) - 3} more" if len(code) > 3 else "")
        if last:
            return f"code has changed since the last check ({last.commit.oid[:7]}): {named}"
        return f"code has changed, and no check has run in this cycle: {named}"
    if finishing and last and last.trailers[messages.CHECK] != "exit=0":
        return f"the last check ({last.commit.oid[:7]}) ended with {last.trailers[messages.CHECK]}"
    return None


def _check_states(workflow: Workflow) -> set[str]:
    """The states that run the tests. A script that only validates a file says nothing about the code."""
    scripts = [state for state in workflow.states.values() if state.kind == "script"]
    return {state.name for state in [s for s in scripts if TEST_COMMAND in s.content.source] or scripts}
