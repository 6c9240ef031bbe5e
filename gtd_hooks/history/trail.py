"""A cycle as it was replayed: what verify, log, handoff, stats and report all read."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from gtd_hooks.config.model import Config
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.verdicts import Move

TURN = "turn"
OVERRIDE = "override"
RESUME = "resume"
ADOPTION = "adoption"
ASIDE = "aside"

UNDER_WAY = "under-way"
FINISHED = "finished"
BROKEN_OFF = "broken-off"
SQUASHED = "squashed"
ABANDONED = "abandoned"

_Number = TypeVar("_Number", int, float)
# More than any real figure, and small enough that sums stay finite.
ABSURD = 1e15


@dataclass(frozen=True)
class Finding:
    """A fault fails `gtd verify`. Any other finding is listed, and fails only `--strict`."""

    commit: Commit
    kind: str
    text: str
    is_fault: bool = False
    details: tuple[str, ...] = ()


@dataclass
class Entry:
    """One commit of a cycle. An aside has no `turn`, and stays at `source`.

    `move` is set for a legal turn that follows an edge. `elapsed` is the seconds since the turn before.
    """

    commit: Commit
    source: str
    changes: list[Change]
    config: Config
    turn: Turn | None = None
    move: Move | None = None
    elapsed: int | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def kind(self) -> str:
        if self.turn is None:
            return ASIDE
        if messages.ADOPT in self.turn.trailers:
            return ADOPTION
        return TURN if self.turn.follows_edge else RESUME if self.turn.is_resume else OVERRIDE

    @property
    def state(self) -> str:
        return self.turn.state if self.turn else self.source

    @property
    def is_persons(self) -> bool:
        return self.turn is None or self.turn.is_persons

    @property
    def is_scripts(self) -> bool:
        return self.turn is not None and self.turn.is_scripts

    @property
    def note(self) -> str:
        body = messages.note_of(self.commit.message.lstrip("\r\n"))
        return body if self.turn else f"{self.commit.subject}\n\n{body}".strip()

    @property
    def capped(self) -> str | None:
        """The state whose retry cap sent this turn elsewhere."""
        return self.move.edge.target if self.move and self.move.redirected else None

    @property
    def check(self) -> str | None:
        return self._trailer(messages.CHECK)

    @property
    def exit_status(self) -> int | None:
        return _number(int, (self.check or "").removeprefix("exit="))

    @property
    def agent_variable(self) -> str | None:
        return self._trailer(messages.AGENT)

    @property
    def signed_as(self) -> str | None:
        """What a turn of format 2 or 3 claims. The squash checks the signature."""
        return (self._trailer(messages.APPROVED_BY) or "").partition(" ")[0] or None

    @property
    def model(self) -> str | None:
        return self._trailer(messages.MODEL)

    @property
    def agent_seconds(self) -> float | None:
        return _number(float, self._trailer(messages.SECONDS))

    @property
    def cost(self) -> float | None:
        return _number(float, self._trailer(messages.COST))

    @property
    def tokens(self) -> int | None:
        return _number(int, self._trailer(messages.TOKENS))

    def _trailer(self, key: str) -> str | None:
        return (self.turn.trailers.get(key) or None) if self.turn else None


@dataclass
class Trail:
    """`entries` are oldest first, and begin with a turn. `ended_by` broke the cycle off, or is its squash."""

    entries: list[Entry] = field(default_factory=list)
    outcome: str = UNDER_WAY
    ended_by: Commit | None = None
    cut_off: bool = False

    @property
    def turns(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.turn]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def last(self) -> Entry:
        return self.entries[-1]

    def as_cycle(self) -> Cycle:
        turns = self.turns
        state = turns[-1].config.workflow.states[turns[-1].state]
        return Cycle(state, [e.turn for e in turns if e.turn], [entry.commit for entry in self.entries])


@dataclass(frozen=True)
class Totals:
    """A figure that no turn recorded is None, which is not the same as zero."""

    seconds: int
    agent_seconds: float | None
    cost: float | None
    tokens: int | None

    @classmethod
    def of(cls, entries: list[Entry]) -> Totals:
        return cls(
            sum(entry.elapsed or 0 for entry in entries),
            _total(entry.agent_seconds for entry in entries),
            _total(entry.cost for entry in entries),
            _total(entry.tokens for entry in entries),
        )


def _total(values: Iterable[_Number | None]) -> _Number | None:
    known = [value for value in values if value is not None]
    return round(sum(known[1:], known[0]), 6) if known else None


def _number(kind: type[_Number], text: str | None) -> _Number | None:
    """Anyone can type a trailer, so what is not a plausible figure is none."""
    try:
        value = kind(text or "")
    except ValueError:
        return None
    return value if 0 <= value < ABSURD and math.isfinite(value) else None
