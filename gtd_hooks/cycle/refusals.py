"""The words of a refusal: what was expected, who we took you for, and what to do."""

from __future__ import annotations

import os

from gtd_hooks.config.committer import committer
from gtd_hooks.config.faults import HAS_FAULTS
from gtd_hooks.machine import messages, permissions, verdicts
from gtd_hooks.machine.facts import Rules
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.patterns import Change
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import at_terminal, few, inline, labelled, shell_quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit, Cycle
    from gtd_hooks.machine.facts import BrokenRules, Facts, Proposal, Unchecked
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.verdicts import Refusal, Verdict
    from gtd_hooks.machine.workflow import State, Workflow


class Refused(GtdError):
    """`headline` is the fact alone. `refusal` is the judge's, where it was the judge that refused."""

    def __init__(self, headline: str, *lines: str, refusal: Refusal | None = None) -> None:
        super().__init__(headline, *lines)
        self.headline = headline
        self.refusal = refusal


def require_verdict(proposal: Proposal, facts: Facts) -> Verdict:
    outcome = judge(proposal, facts)
    if isinstance(outcome, verdicts.Refusal):
        raise Refused(*explain(outcome, proposal, facts.before), refusal=outcome)
    return outcome


def require_person(repo: Repo, action: str) -> Identity:
    identity = committer(repo)
    if permissions.refuse_unless_person(identity, action):
        raise Refused(*for_people(f"refused: {action}", identity))
    return identity


def require_accepted_rules(repo: Repo, cycle: Cycle) -> None:
    """Before a check or an agent is run by the cycle's config."""
    refusal = permissions.refuse_going_on(cycle)
    if refusal and refusal.commit:
        raise GtdError(*_unaccepted(refusal.commit, committer(repo)))


def explain(refusal: Refusal, proposal: Proposal, rules: Rules | BrokenRules) -> list[str]:
    """The fact on the first line, then the details and the ways on."""
    identity = proposal.identity
    if lines := _explain_set_up(refusal, identity) or _explain_ending(refusal):
        return lines
    assert isinstance(rules, Rules)
    return _explain_step(refusal, proposal, rules) + _ways_round(refusal, proposal, rules)


def _explain_set_up(refusal: Refusal, identity: Identity) -> list[str] | None:
    """Who may do this, and under which config."""
    match refusal.reason:
        case verdicts.FOR_PEOPLE:
            return for_people(refusal.action, identity)
        case verdicts.BROKEN_CONFIG | verdicts.NEW_CONFIG_BROKEN:
            return [HAS_FAULTS, *refusal.faults]
        case verdicts.SETUP_LOCKED:
            return [
                f"mid-cycle, only {' or '.join(refusal.actors)} may change set-up files",
                *labelled("set-up", describe_changes(refusal.changes)),
                _who(identity),
                "Leave them out of this commit. If the rules must change, that is for a person to commit.",
            ]
        case verdicts.STATE_DROPPED:
            return [
                f'the new config must still declare the current state, "{refusal.name}", '
                "and the actor who entered it.",
                "Keep them until this cycle is over.",
            ]
        case verdicts.TURN_DROPPED:
            return [
                f'this would be a turn by "{refusal.actors[0]}" into "{refusal.name}", '
                "and the new config does not declare both.",
                "Commit the config on its own first.",
            ]
        case verdicts.UNLISTED_WORKFLOW:
            return [
                f'the config has no "{inline(refusal.name)}" under "workflows"',
                f"To see what it lists: {hints.gtd('status')}",
            ]
        case verdicts.LATE_CHOICE:
            return [refusal.reason, f"Leave {messages.WORKFLOW} out. To start afresh: {hints.gtd('abandon')}"]
        case verdicts.RULES_UNACCEPTED if refusal.commit:
            return _unaccepted(refusal.commit, identity)
    return None


def _explain_ending(refusal: Refusal) -> list[str] | None:
    """A check, an approval, or the squash's message."""
    match refusal.reason:
        case verdicts.UNRENDERED:
            return refusal.faults
        case verdicts.EMPTY_MESSAGE if refusal.move:
            empty = f'the commit message that "{refusal.move.target.name}" renders is empty.'
            return [empty, "Write the message first, and stage it."]
        case verdicts.FAILED_CHECK:
            return [
                f'the check "{refusal.name}" ended with {inline(refusal.result)}, '
                "so this turn cannot pass it",
                *labelled("changed", describe_changes(refusal.changes) or ["nothing"]),
                "Its report must be part of the turn. If one of your hooks unstages that, mend the hook.",
                f"To run the check again: {hints.gtd('run')}",
            ]
        case verdicts.MARKS_LEFT:
            at_a_review = refusal.move and refusal.move.source.takes_approval
            way_on = f"To take them out, check that, and approve: {hints.gtd('approve')}"
            fact, by_hand = marks_would_land(refusal.faults)
            return [fact, way_on if at_a_review else by_hand]
        case verdicts.NOT_RUN:
            return [
                f'the check "{refusal.name}" has no recorded run of this code, so this turn cannot pass it',
                f"To run it: {hints.gtd('run')}",
            ]
        case verdicts.UNCHECKED if refusal.unchecked:
            own_first = "Leave these out of the approval, or commit them on their own first:"
            return [
                f"this would approve code that no check saw: {changed_since_check(refusal.unchecked)}",
                *([own_first] if refusal.changes else []),
                *labelled("staged", describe_changes(refusal.changes)),
                f"Run the check again, and approve if it is green: {hints.gtd('run')}",
            ]
    return None


def _ways_round(refusal: Refusal, proposal: Proposal, rules: Rules) -> list[str]:
    identity, lines = proposal.identity, list[str]()
    if identity.is_agent or proposal.amended or identity.actor not in rules.workflow.owners:
        # An actor who stands in for an agent or a check is not sent round the workflow.
        return lines
    if rules.mid_cycle and any(map(rules.workflow.initial.edge_matching, refusal.changes)):
        lines += changing_the_request(rules.workflow, refusal.changes)
    if not proposal.is_step:
        lines.append(f'To commit outside the workflow: {hints.gtd("aside")} -m "..."{_again(refusal)}')
    return lines


def changing_the_request(workflow: Workflow, changes: list[Change], *, is_written: bool = True) -> list[str]:
    edge = workflow.initial.edge_fired_by(changes)
    if edge is None or edge.pattern.literal_path is None:
        return []
    add, goto = shell_quote(f":/{edge.pattern.literal_path}"), hints.gtd(f"goto {shell_quote(edge.target)}")
    first = "" if is_written else f", write it in {inline(edge.pattern.literal_path)}, then"
    return [f'To change the request{first}: git add {add} && {goto} -m "What is different"']


def rewriting_the_request(workflow: Workflow) -> list[str]:
    """For a person who has yet to write the new one."""
    request = [Change("A", edge.pattern.literal_path or "") for edge in workflow.initial.edges]
    return changing_the_request(workflow, request, is_written=False)


def _again(refusal: Refusal) -> str:
    """What makes another `git commit` take the same changes. With -a or paths, git has not staged them."""
    index = os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))
    if index == "index.lock" and refusal.changes:
        return " -a"
    if index.startswith("next-index") and 0 < len(refusal.changes) < 10:
        return " -- " + " ".join(shell_quote(f":/{change.path}") for change in refusal.changes)
    return "" if refusal.changes or refusal.reason == verdicts.INVALID_FILE else " --allow-empty"


def _explain_step(refusal: Refusal, proposal: Proposal, rules: Rules) -> list[str]:
    state, who = rules.state, _who(proposal.identity)
    changes = labelled("changed" if proposal.is_step else "staged", describe_changes(refusal.changes))
    expected = labelled("expected", routes(state) or ["nothing: this state has no way on"], most=20)
    match refusal.reason:
        case verdicts.FINALE_PENDING:
            return [
                f'the finale is pending at "{state.name}"',
                who,
                f"Finish the cycle: {hints.gtd_squash()}",
            ]
        case verdicts.OUT_OF_TURN:
            in_person = ", who is a person" if proposal.identity.actor == state.actor else ""
            return [
                f'out of turn: "{state.name}" awaits {state.actor}{in_person}',
                who,
                *_hand_over(rules, proposal, refusal),
            ]
        case verdicts.NOTHING_CHANGED:
            return [f'nothing changed, and "{state.name}" has no C pattern', *expected, who]
        case verdicts.NO_MATCH:
            return [f'no declared pattern matches at "{state.name}"', *changes, *expected, who]
        case verdicts.NOT_ALLOWED:
            allowed = labelled("allowed", (state.allow and state.allow.texts) or ["no path"])
            fact = f'"{state.name}" does not allow changes to these paths'
            return [fact, *changes, *allowed, who, "Leave them out of this turn."]
        case verdicts.INVALID_FILE:
            findings = [f"  {inline(finding)}" for finding in refusal.faults[:20]]
            fact = f'the {state.mode} file of "{state.name}" is not valid'
            return [fact, *findings, who, "Mend the file, and stage it again."]
    # The rest are about a state that a subject names, which only `gtd verify` meets.
    return [f'{refusal.reason} at "{state.name}"']


def for_people(action: str, identity: Identity) -> list[str]:
    return [f"{action} is for a person, not an agent", _who(identity), *stop_here(identity, "human")]


def new_rules(commit: Commit) -> str:
    paths = inline(commit.trailers[messages.UNACCEPTED])
    return f"{commit.oid[:7]} brought in changes to the rules that no person has accepted: {paths}"


def _unaccepted(commit: Commit, identity: Identity) -> list[str]:
    fact = f"the cycle cannot go on: {new_rules(commit)}"
    if identity.is_agent:
        return [fact, *stop_here(identity, "human")]
    return [
        fact,
        "Read these files, and put back what you do not want.",
        f"Then, to accept the rules as they are and go on: {hints.gtd('resume')}",
    ]


def marks_would_land(places: Sequence[str]) -> list[str]:
    return [
        f"a reviewer's REVIEW: comments are still in the code, and would land: {few(list(places), 10)}",
        f'Delete them, and commit that: {hints.gtd("aside")} -a -m "Take out the comments"',
    ]


def changed_since_check(unchecked: Unchecked) -> str:
    what = few(unchecked.paths) or "that turn was rewritten"
    return f"code has changed since the last check ({unchecked.check.commit.oid[:7]}): {what}"


def describe_changes(changes: list[Change]) -> list[str]:
    return [f"{change.status} {change.path}" for change in changes]


def routes(state: State) -> list[str]:
    """One aligned line for each way out of `state`. Where all are described, the reader needs no pattern."""
    is_described = all(edge.describe for edge in state.edges)
    changes = [edge.pattern.in_words if is_described else edge.pattern.text for edge in state.edges]
    width = max(map(len, changes), default=0)
    return [
        f"{change:<{width}}  → {edge.target}" + (f": {edge.describe.strip()}" if edge.describe else "")
        for change, edge in zip(changes, state.edges, strict=True)
    ]


def _who(identity: Identity) -> str:
    return labelled("you are", [f"{identity.actor} ({identity.reason})"])[0]


def _hand_over(rules: Rules, proposal: Proposal, refusal: Refusal) -> list[str]:
    state, identity = rules.state, proposal.identity
    run = [f"To run its script: {hints.gtd('run')}"] if state.kind == "script" else []
    if identity.is_agent:
        return [*stop_here(identity, state.actor), *run]
    edge = state.edge_fired_by(refusal.changes)
    if edge is None or state.disallowed(refusal.changes, rules.cycle.tally.test_files) or state.commands:
        return run  # It would be refused for that actor too.
    actor = shell_quote(state.actor)
    command = (
        hints.gtd(f"step {actor}") if proposal.is_step else f"GTD_ACTOR={actor} git commit{_again(refusal)}"
    )
    return [*run, f"To commit for {state.actor}: {command}"]


def stop_here(identity: Identity, actor: str) -> list[str]:
    lines = [f"Stop here, and hand over to {actor}."]
    if identity.marker != LOOP_TURN and at_terminal():
        lines.append(f"If you are a person after all, put GTD_ACTOR={shell_quote(actor)} in front.")
    return lines
