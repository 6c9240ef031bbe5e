"""Running the tests on the base, on the change, and on mixes of the two."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from gtd_hooks.evidence.aliases import restore_names
from gtd_hooks.evidence.copy.copy import Version
from gtd_hooks.evidence.lab import Incomplete, Lab
from gtd_hooks.evidence.memory import recall, remember
from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import Selection
from gtd_hooks.evidence.sides import Sides, sides_of
from gtd_hooks.evidence.suite import Run
from gtd_hooks.evidence.table import OWN_RUN, WHOLE_BASE, Cell, Experiment, Table
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.support.terminal import count

# A test may never end on the old code. That may be the very bug that the change mends.
_LEAST_SECONDS, _LEAST_SECONDS_AT_THE_BASE, _TIMES_THE_SUITE = 60, 600, 5
_RUNNING = {
    Cell.BASE: "running {} at the base",
    Cell.OLD_TESTS: "running the old version of {} on the new code",
    Cell.OLD_CODE: "running {} on the old code",
    Cell.NOW: "running {} on the new code",
}


class Trial:
    """`run` is the check's own, on the lab's commit. `base` is a commit or a tree."""

    def __init__(self, lab: Lab, run: Run, base: str) -> None:
        self.lab, self.own_run, self.now, self.base = lab, run, run.results, base
        self.repo, self.suite, self.head = lab.repo, lab.suite, lab.head
        # Further runs that were made before there was a table to hold them.
        self._early: list[tuple[Experiment, Results]] = []

    @cached_property
    def changed(self) -> list[str]:
        return self.suite.code_among(changed_paths(self.repo, self.base, self.head))

    @property
    def at_base(self) -> Results:
        return self._base_run.results

    @cached_property
    def sides(self) -> Sides:
        # The last command that we need runs the tests. A build's or a linter's files are code.
        command = list(self.suite.commands.values())[self._needed - 1]
        reported = self.now.test_files | self.at_base.test_files
        sources = {test.file for test in self.now.inline}
        return sides_of(self.repo, (self.base, self.head), self.suite, command, reported, sources)

    @property
    def old_failures(self) -> list[Test]:
        return self.failing_at_the_base(self.now.having(Outcome.FAILED))

    def failing_at_the_base(self, tests: list[Test]) -> list[Test]:
        """As a run of today's shows. A database may be down, which a remembered base cannot know."""
        if not tests:
            return []
        if not self._remembered:
            failing = set(self.at_base.failing)
            return [test for test in tests if test in failing]
        runs = [(run.tests or (), results) for run, results in self._early if run.cell == Cell.BASE]
        if due := frozenset(tests).intersection(self.at_base.outcomes).difference(*(run[0] for run in runs)):
            what = _RUNNING[Cell.BASE].format(count(len(due), "failing test"))
            runs.append((due, self.run(what, self.version(Cell.BASE), due)))
            self._early.append((Experiment(Cell.BASE, due), runs[-1][1]))
        return [test for test in tests if any(test in asked and found.fails(test) for asked, found in runs)]

    def past_the_failures(self) -> Run:
        """All commands but the linter once more, with each runner made to go on."""
        names, what = (
            self.lab.first_commands(len(self.suite.commands)),
            "running the check on past what fails",
        )
        run = self.lab.again(what, Version(self.head), names, Selection(), self._limit_for_all)
        self._early.append((Experiment(Cell.NOW, explores=True), run.results))
        return run

    def table(self, sides: Sides) -> Table:
        """With the runs that come before any plan."""
        table = Table(sides, self._remembered.results if self._remembered else None)
        table.add(OWN_RUN, self.now)
        if not self._remembered:
            table.add(WHOLE_BASE, self.at_base)
        for experiment, results in self._early:
            table.add(experiment, results)
        return table

    def perform(self, experiment: Experiment, table: Table) -> Results:
        cell, tests = experiment.cell, experiment.tests
        what = _RUNNING[cell].format("all tests" if tests is None else count(len(tests), "test"))
        results = self.run(what, self.version(cell), tests, by_name=experiment.by_name)
        own = table.old_tests if cell.has_old_tests else table.new_tests
        wanted = [test for test in own if tests is None or test in tests]
        table.aliases |= restore_names(results, wanted, table.rows)
        return results

    def run_edited(
        self,
        what: str,
        edits: Mapping[str, bytes],
        tests: Collection[Test],
        seconds: float = 0,
        *,
        by_name: bool = False,
    ) -> Results:
        """The new tests, on the new code with other content in some files."""
        version = replace(self.version(Cell.NOW), edits=edits)
        results = self.run(what, version, tests, by_name=by_name, seconds=seconds)
        restore_names(results, tests, self.now.outcomes)
        return results

    def run(
        self,
        what: str,
        version: Version,
        tests: Collection[Test] | None,
        *,
        by_name: bool = False,
        seconds: float = 0,
        without: Collection[str] = (),
    ) -> Results:
        """At least `tests`, or with None all. `without` are lent files to hold back."""
        selection = Selection()
        if tests is not None:
            known = {test.file for results in (self.now, self.at_base) for test in results.outcomes}
            selection = Selection(tests, sorted(known - {test.file for test in tests}), by_name)
        seconds = seconds or max(_LEAST_SECONDS, _TIMES_THE_SUITE * self.seconds)
        names = self.lab.first_commands(self._needed or len(self.suite.commands))
        return self.lab.again(what, version, names, selection, seconds, without).results

    @property
    def seconds(self) -> float:
        """How long the whole suite takes, on the slower side."""
        return max(self.own_run.seconds, self._base_run.seconds)

    def version(self, cell: Cell) -> Version:
        if cell == Cell.NOW:
            return Version(self.head)
        if cell == Cell.BASE:
            is_commit = self.repo.resolve(f"{self.base}^{{commit}}")
            return Version(self.base) if is_commit else Version(self.head, self.base, tuple(self.changed))
        sides = self.sides
        if cell == Cell.OLD_CODE:
            old, mixed = sides.code, {path: mix.with_old_code for path, mix in sides.mixes.items()}
        else:
            old = [path for path in sides.tests if path not in sides.mixes]
            mixed = {path: mix.with_old_tests for path, mix in sides.mixes.items()}
        edits = {path: content for path, content in mixed.items() if content is not None}
        return Version(self.head, self.base, tuple(old), edits)

    @property
    def _needed(self) -> int:
        return max(self.own_run.needed, self._base_run.needed)

    @cached_property
    def _remembered(self) -> Run | None:
        """Results that other runners gave, or that a failure cut short, may lack tests."""
        run = recall(self.repo, self.suite, self.base) if self.changed and not self.suite.in_place else None
        is_whole = run and not run.results.may_have_stopped and {*run.results.runners} == {*self.now.runners}
        return run if is_whole else None

    @cached_property
    def _base_run(self) -> Run:
        """A check that runs in place has none."""
        if self.suite.in_place:
            return Run()
        return (self._remembered or self._run_the_base()) if self.changed else self.own_run

    @property
    def _limit_for_all(self) -> float:
        """The check's own run may have stopped early, or the change may have removed the slowest tests."""
        return max(_LEAST_SECONDS_AT_THE_BASE, _TIMES_THE_SUITE * self.own_run.seconds)

    def _run_the_base(self) -> Run:
        limit = self._limit_for_all
        names = self.lab.first_commands(len(self.suite.commands))
        what = "running the tests at the base, once"
        run = self.lab.again(what, self.version(Cell.BASE), names, Selection(), limit)
        if run.seconds >= limit:
            raise Incomplete(f"the base's tests did not end within {limit:.0f} seconds")
        remember(self.repo, self.suite, self.base, run)
        return run
