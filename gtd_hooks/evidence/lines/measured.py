"""What we have learnt of the changed lines, and how it is worded."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.machine.finding_kinds import SUSPECT, UNHELD, UNRUN
from gtd_hooks.support.terminal import count, few

_MOST_PLACES, _MOST_SUSPECTS = 3, 2


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass
class Lines:
    # How many statements have changed, in the files that we could measure.
    statements: int = 0
    # Those that no test runs, with neighbours together.
    unrun: list[list[Place]] = field(default_factory=list)
    # The same, where a test fails.
    perhaps_unrun: list[list[Place]] = field(default_factory=list)
    # Each with what it does.
    suspect: dict[Place, str] = field(default_factory=dict)
    unheld: list[Place] = field(default_factory=list)
    # How many mutants were tried, and how many there could have been.
    mutants: tuple[int, int] | None = None
    unmeasured: list[str] = field(default_factory=list)
    # Why the marked run does not count.
    thrown_away: str = ""
    # Whether tests that have not changed run all that has.
    is_held_by_old_tests: bool = False

    def findings(self) -> Iterator[tuple[str, str, Place]]:
        yield from ((UNRUN, f"no test runs {_span(places)}", places[0]) for places in self.unrun)
        yield from ((SUSPECT, f"{place} {what}", place) for place, what in self.suspect.items())
        for place in self.unheld:
            yield UNHELD, f"the tests still pass with {place} deleted or negated", place

    def worries(self) -> Iterator[str]:
        """A few rows, however many places there are. The longest ranges are named."""
        if self.unrun:
            longest = sorted(sorted(self.unrun, key=len, reverse=True)[:_MOST_PLACES])
            more = len(self.unrun) - len(longest)
            rest = f", nor {count(more, 'more place')}" if more else ""
            yield f"no test runs {', '.join(map(_span, longest))}{rest}"
        hints = [f"{place} {what}" for place, what in self.suspect.items()]
        yield from hints[:_MOST_SUSPECTS]
        if rest_of_them := list(self.suspect)[_MOST_SUSPECTS:]:
            yield f"{few(list(map(str, rest_of_them)), _MOST_PLACES)} may hold a test's answer too"
        if self.unheld:
            places = few(list(map(_span, _neighbours(self.unheld))), _MOST_PLACES)
            yield f"the tests still pass with {places} deleted or negated"

    def gaps(self, test_files: Collection[str]) -> Iterator[Gap]:
        kinds = (UNRUN, UNHELD)
        if self.thrown_away:
            yield Gap(f"we do not know which changed lines the tests run: {self.thrown_away}", kinds)
        if self.perhaps_unrun:
            places = few(list(map(_span, self.perhaps_unrun)), _MOST_PLACES)
            yield Gap(f"the run is red, so we cannot tell whether a test would reach {places}", kinds)
        if self.unmeasured:
            # A shell script beside the code hides nothing. Code in the tests' own language may.
            tested = {PurePath(path).suffix for path in test_files} - {""}
            is_tested = any(PurePath(path).suffix in tested for path in self.unmeasured)
            yield Gap(
                f"the changed lines of {few(self.unmeasured)} were not measured", kinds if is_tested else ()
            )

    def notes(self) -> Iterator[str]:
        if self.mutants and self.mutants[0] < self.mutants[1]:
            yield "{} of {} changed lines were tried as mutants".format(*self.mutants)

    def as_json(self) -> dict[str, object]:
        lists = {
            UNRUN: [p for places in self.unrun for p in places],
            SUSPECT: self.suspect,
            UNHELD: self.unheld,
        }
        return {kind: [place._asdict() for place in places] for kind, places in lists.items()}


def _span(places: list[Place]) -> str:
    return f"{places[0]}-{places[-1].line}" if places[-1].line > places[0].line else str(places[0])


def _neighbours(places: list[Place]) -> list[list[Place]]:
    ranges: list[list[Place]] = []
    for place in places:
        if not ranges or ranges[-1][-1] != (place.file, place.line - 1):
            ranges.append([])
        ranges[-1].append(place)
    return ranges
