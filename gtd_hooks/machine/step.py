"""The step function: where a state's edges lead, given who commits and what changed."""

from __future__ import annotations

from gtd_hooks.machine import verdicts
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.patterns import CLEAN
from gtd_hooks.machine.verdicts import Move, Refusal
from gtd_hooks.machine.workflow import Edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import State, Workflow


def step(
    workflow: Workflow, cycle: Cycle, actor: str, changes: list[Change], *, is_past: bool = False
) -> Move | Refusal:
    """What follows when `actor` commits `changes` at the end of `cycle`."""
    state = cycle.state
    if state.is_finale:
        return Refusal(verdicts.FINALE_PENDING, changes)
    return _follow(workflow, cycle, state, actor, changes, is_past=is_past)


def recheck(
    workflow: Workflow, cycle: Cycle, actor: str, changes: list[Change], check: str
) -> Move | Refusal:
    """What follows when the state `check` is run again while an approval is awaited. Green stays put."""
    here = cycle.state
    if not here.takes_approval or check not in workflow.checks:
        return Refusal(verdicts.WRONG_RECHECK)
    move = _follow(workflow, cycle, workflow.states[check], actor, changes)
    if isinstance(move, Refusal):
        return move
    if move.source.passes_by(move.edge):
        return Move(actor, here, Edge(move.edge.pattern.text, here.name), here)
    return Move(actor, here, move.edge, move.target)


def _follow(
    workflow: Workflow,
    cycle: Cycle,
    state: State,
    actor: str,
    changes: list[Change],
    *,
    is_past: bool = False,
) -> Move | Refusal:
    if actor != state.actor:
        return Refusal(verdicts.OUT_OF_TURN, changes)
    edge = _leaving_old_failures(workflow, cycle, changes) or state.edge_fired_by(changes)
    if edge is None:
        return Refusal(verdicts.NO_MATCH if changes else verdicts.NOTHING_CHANGED, changes)
    if stray := state.disallowed(changes, cycle.tally.test_files, is_past=is_past):
        return Refusal(verdicts.NOT_ALLOWED, stray)
    return Move(actor, state, edge, after_retry(workflow, cycle, edge.target))


def _leaving_old_failures(workflow: Workflow, cycle: Cycle, changes: list[Change]) -> Edge | None:
    """With no change to the code, a further try would end alike. So the agent's tries are over."""
    check, state = cycle.check_with_old_failures, cycle.state
    if not (check and state.retry) or workflow.code_among(change.path for change in changes):
        return None
    edge = state.edge_fired_by(changes)
    if edge.target != check if edge else changes:
        return None
    return Edge(edge.pattern.text if edge else CLEAN, state.retry.otherwise, "what fails has failed before")


def after_retry(workflow: Workflow, cycle: Cycle, target: str) -> State:
    """The state that a turn aimed at `target` really enters."""
    seen = set()
    state = workflow.states[target]
    while state.retry and state.name not in seen and cycle.tally.entries(state) >= state.retry.limit:
        seen.add(state.name)
        state = workflow.states[state.retry.otherwise]
    return state


def is_later_half(workflow: Workflow, cycle: Cycle) -> bool:
    """Whether its first turn cannot have left the initial state, as when a rebase splits a cycle."""
    if not cycle.under_way or not cycle.turns[0].follows_edge:
        return False
    first, initial = cycle.turns[0], workflow.initial
    entered = {after_retry(workflow, Cycle(initial, [], []), edge.target).name for edge in initial.edges}
    return first.actor != initial.actor or first.state not in entered
