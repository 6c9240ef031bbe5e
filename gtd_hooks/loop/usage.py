"""Reading cost and tokens from an agent's output, in whichever of the known shapes it has them."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gtd_hooks.history.trail import ABSURD

_TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@dataclass(frozen=True)
class Usage:
    """None is unknown. `failed` is set where the agent reports an error, whatever its exit status."""

    cost: float | None = None
    tokens: float | None = None
    failed: bool = False


def read_usage(output: str) -> Usage:
    costs, tokens, failed = [], [], False
    for report in _objects(output):
        kind = report.get("type")
        costs.append(report.get("total_cost_usd"))
        if kind in (None, "result", "turn.completed"):
            tokens += [_dig(report, "usage", name) for name in _TOKEN_COUNTS]
        models = _dig(report, "stats", "models")
        tokens += (
            [_dig(model, "tokens", "total") for model in models.values()] if isinstance(models, dict) else []
        )
        failed = (
            failed or kind == "turn.failed" or (kind in (None, "result") and report.get("is_error") is True)
        )
    return Usage(total(costs), total(tokens), failed)


def total(values: Iterable[object]) -> float | None:
    """The sum of those values that are amounts, or None if none is."""
    amounts = [value for value in values if isinstance(value, int | float) and 0 <= value < ABSURD]
    return sum(amounts) if amounts else None


def _objects(output: str) -> Iterator[dict[str, Any]]:
    """Each JSON object that starts a line. Other output may lie between them."""
    decoder = json.JSONDecoder()
    # Each is read from its own piece, since an error would count the lines of all that came before.
    for piece in re.split(r'\n(?=\{\s*")', output):
        if re.match(r'\{\s*"', piece):
            with contextlib.suppress(ValueError, RecursionError):
                yield decoder.raw_decode(piece)[0]


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
