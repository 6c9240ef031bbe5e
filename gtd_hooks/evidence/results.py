"""What a run of the tests says of each test."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# Why no file loaded, as in `tsc && jest`.
STEP_FAILED = "a step before the tests has failed"


class Test(NamedTuple):
    """`file` is a path from the root. Where the runner gives none, it is a class or a crate."""

    file: str
    name: str


class Outcome(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass
class Results:
    """A test that is in neither `outcomes` nor a file in `unloaded` was not run. That alone shows nothing."""

    # The name of each runner that we know, once for each time that it has started.
    runners: list[str] = field(default_factory=list)
    outcomes: dict[Test, Outcome] = field(default_factory=dict)
    # Tests that ran several times, and that one run skipped while another passed them.
    partly_skipped: set[Test] = field(default_factory=set)
    # Tests that lie inside source files, and so cannot be run on another version of those.
    inline: set[Test] = field(default_factory=set)
    # Why a file, or all in a directory, did not load or compile. The key "" stands for all files.
    unloaded: dict[str, str] = field(default_factory=dict)
    # What ended before it had reported all of its tests. A file that ran none belongs in `unloaded`.
    broke_off: set[str] = field(default_factory=set)
    # Whether a further run's command failed, although we let each runner exit with 0.
    may_have_stopped: bool = False

    def add(self, test: Test, outcome: Outcome, *, is_inline: bool = False) -> None:
        """A test may run several times, as with two databases. It fails if any of its runs does."""
        seen = {outcome, self.outcomes.get(test, outcome)}
        if seen == {Outcome.PASSED, Outcome.SKIPPED}:
            self.partly_skipped.add(test)
        self.outcomes[test] = next(o for o in (Outcome.FAILED, Outcome.PASSED, Outcome.SKIPPED) if o in seen)
        if is_inline:
            self.inline.add(test)

    def merge(self, other: Results) -> None:
        self.runners += other.runners
        for test, outcome in other.outcomes.items():
            self.add(test, outcome, is_inline=test in other.inline)
        self.partly_skipped |= other.partly_skipped
        self.unloaded |= other.unloaded
        self.broke_off |= other.broke_off

    @property
    def are_read(self) -> bool:
        return bool(self.runners)

    def having(self, outcome: Outcome) -> list[Test]:
        return [test for test, found in self.outcomes.items() if found == outcome]

    def passes(self, test: Test) -> bool:
        return self.outcomes.get(test) == Outcome.PASSED

    def fails(self, test: Test) -> bool:
        return self.outcomes.get(test) == Outcome.FAILED

    def fails_to_load(self, test: Test) -> bool:
        if test in self.outcomes or not self.unloaded:
            return False
        parts = test.file.split("/")
        return any("/".join(parts[:depth]) in self.unloaded for depth in range(len(parts) + 1))

    @property
    def never_started(self) -> bool:
        return self.unloaded.get("") == STEP_FAILED

    @property
    def any_ran(self) -> bool:
        return any(outcome != Outcome.SKIPPED for outcome in self.outcomes.values())

    @property
    def test_files(self) -> set[str]:
        return {test.file for test in self.outcomes if test not in self.inline}


def numbered(test: Test, seen: Counter[Test]) -> Test:
    """Two tests of one run may have the same name. The second is then "name #2"."""
    seen[test] += 1
    return test._replace(name=f"{test.name} #{seen[test]}") if seen[test] > 1 else test


def by_file(tests: Iterable[Test]) -> dict[str, list[Test]]:
    files: dict[str, list[Test]] = {}
    for test in tests:
        files.setdefault(test.file, []).append(test)
    return files
