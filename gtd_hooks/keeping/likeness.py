"""Telling a version that was edited further from one that was thrown away.

This decides only whether a version is named. It is kept either way.
"""

import difflib
from collections import Counter
from collections.abc import Sequence
from itertools import islice

Lines = Counter[str]

_LEAST_LIKENESS = 0.7
# Comparing is costly. A line that was not compared is like no other.
_MOST_MISSING, _MOST_CANDIDATES, _MOST_IN_A_LINE = 50, 200, 200
_WHAT_FORMATTERS_CHANGE = b" \t'\""


def thrown_away(base: bytes, versions: Sequence[bytes], now: bytes, *, first_is_a_persons: bool) -> list[int]:
    """The places of those `versions` whose own change is neither in `now`, nor in a later one of them.

    `versions` are oldest first, and follow on `base`. A change is there while half of it is, but a person's
    only while all of it is.
    """
    history, found = [_lines(text) for text in (base, *versions)], []
    first_seen = {line: place for place, lines in reversed(list(enumerate(history))) for line in lines}
    heirs = [_lines(now)]
    for place in reversed(range(len(versions))):
        earlier, own = history[place], history[place + 1]
        share = 0 if first_is_a_persons and place == 0 else 0.5
        for heir in heirs:
            # A line that is only back from an earlier version is no edit of this one.
            fresh = [line for line in heir if first_seen.get(line, len(history)) > place + 1]
            if heir != history[0] and _has_change(heir, earlier, own, fresh, share):
                break
        else:
            found.append(place)
            heirs.append(own)
    return found[::-1]


def _has_change(heir: Lines, earlier: Lines, own: Lines, fresh: list[str], share: float) -> bool:
    """Whether `heir` has the change from `earlier` to `own`, but for this `share` of it."""
    added, removed = own - earlier, earlier - own
    if not added:
        is_undone = bool(removed) and not removed - (heir - own)
        return bool(heir) and not is_undone
    missing = added - (heir - earlier)
    reworded = sum(n for line, n in islice(missing.items(), _MOST_MISSING) if _is_reworded(line, fresh))
    return missing.total() - reworded <= share * added.total()


def _is_reworded(line: str, fresh: list[str]) -> bool:
    others = [other[:_MOST_IN_A_LINE] for other in fresh[:_MOST_CANDIDATES]]
    is_continued = any(other.startswith(line) for other in others)
    return is_continued or bool(difflib.get_close_matches(line[:_MOST_IN_A_LINE], others, 1, _LEAST_LIKENESS))


def _lines(text: bytes) -> Lines:
    lines = text.translate(None, _WHAT_FORMATTERS_CHANGE).splitlines()
    return Counter(line.decode(errors="replace") for line in lines if line)
