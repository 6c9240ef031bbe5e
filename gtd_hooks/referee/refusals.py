"""The words of a refusal: what was expected, who we took you for, and what to do."""

from __future__ import annotations

from gtd_hooks.machine import step
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import at_terminal, inline, labelled, shell_quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import State, Workflow
    from gtd_hooks.referee.judge import Proposal
    from gtd_hooks.referee.position import Position


def explain(refusal: step.Refusal, position: Position, proposal: Proposal) -> str:
    state, identity = refusal.state, proposal.identity
    changes = labelled("staged" if proposal.plain_commit else "changed", describe_changes(refusal.changes))
    expected = labelled("expected", routes(state) or ["nothing: this state has no way on"], most=20)
    if refusal.reason == step.FINALE_PENDING:
        lines = [
            f'the finale is pending at "{state.name}"',
            _who(identity),
            f"Finish the cycle: {hints.gtd_squash()}",
        ]
    elif refusal.reason == step.OUT_OF_TURN:
        lines = [
            f'out of turn: "{state.name}" awaits {state.actor}',
            _who(identity),
            *_hand_over(state, proposal),
        ]
    elif refusal.reason == step.NOTHING_CHANGED:
        lines = [f'nothing changed, and "{state.name}" has no C pattern', *expected, _who(identity)]
    elif refusal.reason == step.NO_MATCH:
        lines = [f'no declared pattern matches at "{state.name}"', *changes, *expected, _who(identity)]
    elif refusal.reason == step.NOT_ALLOWED:
        allowed = labelled("allowed", (state.allow and state.allow.texts) or ["no path"])
        lines = [f'"{state.name}" does not allow changes to these paths', *changes, *allowed, _who(identity)]
        lines.append("Leave them out of this turn.")
    else:
        findings = [f"  {inline(finding)}" for finding in refusal.findings[:20]]
        lines = [f'the {state.mode} file of "{state.name}" is not valid', *findings, _who(identity)]
        lines.append("Mend the file, and stage it again.")
    is_person = position.workflow.may_change_setup(identity.actor) and not identity.is_agent
    if is_person and proposal.plain_commit and not proposal.amended:
        lines.append(f'To commit outside the workflow: {hints.gtd("aside")} -m "..."')
    return "\n".join(lines)


def for_people(action: str, identity: Identity) -> str:
    return "\n".join([f"{action} is for a person, not an agent", _who(identity), *_stop(identity, "human")])


def require_person(repo: Repo, action: str) -> Identity:
    identity = repo.committer()
    if identity.is_agent:
        raise GtdError(f"refused: {for_people(action, identity)}")
    return identity


def setup_is_locked(workflow: Workflow, identity: Identity, touched: list[Change]) -> str:
    people = " or ".join(dict.fromkeys(["human", workflow.initial.actor]))
    lines = [
        f"mid-cycle, only {people} may change set-up files",
        *labelled("set-up", describe_changes(touched)),
        _who(identity),
        "Leave them out of this commit. If the rules must change, that is for a person to commit.",
    ]
    return "\n".join(lines)


def describe_changes(changes: list[Change]) -> list[str]:
    return [f"{change.status} {change.path}" for change in changes]


def routes(state: State) -> list[str]:
    """One aligned line for each way out of `state`."""
    width = max((len(edge.pattern.text) for edge in state.edges), default=0)
    return [
        f"{edge.pattern.text:<{width}}  → {edge.target}"
        + (f": {edge.describe.strip()}" if edge.describe else "")
        for edge in state.edges
    ]


def _who(identity: Identity) -> str:
    return labelled("you are", [f"{identity.actor} ({identity.reason})"])[0]


def _hand_over(state: State, proposal: Proposal) -> list[str]:
    identity = proposal.identity
    run = [f"To run its script: {hints.gtd('run')}"] if state.kind == "script" else []
    if identity.is_agent:
        return [*_stop(identity, state.actor), *run]
    actor = shell_quote(state.actor)
    command = f"GTD_ACTOR={actor} git commit" if proposal.plain_commit else hints.gtd(f"step {actor}")
    return [*run, f"To commit for {state.actor}: {command}"]


def _stop(identity: Identity, actor: str) -> list[str]:
    lines = [f"Stop here, and hand over to {actor}."]
    if identity.marker != LOOP_TURN and at_terminal():
        lines.append(f"If you are a person after all, put GTD_ACTOR={shell_quote(actor)} in front.")
    return lines
