"""Saying which edge a commit took, and what is next."""

from __future__ import annotations

import os

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.position import Position
from gtd_hooks.machine import messages
from gtd_hooks.review.content import content_of
from gtd_hooks.support import hints, storage
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.facts import BrokenRules
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.verdicts import Move, Verdict
    from gtd_hooks.machine.workflow import State

# Holds the process id of a loop that waits for a person.
WAITING_LOOP = "waiting-loop"


def announcement(
    repo: Repo, rules: Position | BrokenRules, head: str, verdict: Verdict, changes: list[Change]
) -> str:
    """What to print once `head` has landed on top of `rules`. An ordinary commit gets one line at most."""
    before = rules if isinstance(rules, Position) else None
    if verdict.subject is None:
        return _of_no_turn(repo, before, head, verdict)
    after = Position(repo, head)
    is_news = (before and not before.cycle.under_way) or after.cycle.tally.unaccepted
    lines = [f"gtd: {notice}" for notice in after.notices()] if is_news else []
    lines.append(
        f"gtd: {edge_taken(verdict.move)}" if verdict.move else f'gtd: the state is "{after.state.name}"'
    )
    if before and before.state.awaits_person:
        from gtd_hooks.review.turn_notices import turn_notices

        lines += turn_notices(before, verdict, head, changes)
    return "\n".join([*lines, what_is_next(after)])


def _of_no_turn(repo: Repo, before: Position | None, head: str, verdict: Verdict) -> str:
    if verdict.is_ordinary:
        return _last_of(
            before.notices() if before and not before.cycle.under_way else _notices_at(repo, head)
        )
    where = f'; the state is "{before.state.name}"' if before else ""
    notice = _last_of(_notices_at(repo, head)) if messages.UNACCEPTED in verdict.trailers else ""
    return f"gtd: an aside ({verdict.trailers[messages.ASIDE]}){where}\n{notice}".rstrip()


def foreseen_announcement(
    rules: Position | BrokenRules, verdict: Verdict, changes: list[Change]
) -> str | None:
    """The same before the commit exists, or None where it would depend on the commit."""
    if not isinstance(rules, Position) or any(change.path in rules.setup_paths for change in changes):
        return None
    if not rules.cycle.under_way:
        return _last_of(rules.notices()) if verdict.is_ordinary else None
    move = verdict.move
    if move is None or messages.UNACCEPTED in verdict.trailers:
        return None
    if "message" in (rules.state.kind, move.target.kind) or rules.state.takes_approval:
        return None
    return f"gtd: {edge_taken(move)}\n{_who_is_next(rules, move.target)}"


def edge_taken(move: Move) -> str:
    how = messages.one_line(move.edge.describe or move.edge.pattern.text)
    if move.source is move.target and move.actor != move.source.actor:
        how = move.edge.describe or "checked again, and green"
    if move.redirected:
        how += f'; "{move.edge.target}" is at its retry cap'
    return f"{move.source.name} → {move.target.name} ({how})"


def what_is_next(position: Position) -> str:
    """The rendered text at a message state, and one line elsewhere."""
    state = position.state
    if state.kind != "message":
        return _who_is_next(position, state)
    try:
        text = content_of(position.context()).strip()
    except GtdError as error:
        text = f"Next: {state.actor}. But we {error}"
    hint = squash_hint(position)
    return f"{hint}\n\n{text}" if hint else f"\n{text}\n"


def squash_hint(position: Position) -> str | None:
    if position.state.initial and len(position.with_latest_cycle().cycle.turns) > 1:
        return f"The cycle has ended. To make it one commit: {hints.gtd_squash()}"
    return None


def _who_is_next(position: Position, state: State) -> str:
    if state.is_finale:
        return finale_message(state)
    if _loop_is_waiting(position.repo):
        return f"Next: {state.actor}, by the gtd-loop that is waiting"
    if state.kind == "script":
        return f"Next: {state.actor}, by running {hints.gtd('run')}"
    if committer(position.repo).is_agent:
        return f"Next: {state.actor}, with the prompt from {hints.gtd('next')}"
    line = f"Next: {state.actor}, by running {hints.gtd_loop()}"
    return f"{line}\n{own_message_hint()}" if position.workflow.finale_after(state) else line


def _loop_is_waiting(repo: Repo) -> bool:
    try:
        # A loop that was killed leaves its note behind.
        return bool((pid := storage.load(repo.own_file(WAITING_LOOP))) and os.getpgid(pid))
    except OSError:
        return False


def own_message_hint() -> str:
    return f'Or finish now, with a message of your own: {hints.gtd_squash()} -m "..."'


def finale_message(state: State) -> str:
    return f'The cycle is finished, and waits at "{state.name}". To make it one commit: {hints.gtd_squash()}'


def _last_of(notices: list[str]) -> str:
    return f"gtd: {notices[-1]}" if notices else ""


def _notices_at(repo: Repo, head: str) -> list[str]:
    try:
        return Position(repo, head).notices()
    except GtdError:
        return []
