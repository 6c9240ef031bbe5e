"""Judging what an agent has done, whoever drives it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from gtd_hooks.agents import ownership, safekeeping
from gtd_hooks.agents.settings import Settings
from gtd_hooks.machine.identity import LOOP_TURN, Identity
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import Refused
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, say, shell_quote
from gtd_hooks.templates.clip import clip
from gtd_hooks.turns.taking import Step, TakenTurn, take_turn

_RETRIES = 2
_MOST_IN_A_NOTE = 2000
_REFUSAL = """

## Your last try was refused

Its changes are still in the work tree. Mend what this says, and undo any change that is not allowed.

{refusal}
"""


@dataclass(frozen=True)
class SentBack:
    """`addition` goes below the prompt for the next try."""

    addition: str


def as_note(words: str) -> str:
    return clip(harmless(words).strip(), _MOST_IN_A_NOTE)


def hand_in(
    position: Position, turn: ownership.OpenTurn, settings: Settings, words: str, trailers: Mapping[str, str]
) -> TakenTurn | SentBack | None:
    """None if the agent changed nothing. `words` are its closing ones."""
    repo, actor = position.repo, position.state.actor
    identity = Identity(actor, "this is the agent's turn", LOOP_TURN)
    note = "\n\n".join(filter(None, [*turn.notes, as_note(words)]))
    try:
        taken = take_turn(repo, Step(identity, note, trailers, turn.paths, settings.author))
    except Refused as refusal:
        turn.refusals += 1
        if turn.refusals > _RETRIES:
            raise GtdError(
                f"the agent's turn was refused {turn.refusals} times, last for this: {refusal}\n"
                "Its edits are still in the work tree. "
                f"Mend them and run `{hints.gtd('step')} {shell_quote(actor)}`, or {turn.again}."
            ) from None
        say(f"Refused, and going back to the agent: {refusal.headline}")
        # A person may have written any of this meanwhile, and the agent is about to be told to undo it.
        if (saved := safekeeping.save(repo, position.commit)).ref:
            at_fault = [change.path for change in refusal.refusal.changes] if refusal.refusal else []
            say(f"It may undo changes. If one was yours, get it back with: {saved.way_back(at_fault)}")
        return SentBack(_REFUSAL.format(refusal=clip(str(refusal), 6000)))
    ownership.close(repo, turn)
    return taken
