"""Judging what an agent has done, whoever drives it."""

from collections.abc import Mapping
from dataclasses import dataclass

from gtd_hooks.agents import lifecycle
from gtd_hooks.agents.settings import Settings
from gtd_hooks.agents.turn import OpenTurn
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import Refused
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.identity import LOOP_TURN, Identity
from gtd_hooks.masking.mask import Mask
from gtd_hooks.support.clip import clip
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, say
from gtd_hooks.turns.taking import Step, TakenTurn, take_turn

_RETRIES = 2
_MOST_IN_A_NOTE = 4000
_REFUSAL = """

## Your last try was refused

Its changes are still in the work tree. Mend what this says, and undo any change that is not allowed.

{refusal}
"""


@dataclass(frozen=True)
class SentBack:
    """`addition` goes below the prompt for the next try."""

    addition: str


def as_note(repo: Repo, words: str) -> str:
    """It is masked first, since half of a secret would no longer be known for one."""
    return clip(harmless(Mask.of(repo).text(words)).strip(), _MOST_IN_A_NOTE)


def hand_in(
    position: Position, turn: OpenTurn, settings: Settings, words: str, trailers: Mapping[str, str]
) -> TakenTurn | SentBack | None:
    """None if the agent changed nothing. `words` are its closing ones."""
    repo = position.repo
    identity = Identity(turn.actor, "this is the agent's turn", LOOP_TURN)
    note = "\n\n".join(filter(None, [*turn.notes, as_note(repo, words)]))
    minutes = min(filter(None, [settings.turn_minutes, settings.max_minutes]), default=None)
    step = Step(identity, note, trailers, turn.paths, settings.author, time_left=minutes and minutes * 60)
    with lifecycle.halting(repo, turn):
        try:
            taken = take_turn(repo, step)
        except Refused as refusal:
            return _send_back(turn, refusal)
    if taken:
        lifecycle.close(repo)
    return taken


def _send_back(turn: OpenTurn, refusal: Refused) -> SentBack:
    turn.refusals += 1
    if turn.refusals > _RETRIES:
        turn.refusals = 0
        raise GtdError(
            f"the agent's turn was refused {_RETRIES + 1} times, last for this: {refusal}\n"
            f"Its edits are still in the work tree. Mend them and run `{turn.step_command}`, "
            f"or {turn.holder.again}."
        ) from None
    say(f"Refused, and going back to the agent: {refusal.headline}")
    return SentBack(_REFUSAL.format(refusal=clip(str(refusal), 6000)))
