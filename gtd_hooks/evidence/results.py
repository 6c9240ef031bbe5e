"""What a run of the tests says of each test."""

from __future__ import annotations

import enum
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

    # Whether any runner that we know has started.
    are_read: bool = False
    outcomes: dict[Test, Outcome] = field(default_factory=dict)
    # Tests that lie inside source files, and so cannot be run on another version of those.
    inline: set[Test] = field(default_factory=set)
    # Why a file, or all in a directory, did not load or compile. The key "" stands for all files.
    unloaded: dict[str, str] = field(default_factory=dict)
    # What ended before it had reported all of its tests.
    broke_off: set[str] = field(default_factory=set)

    def add(self, test: Test, outcome: Outcome, *, is_inline: bool = False) -> None:
        """Of two tests with one name, the one that fails counts."""
        if self.outcomes.get(test) != Outcome.FAILED:
            self.outcomes[test] = outcome
        if is_inline:
            self.inline.add(test)

    def merge(self, other: Results) -> None:
        self.are_read = self.are_read or other.are_read
        for test, outcome in other.outcomes.items():
            self.add(test, outcome, is_inline=test in other.inline)
        self.unloaded |= other.unloaded
        self.broke_off |= other.broke_off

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
