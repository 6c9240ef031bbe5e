"""Times, costs and outcomes, worded the same everywhere."""

from datetime import UTC, datetime
from itertools import pairwise

from gtd_hooks.history.trail import ABANDONED, BROKEN_OFF, FINISHED, SQUASHED, Entry, Totals, Trail
from gtd_hooks.support.terminal import count

_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
# A commit may claim any date, and Python's end with the year 9999.
_LATEST = 253370764800


def duration(seconds: float) -> str:
    """The two largest units, as in `1h 5m`."""
    whole = round(seconds)
    for (unit, size), (smaller, part) in pairwise(_UNITS):
        if whole >= size:
            rest = whole % size // part
            return f"{whole // size}{unit}" + (f" {rest}{smaller}" if rest else "")
    return f"{whole}s"


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(min(seconds, _LATEST), UTC)


def local_time(seconds: int) -> str:
    return moment(seconds).astimezone().strftime("%Y-%m-%d %H:%M")


def outcome(trail: Trail) -> str:
    state, by = trail.last.state, trail.ended_by
    if trail.outcome == SQUASHED:
        return f"squashed into {by.oid[:7]}" if by else "squashed"
    if trail.outcome == BROKEN_OFF and by:
        return f'broken off at "{state}" by {by.oid[:7]}'
    if trail.outcome == ABANDONED:
        return f'abandoned at "{state}"'
    return "finished" if trail.outcome == FINISHED else f'under way, at "{state}"'


def totals(trail: Trail) -> list[str]:
    total = Totals.of(trail.entries)
    return [count(len(trail.turns), "turn"), duration(total.seconds), *spending(total.cost, total.tokens)]


def spending(cost: float | None, tokens: int | None) -> list[str]:
    return [*([] if cost is None else [dollars(cost)]), *([] if tokens is None else [f"{tokens:,} tokens"])]


def route(entry: Entry) -> str:
    if entry.turn is None:
        return f"aside at {entry.source}"
    if entry.turn.is_resume:
        return f"resumed at {entry.state}"
    source = "?" if entry.commit.cut_off else entry.source
    return f"{source} → {entry.state}" + ("" if entry.turn.follows_edge else f" ({entry.kind})")


def facts(entry: Entry) -> list[str]:
    """What a turn took, and why it went where it did."""
    found = [
        entry.elapsed is not None and f"after {duration(entry.elapsed)}",
        entry.check,
        entry.agent_variable and f"taken in an agent's process ({entry.agent_variable})",
        entry.signed_as and f"signed as {entry.signed_as}",
        entry.capped and f"{entry.capped} is at its retry cap",
        entry.model,
        entry.agent_seconds is not None and f"ran {duration(entry.agent_seconds)}",
        *spending(entry.cost, entry.tokens),
    ]
    return [fact for fact in found if fact]
