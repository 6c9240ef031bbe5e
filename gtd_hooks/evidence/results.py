"""What a run of the tests says of each test."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gtd_hooks.support.terminal import count, few

# Why no file loaded, as in `tsc && jest`.
STEP_FAILED = "a step before the tests has failed"
_MOST_NAMED, _LONGEST_NAME = 4, 100


class Test(NamedTuple):
    """`file` is a path from the root. Where the runner gives none, it is a class or a crate."""

    file: str
    name: str

    @property
    def shown(self) -> str:
        name = self.name if len(self.name) <= _LONGEST_NAME else f"{self.name[:_LONGEST_NAME]}..."
        return f'"{name}"' if " " in name else name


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
    # How a runner's own totals differ from what we have read of it.
    miscounts: list[str] = field(default_factory=list)
    # The version of each runner that has told us.
    versions: dict[str, str] = field(default_factory=dict)
    # Whether a failure may have ended the run early. In a further run, we let each runner go on if we can.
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
        self.miscounts += other.miscounts
        self.versions |= other.versions
        self.may_have_stopped |= other.may_have_stopped

    def compare(self, runner: str, total: int, read: int, what: str = "test") -> None:
        if total != read:
            self.miscounts.append(f"{runner} counts {count(total, what)}, and we read {read}")

    @property
    def may_lack_tests(self) -> bool:
        return bool(self.broke_off or self.miscounts)

    @property
    def are_read(self) -> bool:
        return bool(self.runners)

    def having(self, outcome: Outcome) -> list[Test]:
        return [test for test, found in self.outcomes.items() if found == outcome]

    def passes(self, test: Test) -> bool:
        return self.outcomes.get(test) == Outcome.PASSED

    def fails(self, test: Test) -> bool:
        return self.outcomes.get(test) == Outcome.FAILED

    def why_not_loaded(self, test: Test) -> str:
        if test in self.outcomes or not self.unloaded:
            return ""
        parts = test.file.split("/")
        places = ("/".join(parts[:depth]) for depth in range(len(parts), -1, -1))
        return next((self.unloaded[place] or "it failed" for place in places if place in self.unloaded), "")

    @property
    def failing(self) -> list[Test]:
        """A file that does not load counts as one test, named after it."""
        return [*self.having(Outcome.FAILED), *(Test(path, path or "all files") for path in self.unloaded)]

    @property
    def is_red(self) -> bool:
        return bool(self.unloaded or self.broke_off) or Outcome.FAILED in self.outcomes.values()

    @property
    def any_ran(self) -> bool:
        return any(outcome != Outcome.SKIPPED for outcome in self.outcomes.values())

    @property
    def tally(self) -> str:
        passed, failed, skipped = (len(self.having(outcome)) for outcome in Outcome)
        parts = [f"{passed} {'passes' if passed == 1 else 'pass'}" if self.any_ran else "no test ran"]
        parts += [f"{failed} {'fails' if failed == 1 else 'fail'}"] if failed else []
        parts += [f"{skipped} skipped"] if skipped else []
        return ", ".join([*parts, "some did not load"] if self.unloaded else parts)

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


def named(tests: Collection[Test]) -> str:
    """A few of them. Namesakes are told apart by their files."""
    uses = Counter(test.name for test in tests)
    return few([t.shown + (f" in {t.file}" if uses[t.name] > 1 else "") for t in tests], _MOST_NAMED)


def said_of(tests: Collection[Test], one: str, several: str) -> str:
    return f"{named(tests)} {one if len(tests) == 1 else several}"
