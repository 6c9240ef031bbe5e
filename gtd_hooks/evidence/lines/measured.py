"""What we have learnt of the changed lines, and how it is worded."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.machine.finding_kinds import SUSPECT, UNDECIDED, UNHELD, UNRUN
from gtd_hooks.support.terminal import count, few

_MOST_PLACES, _MOST_SUSPECTS, _MOST_REMARKS = 3, 2, 5
_IS_RED = "a failing test may have stopped short of that"


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Remark(NamedTuple):
    place: Place
    text: str

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


@dataclass
class Mutated:
    """What became of the `possible` mutants."""

    possible: int
    unheld: list[Remark] = field(default_factory=list)
    caught: int = 0
    not_compiled: int = 0

    @property
    def tried(self) -> int:
        return self.caught + len(self.unheld)

    def as_json(self) -> dict[str, int]:
        return {"tried": self.tried, "caught": self.caught, "notTried": self.possible - self.tried}

    def __str__(self) -> str:
        why = f" ({self.not_compiled} did not compile)" if self.not_compiled else ""
        return "mutants: {tried} tried, {caught} caught, {notTried} not tried".format(**self.as_json()) + why


@dataclass
class Lines:
    # How many statements have changed, in the files that we could measure.
    statements: int = 0
    # Those that no test runs, with neighbours together.
    unrun: list[list[Place]] = field(default_factory=list)
    undecided: list[Remark] = field(default_factory=list)
    # The same two, where a test fails.
    perhaps_unrun: list[list[Place]] = field(default_factory=list)
    perhaps_undecided: list[Place] = field(default_factory=list)
    # Each with what it does.
    suspect: dict[Place, str] = field(default_factory=dict)
    # None unless they were asked for.
    mutants: Mutated | None = None
    unmeasured: list[str] = field(default_factory=list)
    unparsed: list[Place] = field(default_factory=list)
    # Why the marked run does not count, or counts only for statements.
    thrown_away: str = ""
    unwatched: str = ""
    # Whether tests that have not changed run all that has.
    is_held_by_old_tests: bool = False

    @property
    def unheld(self) -> list[Remark]:
        return self.mutants.unheld if self.mutants else []

    def findings(self) -> Iterator[tuple[str, str, Place]]:
        yield from ((UNRUN, f"no test runs {_span(places)}", places[0]) for places in self.unrun)
        yield from ((UNDECIDED, str(remark), remark.place) for remark in self.undecided)
        yield from ((SUSPECT, f"{place} {what}", place) for place, what in self.suspect.items())
        yield from ((UNHELD, str(remark), remark.place) for remark in self.unheld)

    def worries(self) -> Iterator[str]:
        """A few rows, however many places there are. The longest ranges are named."""
        if self.unrun:
            longest = sorted(sorted(self.unrun, key=len, reverse=True)[:_MOST_PLACES])
            more = len(self.unrun) - len(longest)
            rest = f", nor {count(more, 'more place')}" if more else ""
            yield f"no test runs {', '.join(map(_span, longest))}{rest}"
        yield from _first_of(self.undecided, "a part of the condition decides no test")
        hints = [f"{place} {what}" for place, what in self.suspect.items()]
        yield from hints[:_MOST_SUSPECTS]
        if rest_of_them := list(self.suspect)[_MOST_SUSPECTS:]:
            yield f"{few(list(map(str, rest_of_them)), _MOST_PLACES)} may hold a test's answer too"
        yield from _first_of(self.unheld, "the tests also pass with a mutant")

    def gaps(self, test_files: Collection[str]) -> Iterator[Gap]:
        kinds = (UNRUN, UNDECIDED, UNHELD)
        if self.thrown_away:
            yield Gap(f"we do not know which changed lines the tests run: {self.thrown_away}", kinds)
        if self.perhaps_unrun:
            places = few(list(map(_span, self.perhaps_unrun)), _MOST_PLACES)
            yield Gap(f"no test runs {places}, but {_IS_RED}", kinds, is_the_changes=True)
        if self.perhaps_undecided:
            places = few(list(map(str, self.perhaps_undecided)), _MOST_PLACES)
            yield Gap(f"a part of {places} decides no test, but {_IS_RED}", [UNDECIDED], is_the_changes=True)
        if self.unwatched:
            yield Gap(f"the changed conditions were not measured: {self.unwatched}", [UNDECIDED])
        if self.statements and self.mutants and not self.mutants.tried:
            yield Gap("no mutant was tried, so we cannot tell whether the tests hold the change", [UNHELD])
        if self.unparsed:
            places = few(list(map(str, self.unparsed)), _MOST_PLACES)
            yield Gap(f"the change at {places} was not measured, since we cannot parse its syntax", kinds)
        if self.unmeasured:
            # A shell script beside the code hides nothing. Code in the tests' own language may.
            tested = {PurePath(path).suffix for path in test_files} - {""}
            is_tested = any(PurePath(path).suffix in tested for path in self.unmeasured)
            yield Gap(
                f"the changed lines of {few(self.unmeasured)} were not measured", kinds if is_tested else ()
            )

    def notes(self) -> Iterator[str]:
        if self.mutants:
            yield str(self.mutants)

    def as_json(self) -> dict[str, object]:
        lists = {
            UNRUN: [p for places in self.unrun for p in places],
            UNDECIDED: [remark.place for remark in self.undecided],
            SUSPECT: list(self.suspect),
            UNHELD: [remark.place for remark in self.unheld],
        }
        found = {kind: [place._asdict() for place in places] for kind, places in lists.items()}
        return {**found, "mutants": self.mutants and self.mutants.as_json()}


def _span(places: list[Place]) -> str:
    return f"{places[0]}-{places[-1].line}" if places[-1].line > places[0].line else str(places[0])


def _first_of(remarks: list[Remark], of_the_rest: str) -> Iterator[str]:
    yield from map(str, remarks[:_MOST_REMARKS])
    if rest := remarks[_MOST_REMARKS:]:
        yield f"{few([str(remark.place) for remark in rest], _MOST_PLACES)}: {of_the_rest}"
