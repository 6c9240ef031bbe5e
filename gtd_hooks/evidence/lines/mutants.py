"""Finding statements that run, but that the tests would not miss: each is deleted or negated in its turn."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.lines.measuring import RunEdited
from gtd_hooks.evidence.lines.statements import ChangedStatement
from gtd_hooks.evidence.results import Test

MOST_MUTANTS = 20
# Broken code may never end. All mutants together get the second pair of limits.
_LEAST_SECONDS, _TIMES_THE_SUITE = 10, 3
_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL = 120, 20
# Without the first kind a function returns much the same. No test is expected to miss the second.
_NOT_WORTH_A_RUN = re.compile(
    r"return( (None|False))?$|super\b|__\w+__ *=|([\w.]*\.)?_?(log|logger|logging|console|slog|LOG|LOGGER)\."
    r"|(debug|trace|info|warn|debug_assert\w*)!"
)


class _Mutant(NamedTuple):
    statement: ChangedStatement
    start: int
    end: int
    text: str
    # The tests that are known to reach it.
    tests: list[Test]


@dataclass
class Mutated:
    unheld: list[Place] = field(default_factory=list)
    tried: int = 0
    possible: int = 0


def run_mutants(
    run: RunEdited,
    statements: list[ChangedStatement],
    reached: dict[int, list[Test]],
    passing: list[Test],
    suite: float,
) -> Mutated:
    """`suite` is the time that all tests take, in seconds."""
    by_line: dict[Place, _Mutant] = {}
    for index, tests in sorted(reached.items()):
        for mutant in _mutants_of(statements[index], tests):
            by_line.setdefault(mutant.statement.place, mutant)
    mutants, found = list(by_line.values()), Mutated(possible=len(by_line))
    number = min(len(mutants), MOST_MUTANTS)
    deadline = time.monotonic() + max(_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL * suite)
    with contextlib.suppress(Incomplete):
        for mutant in (mutants[step * len(mutants) // number] for step in range(number)):
            if time.monotonic() > deadline:
                break
            found.unheld += [mutant.statement.place] if _survives(run, mutant, passing, suite) else []
            found.tried += 1
    return found


def _mutants_of(statement: ChangedStatement, tests: list[Test]) -> Iterator[_Mutant]:
    node, language = statement.node, statement.source.language
    if condition := language.condition_of(node):
        negated = language.negation.format(text_of(condition))
        yield _Mutant(statement, condition.start_byte, condition.end_byte, f" {negated}", tests)
    elif node.type in language.DELETABLE and not _NOT_WORTH_A_RUN.match(text_of(node)):
        yield _Mutant(statement, node.start_byte, node.end_byte, language.empty_statement, tests)


def _survives(run: RunEdited, mutant: _Mutant, passing: list[Test], suite: float) -> bool:
    source, place = mutant.statement.source, mutant.statement.place
    text = mutant.text.encode(errors="surrogateescape")
    content = source.content[: mutant.start] + text + source.content[mutant.end :]
    seconds = max(_LEAST_SECONDS, _TIMES_THE_SUITE * suite)
    for tests in (mutant.tests, passing):
        results = run(f"running the tests without {place}", {source.path: content}, tests, seconds)
        if not all(map(results.passes, tests)):
            return False
        if all(map(results.passes, passing)):
            break
    return True
