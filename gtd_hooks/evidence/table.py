"""Each test's outcome in four cells: old or new tests, on old or new code. A run only ever adds to it."""

import enum
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.sides import Sides


class Cell(enum.IntEnum):
    BASE = 0  # The old tests on the old code.
    OLD_TESTS = 1  # The old tests on the new code.
    OLD_CODE = 2  # The new tests on the old code.
    NOW = 3  # The new tests on the new code.

    @property
    def has_old_tests(self) -> bool:
        return self in (Cell.BASE, Cell.OLD_TESTS)


class Seen(enum.Enum):
    PASSED = "passed"
    # It ran several times, as with two databases, and one of them skipped it.
    PASSED_IN_PART = "passed in part"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_LOADED = "not loaded"
    # The run would have reported it, if it were there.
    ABSENT = "absent"
    # A run was to include it, and may have ended before it.
    NOT_REACHED = "not reached"
    NOT_RUN = "not run"


PASSES = frozenset({Seen.PASSED, Seen.PASSED_IN_PART})
FAILS = frozenset({Seen.FAILED, Seen.NOT_LOADED})
_CERTAINLY_ABSENT = (Seen.ABSENT, Seen.ABSENT)


@dataclass(frozen=True)
class Experiment:
    """A run of `tests` and the rest of their files, or with None of all tests.

    With `by_name`, the rest may be left out. One that `explores` also counts for tests that we did not know.
    """

    cell: Cell
    tests: frozenset[Test] | None = None
    by_name: bool = False
    explores: bool = False
    is_marked: bool = False


# The user's command as it is, which may stop at its first failure.
OWN_RUN = Experiment(Cell.NOW, explores=True)
WHOLE_BASE = Experiment(Cell.BASE, explores=True)


@dataclass
class Entry:
    experiment: Experiment
    results: Results
    # The tests that it speaks of. None stands for all.
    scope: Collection[Test] | None = None

    def says(self, test: Test) -> Seen:
        results = self.results
        if self.scope is not None and test not in self.scope:
            return Seen.NOT_RUN
        if outcome := results.outcomes.get(test):
            is_in_part = outcome == Outcome.PASSED and test in results.partly_skipped
            return Seen.PASSED_IN_PART if is_in_part else Seen(outcome)
        if results.why_not_loaded(test):
            return Seen.NOT_LOADED
        return Seen.ABSENT if self.is_whole or test.file in self._finished_files else Seen.NOT_REACHED

    @cached_property
    def is_whole(self) -> bool:
        """Whether it ran all that it could load."""
        results = self.results
        may_have_stopped = results.may_have_stopped or (self.experiment is OWN_RUN and results.is_red)
        return results.are_read and not (may_have_stopped or results.may_lack_tests)

    @cached_property
    def _finished_files(self) -> set[str]:
        """For a runner that we cannot make exit with 0. If it stops, it does so at a failure."""
        if self.experiment is OWN_RUN or self.results.may_lack_tests:
            return set()
        return {t.file for t in self.results.outcomes} - {t.file for t in self.results.having(Outcome.FAILED)}


class Row(NamedTuple):
    """What each run in each cell has said of one test. Index it by a `Cell`."""

    base: tuple[Seen, ...]
    old_tests: tuple[Seen, ...]
    old_code: tuple[Seen, ...]
    now: tuple[Seen, ...]

    def answers(self, cell: Cell) -> tuple[Seen, ...]:
        return tuple(seen for seen in self[cell] if seen != Seen.NOT_REACHED)

    def outcome(self, cell: Cell) -> Seen:
        return next(iter(self.answers(cell) or self[cell]), Seen.NOT_RUN)


@dataclass
class Table:
    """`remembered` are the base's results from an earlier day, when the machine may have been otherwise.

    A remembered pass counts as one run. Any other remembered outcome must be seen again.
    """

    sides: Sides
    remembered: Results | None = None
    entries: list[Entry] = field(default_factory=list)
    # Each test whose name has changed from one run to the next, with that other name.
    aliases: dict[Test, Test] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Both keep the order in which the runner reported them.
        self.old_tests = dict.fromkeys(self.remembered.outcomes if self.remembered else ())
        self.new_tests: dict[Test, None] = {}
        self.inline = set(self.remembered.inline if self.remembered else ())
        self._rows: dict[Test, Row] | None = None

    def add(self, experiment: Experiment, results: Results) -> None:
        known = self.old_tests if experiment.cell.has_old_tests else self.new_tests
        found = dict.fromkeys(t for t in results.outcomes if t not in known) if experiment.explores else {}
        known |= found
        self.inline |= results.inline
        scope = None if experiment.tests is None else experiment.tests.union(found)
        self.entries.append(Entry(experiment, results, scope))
        self._rows = None

    @property
    def rows(self) -> dict[Test, Row]:
        if self._rows is None:
            self._rows = {test: self._row(test) for test in self.new_tests | self.old_tests}
        return self._rows

    def entries_in(self, cell: Cell) -> list[Entry]:
        return [entry for entry in self.entries if entry.experiment.cell == cell]

    def holes_in_the_old_tests(self) -> set[str]:
        """The files that may have had tests which no run has named. "" stands for all files."""
        if self.remembered or not self.sides.had_tests:
            return set()
        cells = (Cell.BASE, Cell.OLD_TESTS if self.sides.changes_old_tests else Cell.NOW)
        holes = [
            self._holes_in(e.results) for cell in cells for e in self.entries_in(cell) if e.scope is None
        ]
        return holes[0] if all(holes) else set()

    def _holes_in(self, results: Results) -> set[str]:
        old_files = {test.file for test in self.new_tests if test.file not in self.sides.added}
        unreached = old_files - {test.file for test in results.outcomes} if results.may_have_stopped else ()
        holes = {*results.unloaded, *results.broke_off, *unreached}
        return holes if results.are_read and (results.any_ran or not holes) else {""}

    def miscounts(self) -> list[str]:
        """The check's own run may have stopped at a failure. If we have run it again, that run counts."""
        is_redone = any(entry.experiment.explores for entry in self.entries_in(Cell.NOW)[1:])
        entries = self.entries[1:] if is_redone and self.entries[0].results.is_red else self.entries
        return [miscount for entry in entries for miscount in entry.results.miscounts]

    @property
    def fullest_results(self) -> Results:
        """Those of the check's own run, unless a run of ours has gone on past its failures."""
        return [entry for entry in self.entries_in(Cell.NOW) if entry.scope is None][-1].results

    def has_met_the_new_tests(self) -> bool:
        last = [entry for entry in self.entries_in(Cell.NOW) if entry.experiment.explores][-1]
        has_ended = last.is_whole or (last.experiment is OWN_RUN and not last.results.broke_off)
        return has_ended and not last.results.unloaded

    def having(self, cell: Cell, outcomes: Collection[Seen]) -> list[Test]:
        return [test for test, row in self.rows.items() if row.outcome(cell) in outcomes]

    def newly_passing(self) -> list[Test]:
        return [test for test in self.having(Cell.NOW, PASSES) if not self.has_passed_at_the_base(test)]

    def stays_with_the_code(self, test: Test) -> bool:
        """Such as a doctest. It cannot be put with another version of its file."""
        return test in self.inline and not self.sides.can_take_apart(test)

    def may_have_changed(self, test: Test) -> bool:
        return not self.stays_with_the_code(test) and self.sides.reaches(test)

    def is_in_a_changed_file(self, test: Test) -> bool:
        """A unit test of Rust's is known only by its crate."""
        return self.may_have_changed(test) and (test.file in self.sides.tests or test in self.inline)

    def has_passed_at_the_base(self, test: Test) -> bool:
        was_remembered = self.remembered is not None and self.remembered.passes(test)
        return was_remembered or not PASSES.isdisjoint(self.rows[test].base)

    def is_remembered_as_skipped(self, test: Test) -> bool:
        return self.remembered is not None and self.remembered.outcomes.get(test) == Outcome.SKIPPED

    def home(self, test: Test, cell: Cell) -> Cell:
        """Where the tests or the code are the same on both sides, a mix needs no run of its own."""
        if cell in (Cell.BASE, Cell.NOW):
            return cell
        if not self.sides.code:
            return Cell.BASE if cell == Cell.OLD_TESTS else Cell.NOW
        if self.may_have_changed(test):
            return cell
        if cell == Cell.OLD_CODE:
            return Cell.BASE
        # A new test beside it may be what makes it fail, or what makes it pass.
        return cell if self.sides.tests and self._has_failed(test) else Cell.NOW

    def _has_failed(self, test: Test) -> bool:
        """In the check's own run, or at the base."""
        at_base = (self.remembered, *(entry.results for entry in self.entries_in(Cell.BASE)))
        return self.entries[0].says(test) in FAILS or any(run and run.fails(test) for run in at_base)

    def why_not_loaded(self, test: Test, cell: Cell) -> str:
        whys = (entry.results.why_not_loaded(test) for entry in self.entries_in(self.home(test, cell)))
        return next(filter(None, whys), "")

    def _row(self, test: Test) -> Row:
        said: list[tuple[Seen, ...]] = [(), (), (), ()]
        for entry in self.entries:
            if (seen := entry.says(test)) != Seen.NOT_RUN:
                said[entry.experiment.cell] += (seen,)
        if test.file in self.sides.added:
            said[Cell.BASE] = said[Cell.OLD_TESTS] = _CERTAINLY_ABSENT
        elif test.file in self.sides.removed:
            said[Cell.NOW] = said[Cell.OLD_CODE] = _CERTAINLY_ABSENT
        said[Cell.BASE] = (*self._from_memory(test, said), *said[Cell.BASE])
        return Row(*(said[self.home(test, cell)] for cell in Cell))

    def _from_memory(self, test: Test, said: list[tuple[Seen, ...]]) -> tuple[Seen, ...]:
        """Nothing if a run of today's disagrees."""
        if self.remembered is None or test not in self.remembered.outcomes:
            return ()
        then = Entry(WHOLE_BASE, self.remembered).says(test)
        mixes = said[Cell.OLD_CODE], said[self.home(test, Cell.OLD_TESTS)]
        is_still_skipped = then == Seen.SKIPPED and all(Seen.SKIPPED in seen for seen in mixes)
        is_believed = (then in PASSES or is_still_skipped) and {then, Seen.NOT_REACHED} >= {*said[Cell.BASE]}
        return (then,) if is_believed else ()
