"""Learning which changed statements the tests run, from a marker that each one leaves when it is reached."""

import os
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Protocol

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.evidence.lines.measured import Lines, Place
from gtd_hooks.evidence.lines.statements import ChangedCode, ChangedStatement
from gtd_hooks.evidence.results import Results, Test, named

# Comments and declarations may lie between two statements of one range.
_WIDEST_GAP = 6


class RunEdited(Protocol):
    """Runs at least `tests`, on the new code with `edits` in the place of some files."""

    def __call__(
        self, what: str, edits: Mapping[str, bytes], tests: Collection[Test], seconds: float = 0
    ) -> Results: ...


class Markers:
    """What the marked runs have shown. If `disagreement` says why one was thrown away, that is nothing."""

    def __init__(self, code: ChangedCode, directory: str, run: RunEdited) -> None:
        self._left, self._directory, self._run = dict(enumerate(code.statements)), directory, run
        # For each statement that ran, by its index: the tests of the run in which it first did.
        self.reached: dict[int, list[Test]] = {}
        # All that have run on the marked code.
        self.tests: set[Test] = set()
        self.disagreement = ""
        remove(directory)
        os.mkdir(directory)

    @property
    def are_left(self) -> bool:
        return bool(self._left) and not self.disagreement

    def run(self, tests: list[Test]) -> Results | None:
        """`tests` pass on the real code. None if they do not pass on the marked code."""
        edits = with_markers(self._left, self._directory)
        results = self._run("seeing which changed lines the tests run", edits, tests)
        self.disagreement = _disagreement(results, tests)
        if self.disagreement:
            return None
        self.reached |= {index: tests for index in self._left if os.path.exists(f"{self._directory}/{index}")}
        self._left = {index: one for index, one in self._left.items() if index not in self.reached}
        self.tests |= results.outcomes.keys()
        return results


def measure_lines(
    code: ChangedCode, markers: Markers, changed_tests: Collection[Test], *, is_red: bool
) -> Lines:
    lines = Lines(len(code.statements), unmeasured=code.unmeasured, thrown_away=markers.disagreement)
    if markers.disagreement:
        return lines
    unreached = _ranges(code, set(markers.reached))
    # A failing test may have stopped short of a line.
    lines.unrun, lines.perhaps_unrun = ([], unreached) if is_red else (unreached, [])
    is_all_run = not unreached if code.statements else not code.has_other_changes
    lines.is_held_by_old_tests = (
        code.is_all_measured and is_all_run and markers.tests.isdisjoint(changed_tests)
    )
    return lines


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
