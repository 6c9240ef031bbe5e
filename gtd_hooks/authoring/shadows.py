"""Finding patterns that can never fire, because an earlier one always does."""

import itertools
import math
import re

from gtd_hooks.machine.globs import Glob
from gtd_hooks.machine.patterns import Pattern

# Stand-ins that no literal text matches, so only a wildcard as wide as the one replaced can.
_DEEP = "\1/" * 40
_SAMPLES = {"*": ("", "\1"), "**": ("", "\1", _DEEP + "\1"), "**/": ("", "\1/", _DEEP)}
_MOST_SAMPLES = 81


def shadowed_by(pattern: Pattern, earlier: list[Pattern]) -> Pattern | None:
    """An earlier pattern that takes what `pattern` matches, if between them the earlier ones take it all."""
    if pattern.is_clean:
        return next((other for other in earlier if other.is_clean), None)
    wider = [other for other in earlier if not other.is_clean and _covers(other, pattern)]
    statuses = "AMD" if pattern.status == "*" else pattern.status
    takers = [next((other for other in wider if other.status in ("*", status)), None) for status in statuses]
    return takers[0] if all(takers) else None


def _covers(wide: Pattern, narrow: Pattern) -> bool:
    if narrow.inverted:
        return _contains(narrow.glob, wide.glob) if wide.inverted else wide.glob.text in ("**", "**/*")
    if not wide.inverted:
        return _contains(wide.glob, narrow.glob)
    if narrow.glob.is_literal:
        return wide.names(narrow.glob.text)
    one, other = (pattern.glob.text.partition("*")[0] for pattern in (wide, narrow))
    return not (one.startswith(other) or other.startswith(one))


def _contains(wide: Glob, narrow: Glob) -> bool:
    choices = [_SAMPLES.get(token, (token,)) for token in re.findall(r"\*\*/|\*\*|\*|[^*]+", narrow.text)]
    if math.prod(map(len, choices)) > _MOST_SAMPLES:
        return wide.text in (narrow.text, "**")
    return all(wide.matches("".join(sample)) for sample in itertools.product(*choices))
