"""Judging one turn of the past by the rules that the hooks apply to a new one."""

from __future__ import annotations

from collections.abc import Callable

from gtd_hooks.config.model import Config
from gtd_hooks.history.trail import ASIDE, OVERRIDE, RESUME, Entry, Finding
from gtd_hooks.machine import messages
from gtd_hooks.machine import step as machine
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.referee.refusals import describe_changes, routes
from gtd_hooks.support.terminal import labelled
from gtd_hooks.templates.values import RenderError

UNPROVEN = "unproven"


def judge_turn(entry: Entry, turn: Turn, cycle: Cycle, file_findings: Callable[[], list[str]]) -> None:
    """Fills in the entry's move and findings."""
    workflow = entry.config.workflow
    touched = [change for change in entry.changes if change.path in entry.config.setup_paths]
    if touched and cycle.under_way and not workflow.may_change_setup(turn.actor):
        text = f"{turn.actor} changed set-up files in the middle of a cycle"
        _fault(entry, "set-up", text, labelled("changed", describe_changes(touched)))
    if turn.is_resume:
        _judge_resume(entry, turn, cycle)
    elif not turn.follows_edge:
        _judge_override(entry, turn)
    else:
        try:
            _judge_step(entry, turn, cycle, file_findings)
        except RenderError as error:
            entry.findings.append(Finding(entry.commit, UNPROVEN, f"it cannot be replayed: {error}"))


def undeclared(config: Config, commit: Commit, actor: str, state: str) -> Finding:
    name = f'actor "{actor}"' if state in config.workflow.states else f'state "{state}"'
    why = (
        ()
        if config.files
        else ("  No config was found, so the default workflow applies. Was yours committed?",)
    )
    return Finding(commit, "undeclared", f"the workflow does not declare the {name}", True, why)


def note_aside(commit: Commit, entry: Entry | None = None) -> Finding:
    """`entry` is its place in a cycle, if it has one."""
    reason = commit.trailers.get(messages.ASIDE) if commit.is_aside else "no turn, but resumed over"
    text = f"an aside ({reason or 'by hand'})" + (f' at "{entry.source}"' if entry else "")
    if entry and any(change.path in entry.config.setup_paths for change in entry.changes):
        text += ", which changes set-up files"
    return Finding(commit, ASIDE, text, details=_changed(entry) if entry else ())


def _judge_resume(entry: Entry, turn: Turn, cycle: Cycle) -> None:
    if not cycle.under_way:
        _fault(entry, RESUME, "it resumes a cycle, but there is no unfinished one behind it")
    elif turn.state != entry.source:
        _fault(entry, RESUME, f'it resumes at "{turn.state}", but the cycle stopped at "{entry.source}"')
    else:
        text = f'{turn.actor} resumed the cycle at "{turn.state}"'
        entry.findings.append(Finding(entry.commit, RESUME, text, details=_changed(entry)))


def _judge_override(entry: Entry, turn: Turn) -> None:
    left = turn.trailers[messages.OVERRIDE]
    if left != messages.one_line(entry.source):
        _fault(entry, OVERRIDE, f'it claims to leave "{left}", but the state was "{entry.source}"')
    else:
        text = f'{turn.actor} overrode the workflow, from "{entry.source}" to "{turn.state}"'
        entry.findings.append(Finding(entry.commit, OVERRIDE, text, details=_changed(entry)))


def _judge_step(entry: Entry, turn: Turn, cycle: Cycle, file_findings: Callable[[], list[str]]) -> None:
    workflow = entry.config.workflow
    outcome = machine.step(
        workflow, cycle, turn.actor, entry.changes, plain_commit=False, file_findings=file_findings
    )
    if isinstance(outcome, machine.Refusal):
        _fault(entry, *_explain(outcome, turn))
        return
    assert isinstance(outcome, machine.Move)
    if outcome.target.name == turn.state:
        entry.move = outcome
        if cycle.state.kind == "script" and entry.check is None:
            text = f'a check turn at "{entry.source}" that gtd run did not make'
            entry.findings.append(Finding(entry.commit, "manual-check", text))
        return
    leads = f'leads to "{outcome.target.name}", not "{turn.state}"'
    aimed = workflow.states[outcome.edge.target]
    if outcome.redirected:
        _fault(entry, "retry", f'"{aimed.name}" is at its retry cap, so this turn {leads}')
    elif aimed.retry and aimed.retry.otherwise == turn.state:
        _fault(entry, "retry", f'"{aimed.name}" is not at its retry cap, so this turn {leads}')
    else:
        text = f'at "{entry.source}", the pattern "{outcome.edge.pattern.text}" fires, which {leads}'
        _fault(entry, "state", text, list(_changed(entry)))


def _explain(refusal: machine.Refusal, turn: Turn) -> tuple[str, str, list[str]]:
    state = refusal.state
    changed = labelled("changed", describe_changes(refusal.changes) or ["nothing"])
    if refusal.reason == machine.FINALE_PENDING:
        return "finale", f'no turn can follow "{state.name}", which waits for the squash', []
    if refusal.reason == machine.OUT_OF_TURN:
        return "actor", f'out of turn: "{state.name}" awaits {state.actor}, not {turn.actor}', []
    if refusal.reason == machine.NOT_ALLOWED:
        allowed = labelled("allowed", state.allow.texts if state.allow else [])
        return "allow", f'it touches paths that "{state.name}" does not allow', changed + allowed
    if refusal.reason == machine.INVALID_FILE:
        text = f'the file of "{state.name}" is not valid as {state.mode}'
        return "validate", text, labelled("findings", refusal.findings)
    text = f'no declared pattern matches at "{state.name}"'
    return "pattern", text, changed + labelled("expected", routes(state))


def _changed(entry: Entry) -> tuple[str, ...]:
    return tuple(labelled("changed", describe_changes(entry.changes)))


def _fault(entry: Entry, kind: str, text: str, details: list[str] | None = None) -> None:
    entry.findings.append(Finding(entry.commit, kind, text, is_fault=True, details=tuple(details or ())))
