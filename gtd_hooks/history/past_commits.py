"""Asking the judge about a commit of the past, and putting its answer as faults and notes."""

from gtd_hooks.config.templates.values import RenderError
from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.cycle.refusals import changed_since_check, describe_changes, new_rules, routes
from gtd_hooks.history.rulebooks import Rulebooks
from gtd_hooks.history.trail import ADOPTION, ASIDE, OVERRIDE, RESUME, TURN, Entry, Finding
from gtd_hooks.machine import messages, verdicts
from gtd_hooks.machine.cycle import Commit, Turn
from gtd_hooks.machine.facts import CONFIG_NAMES, BrokenRules, Proposal, Unrendered
from gtd_hooks.machine.identity import HUMAN, Identity
from gtd_hooks.machine.judge import judge, recorded
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.verdicts import Move, Refusal
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.terminal import labelled

UNPROVEN = "unproven"


class PastFacts(CommitFacts):
    """The facts of a commit that exists already, from history alone and never from the work tree."""

    def __init__(
        self,
        rulebooks: Rulebooks,
        before: Position,
        commit: Commit,
        changes: list[Change],
        choice: str | None = None,
    ) -> None:
        super().__init__(before.repo, commit.parent, commit.oid, changes, before, choice)
        self._rulebooks, self._commit = rulebooks, commit

    def _under(self, before: Position, choice: str) -> CommitFacts:
        return PastFacts(self._rulebooks, before, self._commit, self.changes(), choice)

    def without(self, configs: list[str]) -> Position | BrokenRules:
        return super().without(list(CONFIG_NAMES))

    def squash_message(self, finale: State) -> str | Unrendered:
        context = self._context(finale)
        try:
            message = context.content()
        except RenderError as error:
            return Unrendered(str(error))
        if context.files_missed and not message.strip():
            return Unrendered(f"its squash message is empty, unless {min(context.files_missed)} was on disk")
        return message

    def undone_choice(self) -> str | None:
        return None

    def last_run(self) -> dict[str, str]:
        return {}

    def marks_left(self, *, is_persons: bool) -> list[str]:
        return []

    def _load_after(self) -> Position | BrokenRules:
        rulebook = self._rulebooks.tracked(self.content)
        return rules_at(self.repo, self.parent, rulebook.loaded) if rulebook else self.before


def examine_turn(entry: Entry, turn: Turn, facts: PastFacts, trailers: dict[str, str]) -> None:
    """Fills in the entry's move and findings."""
    if variable := turn.trailers.get(messages.AGENT):
        _note(entry, "by-agent", f"it was taken for {turn.actor} in an agent's process ({variable} was set)")
    if paths := turn.trailers.get(messages.UNACCEPTED):
        _note(entry, "set-up", f"a committer who may not change the rules has moved it under others: {paths}")
    outcome = judge(recorded(turn.actor, turn.state, trailers, facts.before), facts)
    if isinstance(outcome, Refusal):
        entry.move = outcome.move if outcome.reason in (verdicts.UNRENDERED, verdicts.UNCHECKED) else None
        entry.findings += [_fault(entry, turn, refusal) for refusal in (outcome, outcome.also) if refusal]
        return
    entry.move = outcome.move
    if turn.is_resume:
        _note(entry, RESUME, f'{turn.actor} resumed the cycle at "{turn.state}"', _changed(entry))
    elif entry.kind == OVERRIDE:
        text = f'{turn.actor} overrode the workflow, from "{entry.source}" to "{turn.state}"'
        _note(entry, OVERRIDE, text, _changed(entry))
    elif turn.is_scripts and entry.check is None:
        _note(entry, "manual-check", f'a check turn at "{entry.source}" that gtd run did not make')


def examine_aside(entry: Entry, facts: PastFacts) -> None:
    entry.findings.append(note_aside(entry.commit, entry))
    reason = entry.commit.trailers.get(messages.ASIDE)
    if reason is not None and reason not in messages.OPERATIONS:
        outcome = judge(Proposal(Identity(HUMAN, "only a person makes asides"), aside=reason or ASIDE), facts)
        # One that drops the state is reported as breaking the cycle off.
        if isinstance(outcome, Refusal) and outcome.reason == verdicts.NEW_CONFIG_BROKEN:
            entry.findings.append(broken_config(entry.commit, "the config that it leaves", outcome.faults))


def note_aside(commit: Commit, entry: Entry | None = None) -> Finding:
    """`entry` is its place in a cycle, if it has one."""
    unmarked = messages.MERGE if commit.is_bare_merge else "no turn, but resumed over"
    reason = commit.trailers.get(messages.ASIDE) if commit.is_aside else unmarked
    text = f"an aside ({reason or 'by hand'})" + (f' at "{entry.source}"' if entry else "")
    if entry and any(change.path in entry.config.setup_paths for change in entry.changes):
        text += ", which changes set-up files"
    if messages.UNACCEPTED in commit.trailers:
        text += ", by a committer who may not change them"
    return Finding(commit, ASIDE, text, details=_changed(entry) if entry else ())


def broken_config(commit: Commit, which: str, faults: list[str]) -> Finding:
    details = tuple(f"  {line.strip()}" for line in faults[:10])
    return Finding(commit, "config", f"{which} does not load", True, details)


def undeclared(commit: Commit, name: str, *, has_config: bool) -> Finding:
    why = (
        ()
        if has_config
        else ("  No config was found, so the default workflow applies. Was yours committed?",)
    )
    return Finding(commit, "undeclared", f"the workflow does not declare the {name}", True, why)


def _fault(entry: Entry, turn: Turn, refusal: Refusal) -> Finding:
    match refusal.reason:
        case verdicts.UNRENDERED:
            return Finding(entry.commit, UNPROVEN, f"it cannot be replayed: {refusal.faults[0]}")
        case verdicts.UNCHECKED if refusal.unchecked:
            since = changed_since_check(refusal.unchecked)
            return Finding(entry.commit, "stale-approval", f"it approves, but {since}")
        case verdicts.NEW_CONFIG_BROKEN:
            return broken_config(entry.commit, "the config that it leaves", refusal.faults)
    words = (
        _of_a_step(entry, turn, refusal)
        or _of_a_way_out(entry, turn, refusal)
        or _of_the_set_up(turn, refusal)
    )
    kind, text, *details = words or ("rule", refusal.reason)
    return Finding(entry.commit, kind, text, is_fault=True, details=tuple(details))


# Each of these gives the fault's kind, its text, and any further lines.


def _of_a_step(entry: Entry, turn: Turn, refusal: Refusal) -> tuple[str, ...] | None:
    state, at = turn.source, f'"{entry.source}"'
    match refusal.reason:
        case verdicts.FAILED_CHECK:
            return "check", f'the check "{refusal.name}" ended with {refusal.result}, yet passed'
        case verdicts.WRONG_RECHECK:
            return "check", f"it claims to run a check again, but is no recorded run of one that {at} takes"
        case verdicts.FINALE_PENDING:
            return "finale", f"no turn can follow {at}, which waits for the squash"
        case verdicts.EMPTY_MESSAGE:
            return "finale", f'the commit message that "{turn.state}" renders is empty'
        case verdicts.OUT_OF_TURN:
            return "actor", f"out of turn: {at} awaits {state.actor}, not {turn.actor}"
        case verdicts.NO_MATCH | verdicts.NOTHING_CHANGED:
            expected = labelled("expected", routes(state))
            return "pattern", f"no declared pattern matches at {at}", *_at_fault(refusal), *expected
        case verdicts.NOT_ALLOWED:
            allowed = labelled("allowed", state.allow.texts if state.allow else [])
            return "allow", f"it touches paths that {at} does not allow", *_at_fault(refusal), *allowed
        case verdicts.INVALID_FILE:
            findings = labelled("findings", refusal.faults)
            return "validate", f"the file of {at} is not valid as {state.mode}", *findings
        case verdicts.WRONG_STATE if refusal.move:
            return _wrong_state(entry, turn, refusal.move)
    return None


def _of_a_way_out(entry: Entry, turn: Turn, refusal: Refusal) -> tuple[str, ...] | None:
    at = f'"{entry.source}"'
    match refusal.reason:
        case verdicts.WRONG_ADOPTION:
            return ADOPTION, refusal.reason
        case verdicts.WRONG_OVERRIDE:
            return (
                OVERRIDE,
                f'it claims to leave "{turn.trailers[messages.OVERRIDE]}", but the state was {at}',
            )
        case verdicts.WRONG_RESUME if turn.source.initial:
            return RESUME, "it resumes a cycle, but there is no unfinished one behind it"
        case verdicts.WRONG_RESUME:
            return RESUME, f'it resumes at "{turn.state}", but the cycle stopped at {at}'
        case verdicts.FOR_PEOPLE:
            kind = "workflow" if entry.kind == TURN else entry.kind
            return kind, f"{refusal.action} is for a person, not an agent"
    return None


def _of_the_set_up(turn: Turn, refusal: Refusal) -> tuple[str, ...] | None:
    match refusal.reason:
        case verdicts.RULES_UNACCEPTED if refusal.commit:
            return "set-up", f"it was taken although {new_rules(refusal.commit)}"
        case verdicts.UNLISTED_WORKFLOW | verdicts.LATE_CHOICE:
            return "workflow", f'it chooses "{turn.trailers[messages.WORKFLOW]}": {refusal.reason}'
        case verdicts.SETUP_LOCKED:
            return (
                "set-up",
                f"{turn.actor} changed set-up files in the middle of a cycle",
                *_at_fault(refusal),
            )
        case verdicts.STATE_DROPPED | verdicts.TURN_DROPPED:
            return "set-up", f'the config that it leaves does not declare "{refusal.name}", or its actor'
    return None


def _at_fault(refusal: Refusal) -> list[str]:
    return labelled("changed", describe_changes(refusal.changes) or ["nothing"])


def _wrong_state(entry: Entry, turn: Turn, move: Move) -> tuple[str, ...]:
    leads = f'leads to "{move.target.name}", not "{turn.state}"'
    aimed = entry.config.workflow.states[move.edge.target]
    if move.redirected:
        return "retry", f'"{aimed.name}" is at its retry cap, so this turn {leads}'
    if aimed.retry and aimed.retry.otherwise == turn.state:
        return "retry", f'"{aimed.name}" is not at its retry cap, so this turn {leads}'
    return (
        "state",
        f'at "{entry.source}", the pattern "{move.edge.pattern.text}" fires, which {leads}',
        *_changed(entry),
    )


def _note(entry: Entry, kind: str, text: str, details: tuple[str, ...] = ()) -> None:
    entry.findings.append(Finding(entry.commit, kind, text, details=details))


def _changed(entry: Entry) -> tuple[str, ...]:
    return tuple(labelled("changed", describe_changes(entry.changes)))
