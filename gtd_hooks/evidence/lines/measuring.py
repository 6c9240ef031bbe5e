"""Adding what we learn of the changed lines to the evidence."""

import contextlib
import os
import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import Evidence, named
from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.lines.statements import ChangedCode, ChangedStatement
from gtd_hooks.evidence.lines.suspects import suspects_in
from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.sides import Sides

# Comments and declarations may lie between two statements of one range.
_WIDEST_GAP = 6
MOST_MUTANTS = 20
# Broken code may never end. All mutants together get the second pair of limits.
_LEAST_SECONDS, _TIMES_THE_SUITE = 10, 3
_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL = 120, 20
# Without the first kind a function returns much the same. No test is expected to miss the second.
_NOT_WORTH_A_RUN = re.compile(
    r"return( (None|False))?$|super\b|__\w+__ *=|([\w.]*\.)?_?(log|logger|logging|console|slog|LOG|LOGGER)\."
    r"|(debug|trace|info|warn|debug_assert\w*)!"
)


def measure_lines(experiments: Experiments, sides: Sides, code: ChangedCode, evidence: Evidence) -> Results:
    """Returns the results of a run of the changed tests on the new code, which can confirm the proofs."""
    now, lines = experiments.now, evidence.lines
    lines.statements, lines.unmeasured = len(code.statements), code.unmeasured
    test_files = {*sides.tests, *(test.file for test in evidence.proves)} - set(sides.code)
    lines.suspect = dict(sorted(suspects_in(experiments, code, test_files).items()))
    is_red = bool(experiments.own_run.failures)
    if code.statements and now.any_ran and not is_red:
        return _measure_by_running(experiments, sides, code, evidence)
    lines.is_held_by_old_tests = code.is_all_measured and not (code.statements or code.has_other_changes)
    lines.unrun = [] if now.any_ran or is_red else _ranges(code, set())
    return Results()


def _measure_by_running(
    experiments: Experiments, sides: Sides, code: ChangedCode, evidence: Evidence
) -> Results:
    now, lines = experiments.now, evidence.lines
    changed = {*sides.affected(now), *evidence.proves}
    passing = now.having(Outcome.PASSED)
    # With no proof, the question is whether the old tests are enough.
    marked = run_marked(
        experiments, code.statements, [t for t in passing if (t in changed) == bool(evidence.proves)]
    )
    lines.thrown_away = marked.disagreement
    if marked.disagreement:
        return Results()
    lines.unrun = _ranges(code, set(marked.reached))
    lines.is_held_by_old_tests = (
        code.is_all_measured and marked.is_first_enough and changed.isdisjoint(marked.first.outcomes)
    )
    if experiments.suite.mutants:
        mutated = run_mutants(experiments, code.statements, marked.reached)
        lines.unheld, lines.mutants = mutated.unheld, (mutated.tried, mutated.possible)
    return marked.first


def _ranges(code: ChangedCode, reached: set[int]) -> list[list[Place]]:
    """The statements that did not run, with neighbours together."""
    ranges: list[list[Place]] = []
    for has_run, group in groupby(enumerate(code.statements), key=lambda item: item[0] in reached):
        last, end = None, 0
        for _, statement in () if has_run else group:
            place = statement.place
            if last is None or place.file != last.file or place.line > end + _WIDEST_GAP:
                ranges.append([])
                end = 0
            ranges[-1] += [] if place == last else [place]
            last, end = place, max(end, statement.node.end_point.row + 1)
    return ranges


# Learning which changed statements the tests run, from a marker that each one leaves when it is reached.


@dataclass
class Marked:
    """What the marked runs have shown. If `disagreement` says why they were thrown away, that is nothing."""

    # For each statement that ran, by its index: the tests of the run in which it first did.
    reached: dict[int, list[Test]] = field(default_factory=dict)
    # The results of the first run alone, and whether that left no marker.
    first: Results = field(default_factory=Results)
    is_first_enough: bool = False
    disagreement: str = ""


def run_marked(experiments: Experiments, statements: list[ChangedStatement], first: list[Test]) -> Marked:
    """The tests `first`, and then the rest if a marker is left."""
    directory, passing = f"{experiments.lab.copy.home}/markers", experiments.now.having(Outcome.PASSED)
    remove(directory)
    os.mkdir(directory)
    marked, done = Marked(), set[Test]()
    for tests in (first, passing):
        tests = [test for test in tests if test not in done]
        left = {index: one for index, one in enumerate(statements) if index not in marked.reached}
        if not (tests and left):
            continue
        version = replace(experiments.new, edits=with_markers(left, directory))
        results = experiments.run("seeing which changed lines the tests run", version, tests)
        if why := _disagreement(results, tests):
            return Marked(disagreement=why)
        marked.reached |= {index: tests for index in left if os.path.exists(f"{directory}/{index}")}
        if first and not done:
            marked.first, marked.is_first_enough = results, len(marked.reached) == len(statements)
        done |= results.outcomes.keys()
    return marked


def with_markers(statements: dict[int, ChangedStatement], directory: str) -> dict[str, bytes]:
    """The new content of each file. A marker makes a file in `directory`, named by its statement's number."""
    contents = {}
    for path, group in groupby(statements.items(), key=lambda item: item[1].source.path):
        own = dict(group)
        source, files = next(iter(own.values())).source, {number: f"{directory}/{number}" for number in own}
        marks = [source.language.mark(one.node, number, files[number]) for number, one in own.items()]
        contents[path] = source.with_insertions([*marks, *source.language.support(source.root, files)])
    return contents


def _disagreement(results: Results, tests: Collection[Test]) -> str:
    if not results.any_ran:
        return (
            "no test ran on the marked code. If a linter runs before the tests, move it to vars.lintCommand"
        )
    failing = [test for test in tests if not results.passes(test)]
    return f"{named(failing)} did not pass on the marked code" if failing else ""


# Finding statements that run, but that the tests would not miss: each is deleted or negated in its turn.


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
    experiments: Experiments, statements: list[ChangedStatement], reached: dict[int, list[Test]]
) -> Mutated:
    by_line: dict[Place, _Mutant] = {}
    for index, tests in sorted(reached.items()):
        for mutant in _mutants_of(statements[index], tests):
            by_line.setdefault(mutant.statement.place, mutant)
    mutants, found = list(by_line.values()), Mutated(possible=len(by_line))
    number = min(len(mutants), MOST_MUTANTS)
    suite = experiments.own_run.seconds
    deadline = time.monotonic() + max(_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL * suite)
    with contextlib.suppress(Incomplete):
        for mutant in (mutants[step * len(mutants) // number] for step in range(number)):
            if time.monotonic() > deadline:
                break
            found.unheld += [mutant.statement.place] if _survives(experiments, mutant) else []
            found.tried += 1
    return found


def _mutants_of(statement: ChangedStatement, tests: list[Test]) -> Iterator[_Mutant]:
    node, language = statement.node, statement.source.language
    if condition := language.condition_of(node):
        negated = language.negation.format(text_of(condition))
        yield _Mutant(statement, condition.start_byte, condition.end_byte, f" {negated}", tests)
    elif node.type in language.DELETABLE and not _NOT_WORTH_A_RUN.match(text_of(node)):
        yield _Mutant(statement, node.start_byte, node.end_byte, language.empty_statement, tests)


def _survives(experiments: Experiments, mutant: _Mutant) -> bool:
    source, place = mutant.statement.source, mutant.statement.place
    text = mutant.text.encode(errors="surrogateescape")
    content = source.content[: mutant.start] + text + source.content[mutant.end :]
    version = replace(experiments.new, edits={source.path: content})
    seconds = max(_LEAST_SECONDS, _TIMES_THE_SUITE * experiments.own_run.seconds)
    passing = experiments.now.having(Outcome.PASSED)
    for tests in (mutant.tests, passing):
        results = experiments.run(f"running the tests without {place}", version, tests, seconds=seconds)
        if not all(map(results.passes, tests)):
            return False
        if all(map(results.passes, passing)):
            break
    return True
