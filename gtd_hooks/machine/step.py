"""The step function. Every outcome is a value, refusals too."""

from __future__ import annotations

from gtd_hooks.machine.messages import turn_subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import Edge, State, Workflow

FINALE_PENDING = "finale pending"
OUT_OF_TURN = "out of turn"
NOTHING_CHANGED = "nothing changed"
NO_MATCH = "no declared pattern matches"
NOT_ALLOWED = "not allowed"
INVALID_FILE = "invalid file"


class Move:
    """A turn to take. `target` differs from the edge's own where a retry cap redirected it."""

    def __init__(self, actor: str, source: State, edge: Edge, target: State) -> None:
        self.actor = actor
        self.source = source
        self.edge = edge
        self.target = target

    @property
    def subject(self) -> str:
        return turn_subject(self.actor, self.target.name)

    @property
    def redirected(self) -> bool:
        return self.target.name != self.edge.target


class Ordinary:
    """A commit that the workflow has no interest in."""


class Refusal:
    """`changes` are the ones at fault. For `gtd step`, NOTHING_CHANGED is a no-op, not an error."""

    def __init__(
        self, reason: str, state: State, changes: list[Change], findings: list[str] | None = None
    ) -> None:
        self.reason = reason
        self.state = state
        self.changes = changes
        self.findings = findings or []


def step(
    workflow: Workflow,
    cycle: Cycle,
    actor: str,
    changes: list[Change],
    *,
    plain_commit: bool,
    file_findings: Callable[[], list[str]] = list,
) -> Move | Ordinary | Refusal:
    """What follows when `actor` commits `changes` at the end of `cycle`.

    `plain_commit` is true for `git commit`, which may pass as an ordinary commit.
    `file_findings` lists what is wrong with the state's file. Only a `validate` state asks.
    """
    state = cycle.state
    if state.is_finale:
        return Refusal(FINALE_PENDING, state, changes)
    edge = state.edge_fired_by(changes)
    if edge is None and plain_commit and state.allows_unmatched:
        return Ordinary()
    if actor != state.actor:
        return Refusal(OUT_OF_TURN, state, changes)
    if edge is None:
        return Refusal(NO_MATCH if changes else NOTHING_CHANGED, state, changes)
    if state.allow and (stray := [change for change in changes if not state.allow.includes(change.path)]):
        return Refusal(NOT_ALLOWED, state, stray)
    if state.validate and (findings := file_findings()):
        return Refusal(INVALID_FILE, state, changes, findings)
    return Move(actor, state, edge, after_retry(workflow, cycle, edge.target))


def after_retry(workflow: Workflow, cycle: Cycle, target: str) -> State:
    """The state that a turn aimed at `target` really enters."""
    seen = set()
    state = workflow.states[target]
    while state.retry and state.name not in seen and entries(cycle, state) >= state.retry.limit:
        seen.add(state.name)
        state = workflow.states[state.retry.otherwise]
    return state


def entries(cycle: Cycle, state: State) -> int:
    """How many entries into `state` count toward its retry cap."""
    reset = state.retry.reset if state.retry else ()
    count = 0
    for turn in reversed(cycle.turns):
        if not turn.is_resume:
            count += turn.state == state.name
            if turn.state in reset:
                break
    return count
