"""Running the tests on a mix of two versions of the project."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from gtd_hooks.checks.builtin import Suite, SuiteRun
from gtd_hooks.checks.logs import Output, new_log
from gtd_hooks.checks.remembered import recall, remember
from gtd_hooks.git.changes import changed_paths, pending_paths
from gtd_hooks.git.swap import CannotSwap, swapped
from gtd_hooks.referee.unchecked import edited_code
from gtd_hooks.suites.results import Results, Test
from gtd_hooks.suites.runners.reader import Selection
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few

# A test may never end on the old code. That may be the very bug that the change mends.
_LEAST_SECONDS, _LEAST_SECONDS_AT_THE_BASE, _TIMES_THE_SUITE = 60, 600, 5
# With old versions of these, git would see the rest of the work tree in another way.
_STEER_GIT = (".gitignore", ".gitattributes", ".gitmodules")


class Incomplete(GtdError):
    """The further runs could not all be made. The text says why."""


class Experiments:
    """`run` is the check's own, on HEAD. `base` is a commit or a tree. Use it in a `with` block."""

    def __init__(
        self, suite: Suite, run: SuiteRun, base: str, output: Output, deadline: float | None
    ) -> None:
        self.suite, self.now, self.base = suite, run.results, base
        self.repo, self.head = suite.position.repo, suite.position.commit or ""
        # Files that have changed during our runs.
        self.litter: set[str] = set()
        self._output, self._deadline, self._run = output, deadline, run
        self._known_files = {test.file for test in self.now.outcomes}
        self._seconds = run.seconds
        self._may_have_built_old_code = False

    def __enter__(self) -> Experiments:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._may_have_built_old_code and error is None:
            with contextlib.suppress(Incomplete):
                self.on_new_code("building the new code again", [])

    @cached_property
    def needed(self) -> int:
        """0 if neither version has a runner that we can read."""
        return max(self._run.needed, self.suite.needed_at(self.base))

    @cached_property
    def changed(self) -> list[str]:
        """The files that differ from the base, and that a run can be given in either version."""
        position = self.suite.position
        paths = position.workflow.code_among(changed_paths(self.repo, self.base, self.head))
        return [path for path in paths if path not in position.setup_paths and not path.endswith(_STEER_GIT)]

    @cached_property
    def at_base(self) -> Results:
        known = (recall(self.suite, self.base) if self.changed else self._run) or self._run_the_base()
        self._seconds = max(self._seconds, known.seconds)
        self._known_files |= {test.file for test in known.results.outcomes}
        return known.results

    @contextlib.contextmanager
    def with_old(self, paths: Collection[str]) -> Iterator[None]:
        self._require_no_edits()
        try:
            with swapped(self.repo, self.base, paths) if paths else contextlib.nullcontext():
                yield
        except CannotSwap as error:
            raise Incomplete(str(error)) from None
        self._may_have_built_old_code = True
        self._require_no_edits()

    def on_new_code(self, what: str, tests: Collection[Test]) -> Results:
        self._may_have_built_old_code = False
        return self.run(what, tests)

    def run(
        self, what: str, tests: Collection[Test] | None, *, by_name: bool = False, seconds: float = 0
    ) -> Results:
        """At least `tests`, or all for None, on the files that are there now."""
        self._output.tell(what)
        left_out = () if tests is None else sorted(self._known_files - {test.file for test in tests})
        own_limit = time.monotonic() + max(seconds, _LEAST_SECONDS, _TIMES_THE_SUITE * self._seconds)
        before = pending_paths(self.repo)
        with new_log(self.repo, "evidence") as log:
            quiet = replace(self._output, log=log, tell=lambda line: None)
            selection = Selection(tests, left_out, by_name)
            results = self.suite.run_again(
                quiet, self.needed, selection, min(own_limit, self._deadline or own_limit)
            )
        self.litter |= set(pending_paths(self.repo)).difference(before)
        if self._deadline and time.monotonic() >= self._deadline:
            raise Incomplete("the check's time ran out")
        return results

    def _run_the_base(self) -> SuiteRun:
        # The change may have removed the slowest tests, so HEAD's time says little here.
        limit, started = max(_LEAST_SECONDS_AT_THE_BASE, _TIMES_THE_SUITE * self._seconds), time.monotonic()
        with self.with_old(self.changed):
            results = self.run("running the tests at the base, once", None, seconds=limit)
        run = SuiteRun(results, self.needed, time.monotonic() - started)
        if run.seconds >= limit:
            raise Incomplete(f"the base's tests did not end within {limit:.0f} seconds")
        remember(self.suite, self.base, run)
        return run

    def _require_no_edits(self) -> None:
        if edited := edited_code(self.suite.position):
            raise Incomplete(f"{few(edited)} was edited meanwhile")
