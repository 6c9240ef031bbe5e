"""Running the tests on the base, on the commit, and on mixes of the two."""

from collections.abc import Collection
from functools import cached_property

from gtd_hooks.evidence.aliases import restore_names
from gtd_hooks.evidence.copy.copy import Version
from gtd_hooks.evidence.lab import Incomplete, Lab
from gtd_hooks.evidence.memory import recall, remember
from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import Selection
from gtd_hooks.evidence.suite import Run
from gtd_hooks.git.changes import changed_paths

# A test may never end on the old code. That may be the very bug that the change mends.
_LEAST_SECONDS, _LEAST_SECONDS_AT_THE_BASE, _TIMES_THE_SUITE = 60, 600, 5


class Experiments:
    """`run` is the check's own, on the lab's commit. `base` is a commit or a tree."""

    def __init__(self, lab: Lab, run: Run, base: str) -> None:
        self.lab, self.own_run, self.now, self.base = lab, run, run.results, base
        self.repo, self.suite, self.head = lab.repo, lab.suite, lab.head
        self.is_base_remembered = False
        # Each test whose name has changed from one run to the next, with that other name.
        self.aliases: dict[Test, Test] = {}
        self._known_files = {test.file for test in self.now.outcomes}
        self._seconds = run.seconds

    @property
    def needed(self) -> int:
        """As `Run.needed`, for either version."""
        return max(self.own_run.needed, self._base_run.needed)

    @cached_property
    def changed(self) -> list[str]:
        return self.suite.code_among(changed_paths(self.repo, self.base, self.head))

    @property
    def at_base(self) -> Results:
        return self._base_run.results

    def forget_the_base(self) -> None:
        self._base_run, self.is_base_remembered = self._note(self._run_the_base()), False

    @cached_property
    def _base_run(self) -> Run:
        """A check that runs in place has none."""
        return Run() if self.suite.in_place else self._note(self._recall() or self._run_the_base())

    @property
    def old(self) -> Version:
        is_commit = self.repo.resolve(f"{self.base}^{{commit}}")
        return Version(self.base) if is_commit else self.with_old(self.changed)

    @property
    def new(self) -> Version:
        return Version(self.head)

    def with_old(self, paths: Collection[str]) -> Version:
        return Version(self.head, self.base, tuple(paths))

    def run(
        self,
        what: str,
        version: Version,
        tests: Collection[Test],
        *,
        by_name: bool = False,
        seconds: float = 0,
    ) -> Results:
        """At least `tests`, which are all the base's or all the commit's. Each keeps its name."""
        names, selection = self.lab.first_commands(self.needed), self.selecting(tests, by_name=by_name)
        results = self.lab.again(what, version, names, selection, seconds or self.seconds).results
        self.aliases |= restore_names(results, tests, [self.at_base, self.now])
        return results

    def selecting(self, tests: Collection[Test], *, by_name: bool = False) -> Selection:
        return Selection(tests, sorted(self._known_files - {test.file for test in tests}), by_name)

    @property
    def seconds(self) -> float:
        """How long a further run may take."""
        return max(_LEAST_SECONDS, _TIMES_THE_SUITE * self._seconds)

    def _recall(self) -> Run | None:
        if not self.changed:
            return self.own_run
        run = recall(self.repo, self.suite, self.base)
        # A test may have failed only because a database was down.
        self.is_base_remembered = run is not None and not run.results.having(Outcome.FAILED)
        return run if self.is_base_remembered else None

    def _run_the_base(self) -> Run:
        # The change may have removed the slowest tests, so the new code's time says little here.
        limit = max(_LEAST_SECONDS_AT_THE_BASE, self.seconds)
        names = self.lab.first_commands(len(self.suite.commands))
        run = self.lab.again("running the tests at the base, once", self.old, names, Selection(), limit)
        if run.seconds >= limit:
            raise Incomplete(f"the base's tests did not end within {limit:.0f} seconds")
        remember(self.repo, self.suite, self.base, run)
        return run

    def _note(self, base: Run) -> Run:
        self._seconds = max(self._seconds, base.seconds)
        self._known_files |= {test.file for test in base.results.outcomes}
        return base
