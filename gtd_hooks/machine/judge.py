"""The judge: is a commit a turn, an aside, an ordinary commit, or one to refuse?

The hooks, the commands, the loop and `gtd verify` all ask it. It leaves the routing to `step`, and who may
act to `permissions`.
"""

from __future__ import annotations

from gtd_hooks.machine import messages, permissions, verdicts
from gtd_hooks.machine.facts import CONFIG_NAMES, BrokenRules, Proposal, Rules, Unrendered
from gtd_hooks.machine.identity import named_in_subject
from gtd_hooks.machine.patterns import CLEAN
from gtd_hooks.machine.reading import as_turn
from gtd_hooks.machine.step import recheck, step
from gtd_hooks.machine.verdicts import Move, Refusal, Verdict
from gtd_hooks.machine.workflow import MUST_FAIL, Edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.machine.cycle import Turn
    from gtd_hooks.machine.facts import Facts
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import State


def judge(proposal: Proposal, facts: Facts) -> Verdict | Refusal:
    if proposal.operation:
        return _part_of(proposal.operation, proposal, facts)
    setup_refusal = _refuse_setup_changes(proposal.identity, facts)
    outcome = _beside_the_workflow(proposal, facts) or _turn(proposal, facts)
    if isinstance(outcome, Refusal) and outcome.reason == verdicts.FOR_PEOPLE and proposal.amended:
        return outcome  # Advice to leave set-up files out would undo what the amended commit brought.
    if setup_refusal and isinstance(outcome, Refusal) and outcome.reason != verdicts.TURN_DROPPED:
        setup_refusal.also = outcome
    return setup_refusal or outcome


# Commits that are no turns


def _part_of(operation: str, proposal: Proposal, facts: Facts) -> Verdict:
    """What git has under way is never refused, since that would strand it."""
    verdict = _picked_turn(proposal, facts) or _aside_if_mid_cycle(facts, operation)
    foreign = {} if verdict.subject else _foreign_code(proposal.identity, facts)
    if marks := unaccepted_rules(proposal.identity, facts) | foreign:
        aside = {} if verdict.subject else {messages.ASIDE: operation}
        verdict.trailers = {**verdict.trailers, **aside, **marks}
    return verdict


def _beside_the_workflow(proposal: Proposal, facts: Facts) -> Verdict | Refusal | None:
    if proposal.names:
        return None
    fixup = messages.fixup_kind(messages.subject_of(proposal.message))
    reason = _aside_reason(proposal)
    refusal = permissions.refuse_unless_person(
        proposal.identity, f"a {fixup}! commit" if fixup else "an aside"
    )
    if reason is not None:
        return refusal or Verdict(trailers={messages.ASIDE: reason or "by hand"})
    if fixup:
        return (refusal if facts.before.mid_cycle else None) or _aside_if_mid_cycle(facts, fixup)
    if _setup_changes(facts):
        setup_paths = facts.before.setup_paths | facts.after().setup_paths
        if all(change.path in setup_paths for change in facts.changes()):
            return _aside_if_mid_cycle(facts, messages.SETUP)
    return None


def _aside_reason(proposal: Proposal) -> str | None:
    """Why the user wants this to be an aside, if they do."""
    typed = messages.trailers_of(proposal.message).get(messages.ASIDE)
    amended = proposal.amended
    if amended and messages.ASIDE in amended.trailers:
        # A turn has this trailer only as a leftover, from a `squash!` commit that a rebase folded into it.
        typed = (typed or amended.trailers[messages.ASIDE]) if amended.is_aside else None
    return proposal.aside or typed


def _foreign_code(identity: Identity, facts: Facts) -> dict[str, str]:
    rules = facts.before
    if not (identity.is_agent and rules.mid_cycle and isinstance(rules, Rules)):
        return {}
    code = rules.workflow.code_among(c.path for c in facts.changes() if c.path not in rules.setup_paths)
    first = next(iter(facts.not_from_the_trunk(code)), None)
    return {messages.BROUGHT_IN: first} if first else {}


def _aside_if_mid_cycle(facts: Facts, reason: str) -> Verdict:
    return Verdict(trailers={messages.ASIDE: reason} if facts.before.mid_cycle else None)


# Turns


def _turn(proposal: Proposal, facts: Facts) -> Verdict | Refusal:
    if isinstance(facts.before, BrokenRules):
        return Refusal(verdicts.BROKEN_CONFIG, faults=facts.before.faults)
    choice = _choice_of(proposal, facts)
    if choice is None:
        return _turn_by_the_rules(proposal, facts)
    if facts.before.mid_cycle:
        return Refusal(verdicts.LATE_CHOICE)
    if refusal := permissions.refuse_unless_person(proposal.identity, "choosing a workflow"):
        return refusal
    chosen = facts.choosing(choice)
    outcome = (
        _turn_by_the_rules(proposal, chosen) if chosen else Refusal(verdicts.UNLISTED_WORKFLOW, name=choice)
    )
    if isinstance(outcome, Verdict) and outcome.subject:
        outcome.trailers = {**outcome.trailers, messages.WORKFLOW: choice}
    return outcome


def _choice_of(proposal: Proposal, facts: Facts) -> str | None:
    trailers = {**(proposal.amended.trailers if proposal.amended else {}), **proposal.trailers}
    choice = messages.typed_choice(proposal.message) or trailers.get(messages.WORKFLOW)
    is_a_fresh_start = not (facts.before.mid_cycle or proposal.identity.is_agent or proposal.amended)
    return facts.undone_choice() if choice is None and is_a_fresh_start else choice


def _turn_by_the_rules(proposal: Proposal, facts: Facts) -> Verdict | Refusal:
    rules = facts.before
    assert isinstance(rules, Rules)
    if proposal.amended:
        old = as_turn(rules.workflow, proposal.amended)
        outcome = _amended_turn(proposal, facts, rules, old) if old else Verdict()
    elif proposal.names:
        outcome = _named_turn(proposal, facts, rules, proposal.names)
    else:
        outcome = _step(proposal, facts, rules, proposal.trailers)
    return outcome if isinstance(outcome, Refusal) else _as_it_will_stand(outcome, proposal, facts)


def _as_it_will_stand(verdict: Verdict, proposal: Proposal, facts: Facts) -> Verdict | Refusal:
    named = messages.parse_subject(verdict.subject or "")
    if named is None:
        return verdict
    new = facts.after() if _setup_changes(facts) else None
    if isinstance(new, Rules) and not new.workflow.declares(*named):
        return Refusal(verdicts.TURN_DROPPED, actors=named[:1], name=named[1])
    if refusal := _refuse_marks(verdict.move, named[1], facts):
        return refusal
    if (variable := proposal.identity.agent_variable) and _is_not_an_agents_to_take(verdict):
        verdict.trailers = {**verdict.trailers, messages.AGENT: variable}
    return verdict


def _refuse_marks(move: Move | None, target: str, facts: Facts) -> Refusal | None:
    """A cycle that ends at its initial state may never be squashed."""
    rules = facts.before
    assert isinstance(rules, Rules)
    may_end = rules.mid_cycle and (target == rules.workflow.initial.name or (move and move.edge.approves))
    left = facts.marks_left(is_persons=move is None or move.source.awaits_person) if may_end else []
    if left and (move is None or move.target.initial or is_approval(move, facts)):
        return Refusal(verdicts.MARKS_LEFT, faults=left, move=move)
    return None


def _is_not_an_agents_to_take(turn: Verdict) -> bool:
    if turn.move is None:
        return True
    left = turn.move.source
    return left.awaits_person or (left.kind == "script" and messages.CHECK not in turn.trailers)


def _step(proposal: Proposal, facts: Facts, rules: Rules, trailers: dict[str, str]) -> Verdict | Refusal:
    state = rules.state
    if state.allows_unmatched and not proposal.is_step and not state.edge_fired_by(facts.changes()):
        return Verdict()
    # A turn that has the mark itself was taken under the old rules, and a rebase has moved it.
    if messages.UNACCEPTED not in trailers and (refusal := permissions.refuse_going_on(rules.cycle)):
        return refusal
    if closing := _closing_with_a_message(proposal, facts, rules, trailers):
        return Verdict(closing.subject, trailers, closing)
    rechecked = trailers.get(messages.RECHECK)
    move = _move(proposal, facts, rules, rechecked)
    if isinstance(move, Refusal):
        return move
    if state.commands and messages.CHECK not in trailers:
        trailers = {**trailers, **facts.last_run()}
    check, old = (
        rules.workflow.states[rechecked or state.name],
        trailers.get(messages.OLD_FAILURES, "").split(),
    )
    is_accepted = bool(old) and check.passes_by(move.edge) and rules.cycle.tally.accepted.issuperset(old)
    if is_accepted:
        edge = Edge(move.edge.pattern.text, move.edge.target, "only tests that you have accepted fail")
        move = Move(move.actor, move.source, edge, move.target)
    return (
        (None if is_accepted else _refuse_failed_check(proposal, facts, check, move, trailers))
        or (None if rechecked else _refuse_content(move, facts, trailers))
        or _refuse_unchecked(move, facts)
        or Verdict(move.subject, trailers, move)
    )


def _closing_with_a_message(
    proposal: Proposal, facts: Facts, rules: Rules, trailers: dict[str, str]
) -> Move | None:
    """The empty turn by which a person takes the writing of the squash's message off an agent."""
    finale = rules.workflow.finale_after(rules.state)
    is_given = messages.MESSAGE in trailers and permissions.may_give_the_message(
        rules.state, proposal.identity
    )
    if finale and is_given and not facts.changes() and proposal.names in (None, finale.name):
        return Move(proposal.identity.actor, rules.state, Edge(CLEAN, finale.name), finale)
    return None


def _move(proposal: Proposal, facts: Facts, rules: Rules, rechecked: str | None) -> Move | Refusal:
    identity, changes = proposal.identity, facts.changes()
    if rechecked is not None:
        move = recheck(rules.workflow, rules.cycle, identity.actor, changes, rechecked)
    elif rules.state.is_finale or permissions.may_leave(rules.state, identity):
        move = step(rules.workflow, rules.cycle, identity.actor, changes, is_past=proposal.names is not None)
    else:
        return Refusal(verdicts.OUT_OF_TURN, changes)
    if isinstance(move, Move) and proposal.names not in (None, move.target.name):
        return Refusal(verdicts.WRONG_STATE, changes, move=move)
    return move


def is_approval(move: Move, facts: Facts) -> bool:
    return move.edge.approves and not facts.carries_feedback()


def _refuse_failed_check(
    proposal: Proposal, facts: Facts, check: State, move: Move, trailers: dict[str, str]
) -> Refusal | None:
    result = trailers.get(messages.CHECK)
    if result is None and messages.RECHECK in trailers:
        return Refusal(verdicts.WRONG_RECHECK)
    if not (check.commands and check.passes_by(move.edge)) or result == messages.GREEN:
        return None
    if result is not None:
        if check.evidence == MUST_FAIL and messages.EVIDENCE in trailers:
            return None  # It failed, but not in a way that shows anything.
        return Refusal(verdicts.FAILED_CHECK, facts.changes(), name=check.name, result=result)
    # Histories hold passes that no run vouches for. Those stay legal, and no new one is made.
    is_old = proposal.names or (proposal.amended and facts.has_files_of(proposal.amended))
    return None if is_old else Refusal(verdicts.NOT_RUN, facts.changes(), name=check.name)


def _refuse_unchecked(move: Move, facts: Facts) -> Refusal | None:
    unchecked = facts.unchecked() if move.edge.approves else None
    if unchecked is None or not is_approval(move, facts):
        return None
    own = [change for change in facts.changes() if change.path in unchecked.paths]
    return Refusal(verdicts.UNCHECKED, own, unchecked=unchecked, move=move)


def _refuse_content(move: Move, facts: Facts, trailers: dict[str, str]) -> Refusal | None:
    faults = facts.file_faults() if move.source.validate else []
    if isinstance(faults, Unrendered):
        return Refusal(verdicts.UNRENDERED, faults=[faults.why], move=move)
    if faults:
        return Refusal(verdicts.INVALID_FILE, faults=faults)
    if move.target.is_finale and messages.MESSAGE not in trailers:
        message = facts.squash_message(move.target)
        if isinstance(message, Unrendered):
            return Refusal(verdicts.UNRENDERED, faults=[message.why], move=move)
        if not message.strip():
            return Refusal(verdicts.EMPTY_MESSAGE, move=move)
    return None


def _named_turn(proposal: Proposal, facts: Facts, rules: Rules, state: str) -> Verdict | Refusal:
    """A turn whose state is given, and must be the right one."""
    actor, trailers = proposal.identity.actor, proposal.trailers
    if not rules.workflow.declares(actor, state):
        return Refusal(verdicts.UNDECLARED, actors=[actor], name=state)
    if messages.follows_edge(trailers):
        return _step(proposal, facts, rules, trailers)
    what = "adopting commits" if messages.ADOPT in trailers else "an override or a resume"
    if refusal := permissions.refuse_unless_person(proposal.identity, what):
        return refusal
    if messages.ADOPT in trailers:
        if rules.mid_cycle or actor != rules.state.actor or state not in rules.workflow.checks:
            return Refusal(verdicts.WRONG_ADOPTION)
    elif messages.RESUME in trailers:
        if not rules.mid_cycle or state != rules.state_name:
            return Refusal(verdicts.WRONG_RESUME)
    elif trailers[messages.OVERRIDE] != messages.one_line(rules.state_name):
        return Refusal(verdicts.WRONG_OVERRIDE)
    return Verdict(messages.turn_subject(actor, state), trailers)


def _amended_turn(proposal: Proposal, facts: Facts, rules: Rules, old: Turn) -> Verdict | Refusal:
    if not old.follows_edge:
        refusal = permissions.refuse_unless_person(proposal.identity, "amending an override or a resume")
        return refusal or Verdict(old.commit.subject, old.trailers)
    trailers = dict(old.trailers)
    result = trailers.get(messages.CHECK)
    stays_red = bool(rules.state.commands) and result != messages.GREEN
    if result is not None and not stays_red and not facts.has_files_of(old.commit):
        # The check did not see these files.
        for key in (messages.CHECK, messages.TREE, messages.UNSEEN, messages.EVIDENCE):
            trailers.pop(key, None)
    return _step(proposal, facts, rules, trailers)


def _picked_turn(proposal: Proposal, facts: Facts) -> Verdict | None:
    """The verdict on a cherry-picked turn, if it is the very turn that its actor would take here."""
    named = messages.parse_subject(messages.subject_of(proposal.message))
    trailers = messages.trailers_of(proposal.message)
    if not (proposal.picked and named and messages.follows_edge(trailers)):
        return None
    outcome = judge(recorded(*named, trailers, facts.before), facts)
    return outcome if isinstance(outcome, Verdict) else None


def recorded(actor: str, state: str, trailers: dict[str, str], rules: Rules | BrokenRules) -> Proposal:
    """What a turn that exists already says of itself."""
    # A person whom the workflow does not declare makes overrides under the initial state's actor.
    may_be_a_person = isinstance(rules, Rules) and actor == rules.workflow.initial.actor
    return Proposal(named_in_subject(actor, may_be_a_person), names=state, trailers=trailers)


# Changes to the rules themselves


def _setup_changes(facts: Facts) -> list[Change]:
    return [change for change in facts.changes() if change.path in facts.before.setup_paths]


def unaccepted_rules(identity: Identity, facts: Facts) -> dict[str, str]:
    """For a commit that cannot be refused: the trailer that stops the cycle until a person accepts it."""
    locked = _refuse_locked_setup(identity, facts)
    paths = list(facts.not_from_the_trunk([change.path for change in locked.changes])) if locked else []
    return {messages.UNACCEPTED: ", ".join(paths)} if paths else {}


def _refuse_locked_setup(identity: Identity, facts: Facts) -> Refusal | None:
    touched, old = _setup_changes(facts), facts.before
    if not touched:
        return None
    # A new config counts from disk before it is committed, so it must not be the one to permit itself.
    added = [change.path for change in touched if change.status == "A" and change.path in CONFIG_NAMES]
    for rules in (old if isinstance(old, Rules) else facts.after(), facts.without(added) if added else None):
        if (
            isinstance(rules, Rules)
            and rules.mid_cycle
            and not permissions.may_change_setup(rules.workflow, identity)
        ):
            return Refusal(verdicts.SETUP_LOCKED, touched, actors=rules.workflow.owners)
    return None


def _refuse_setup_changes(identity: Identity, facts: Facts) -> Refusal | None:
    if not _setup_changes(facts):
        return None
    if locked := _refuse_locked_setup(identity, facts):
        return locked
    old, new = facts.before, facts.after()
    if isinstance(new, BrokenRules):
        return Refusal(verdicts.NEW_CONFIG_BROKEN, faults=new.faults)
    if old.mid_cycle and old.state_name and new.state_name != old.state_name:
        return Refusal(verdicts.STATE_DROPPED, name=old.state_name)
    return None
