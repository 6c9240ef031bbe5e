"""Who may do what. The judge, the ways out and the squash all ask here."""

from __future__ import annotations

from gtd_hooks.machine import verdicts
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.machine.verdicts import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.workflow import State, Workflow


def refuse_unless_person(identity: Identity, action: str) -> Refusal | None:
    """For every way round the edges. `action` is what to call it."""
    return Refusal(verdicts.FOR_PEOPLE, action=action) if identity.is_agent else None


def may_leave(state: State, identity: Identity) -> bool:
    """Whatever name it gives, a detected agent takes no turn that awaits a person."""
    return identity.actor == state.actor and not (state.awaits_person and identity.is_agent)


def may_give_the_message(state: State, identity: Identity) -> bool:
    """A person need not wait for an agent that has only the squash's message left to write."""
    return identity.actor != state.actor and not identity.is_agent


def may_change_setup(workflow: Workflow, identity: Identity) -> bool:
    """In the middle of a cycle. Outside one, anyone may."""
    if identity.is_agent:
        # Whatever name it gives, unless cycles here are an agent's to start.
        return identity.actor == workflow.initial.actor and not workflow.initial.awaits_person
    return identity.actor in workflow.owners


def refuse_going_on(cycle: Cycle) -> Refusal | None:
    """Under rules that no person has accepted, nobody takes a step, and no check or agent is run."""
    if commit := cycle.under_way and cycle.tally.unaccepted:
        return Refusal(verdicts.RULES_UNACCEPTED, commit=commit)
    return None


def refuse_squashing(
    identity: Identity, *, force: bool = False, is_objected_to: bool = False
) -> Refusal | None:
    """Only a person overrules an objection: see `finishing`."""
    if identity.marker == LOOP_TURN:
        return Refusal(verdicts.IN_LOOP_TURN)  # The loop has yet to judge that turn.
    if force:
        return refuse_unless_person(identity, "squashing with --force")
    return Refusal(verdicts.OBJECTED) if is_objected_to else None


def as_declared(workflow: Workflow, person: Identity) -> Identity:
    """A subject counts as a turn only if the workflow declares its actor."""
    return (
        person if person.actor in workflow.actors else person.acting_as(workflow.initial.actor, person.reason)
    )
