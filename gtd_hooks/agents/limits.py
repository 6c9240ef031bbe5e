"""What stops a run before its end: a limit on what it spends, or going round in a circle."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gtd_hooks.agents.settings import Settings, limit
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import touched_by
from gtd_hooks.git.index import tree_with
from gtd_hooks.machine.workflow import State
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, shell_quote

_FIRST_PAUSE, _LONGEST_PAUSE = 10, 600


class LimitReached(GtdError):
    exit_code = 3

    def __init__(self, limit: str, details: str = "", again: str = "run the loop again") -> None:
        lines = [f"limit reached: {limit}", details, f"Nothing is lost. To go on, {again}."]
        super().__init__(*filter(None, lines))


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._waited = 0.0
        self.calls = 0
        self.cost: float | None = None

    def require_call(self) -> None:
        settings = self._settings
        if self.calls >= settings.max_turns:
            raise LimitReached(f"{count(settings.max_turns, 'agent call')} (--max-turns)")
        # Sums of cents are not exact in binary.
        if settings.max_cost is not None and round(self.cost or 0, 9) >= settings.max_cost:
            raise LimitReached(f"${self.cost:.2f} spent of ${settings.max_cost:.2f} (--max-cost)")

    @property
    def dollars_left(self) -> float | None:
        return self._settings.max_cost and self._settings.max_cost - (self.cost or 0)

    def next_pause(self) -> float | None:
        """Seconds to wait for a rate limit or an outage to pass. None once --wait-minutes are used up."""
        allowed = (self._settings.wait_minutes or 0) * 60
        left = allowed - self._waited
        if self._settings.max_minutes:
            left = min(left, self._settings.max_minutes * 60 - self._elapsed())
        if left <= 0:
            return None
        # As long again as all the waits so far.
        pause = min(max(self._waited, min(_FIRST_PAUSE, allowed / 16)), _LONGEST_PAUSE, left)
        self._waited += pause
        return pause

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A person's time is not the run's."""
        elapsed = self._elapsed()
        yield
        self._started = time.monotonic() - elapsed

    def end_outage(self) -> None:
        self._waited = 0

    def next_timeout(self, state_timeout: float | None) -> tuple[float | None, str]:
        """The seconds that the next script or agent may take, and the limit that says so."""
        settings = self._settings
        limits: list[tuple[float, str]] = []
        if minutes := settings.max_minutes:
            limits.append((minutes * 60 - self._elapsed(), f"{minutes:g} minutes in all (--max-minutes)"))
        if minutes := settings.turn_minutes:
            limits.append((minutes * 60, f"{minutes:g} minutes for a turn (--turn-minutes)"))
        if state_timeout := limit(state_timeout):
            limits.append((state_timeout, f"the state's timeout of {state_timeout:g} seconds"))
        if limits and min(limits)[0] <= 0:
            raise LimitReached(min(limits)[1])
        return min(limits) if limits else (None, "")

    def summary(self) -> str:
        settings = self._settings
        parts = [f"calls {self.calls}/{settings.max_turns}", f"time {clock(self._elapsed())}"]
        if settings.max_minutes:
            parts[-1] += f"/{clock(settings.max_minutes * 60)}"
        if settings.max_cost:
            parts.append(f"cost ${self.cost or 0:.2f}/${settings.max_cost:.2f}")
        elif self.cost is not None:
            parts.append(f"cost ${self.cost:.2f}")
        return " · ".join(parts)

    def _elapsed(self) -> float:
        return time.monotonic() - self._started


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


class NoProgress(GtdError):
    def __init__(self, state: State, why: str) -> None:
        super().__init__(
            f"no progress at '{state.name}': {why}\n"
            f'To try again with a hint: {hints.gtd("aside")} --allow-empty --only -m "Your hint"\n'
            f"To take the turn yourself, edit and run: {hints.gtd('step')} {shell_quote(state.actor)}"
        )


@dataclass
class StallDetector:
    """Remembers where one run has been, in sets that can be stored. Only trees count, never words."""

    seen: set[object] = field(default_factory=set)
    verdict_files: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)

    def visit(self, position: Position) -> None:
        """Raises NoProgress if the run has been here before, with the same files."""
        repo, state = position.repo, position.state
        if position.commit is None:
            return
        commit = repo.objects.commit(position.commit)
        # A green recheck changes nothing, and another check may be due after it.
        places: set[object] = {(state.name, commit.tree)} if state.kind != "message" else set()
        changed = set(touched_by(repo, commit))
        last = position.cycle.last_turn
        if last and last.is_scripts and last.commit.oid == commit.oid:
            self.verdict_files |= changed
        elif self.seen:
            self.others |= changed
        # A check's report may differ each time while the agent only flips between two tries.
        # That is no circle while a retry cap is being used up, since the cap will end it.
        reports = self.verdict_files - self.others
        if state.kind == "prompt" and reports and self.others:
            caps = tuple(
                position.cycle.tally.entries(s) for s in position.workflow.states.values() if s.retry
            )
            places.add((state.name, tree_with(repo, commit.tree, dict.fromkeys(reports)), caps))
        if not self.seen.isdisjoint(places):
            raise NoProgress(
                state, "the loop has been here before with the same files, so it is going in a circle"
            )
        self.seen |= places
