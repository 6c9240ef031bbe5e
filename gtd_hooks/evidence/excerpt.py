"""Cutting a test run's output down to a report, such that the failures stay wherever they are."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO

from gtd_hooks.support.logs import without_colours

_MOST_IN_A_LINE = 1000
_LINES_AT_THE_ENDS = 40
_LINES_BEFORE, _LINES_AFTER = 8, 40
# Beyond this many signs of each kind, the budget is long used up.
_MOST_SIGNS = 400

# How TAP, pytest, unittest, jest, vitest, mocha, go, cargo, Maven and Gradle mark a test that failed.
FAILED_TEST = re.compile(
    r"^\s*(not ok\b(?!.*# TODO)|FAIL(ED)?\b|--- FAIL|[●✕×✗✖] |E {3}|_{3,} .+ _{3,}$|panic: "
    r"|---- .+ stdout ----|ERROR: \S+ \(|thread .* panicked|Traceback \(most|\w*AssertionError\b"
    r"|\d+\) \S)|\.\.\. (FAILED|FAIL|ERROR)$|<<< (FAILURE|ERROR)| FAILED( +\[ *\d+%\])?$"
)
_PASSED_TEST = re.compile(r"^\s*(ok\b|#|[✓✔√] |(--- )?PASS|=== RUN)|\.\.\. ok$| PASSED\b")
_TROUBLE = re.compile(r"(?i)\b(fail|assert|expected|fatal)|(error|exception)\b")


def lines_in(output: IO[bytes]) -> Iterator[str]:
    while line := output.readline(1 << 16):
        yield without_colours(line.decode(errors="replace")).replace("\0", "").replace("\r", " ").rstrip()


def excerpt(lines: Iterable[str], budget: int) -> list[str]:
    """About `budget` characters, counting an indent for each line."""
    kept: dict[int, tuple[float, str]] = {}
    recent: deque[tuple[int, str]] = deque(maxlen=_LINES_AT_THE_ENDS)
    signs = {0: 0, 12: 0}
    # The latest sign of each kind: its line, and how little it is worth.
    latest: dict[int, tuple[int, float]] = {}
    size = total = 0

    def keep(number: int, line: str, rank: float) -> None:
        if rank < kept.get(number, (rank + 1, ""))[0]:
            kept[number] = rank, line

    for number, line in enumerate(lines):
        size, total = size + len(line) + 5, number + 1
        if size <= budget:
            keep(number, line, 10 + number * 3)
        start = line[:_MOST_IN_A_LINE]
        kind = 0 if FAILED_TEST.search(start) else 12 if _is_trouble(start) else None
        if kind is not None and signs[kind] < _MOST_SIGNS:
            # Of many failures, the first get their details and the later ones only their names.
            signs[kind] += 1
            worth = kind + signs[kind]
            latest[kind] = number, worth
            keep(number, line, kind + signs[kind] / 8)
            for earlier, text in list(recent)[-_LINES_BEFORE:]:
                keep(earlier, text, worth + (number - earlier) * 3)
        for at, worth_there in latest.values():
            if number - at <= _LINES_AFTER:
                keep(number, line, worth_there + number - at)
        recent.append((number, line))
    for number, line in recent:
        keep(number, line, (total - number) * 1.5)
    if size <= budget:
        return [kept[number][1] for number in range(total)]
    return list(_with_gaps_marked(_best(kept, budget), total))


def _is_trouble(line: str) -> bool:
    return bool(_TROUBLE.search(line)) and not _PASSED_TEST.search(line)


def _best(kept: dict[int, tuple[float, str]], budget: int) -> dict[int, str]:
    chosen: dict[int, str] = {}
    for number, (_, line) in sorted(kept.items(), key=lambda item: item[1][0]):
        if len(line) > _MOST_IN_A_LINE:
            line = f"{line[: _MOST_IN_A_LINE // 2]} [...] {line[-_MOST_IN_A_LINE // 2 :]}"
        # A line with no neighbour brings the mark of a gap with it.
        budget -= len(line) + 5 + (0 if number - 1 in chosen or number + 1 in chosen else 35)
        if budget < 0:
            break
        chosen[number] = line
    return chosen


def _with_gaps_marked(chosen: dict[int, str], total: int) -> Iterator[str]:
    expected = 0
    for number in [*sorted(chosen), total]:
        if number > expected:
            yield f"[... {number - expected:,} lines clipped ...]"
        if number < total:
            yield chosen[number]
        expected = number + 1
