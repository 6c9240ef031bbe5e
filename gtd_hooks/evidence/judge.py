"""Findings from a table and the diff. It runs nothing."""

from collections import defaultdict
from collections.abc import Iterator

from gtd_hooks.evidence import claims
from gtd_hooks.evidence.claims import Claim
from gtd_hooks.evidence.findings import (
    CHANGED,
    FAILS_AS_BEFORE,
    FLAKY,
    PASSES_ANYWAY,
    PROOF,
    RENAMED,
    REWRITTEN,
    Evidence,
    Verdict,
)
from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.heirs import heirs_in
from gtd_hooks.evidence.questions import questions
from gtd_hooks.evidence.results import STEP_FAILED, Test, said_of
from gtd_hooks.evidence.table import PASSES, Cell, Seen, Table
from gtd_hooks.evidence.texts import Edit, Texts
from gtd_hooks.machine.finding_kinds import BROKEN, DODGED, LOST, UNPROVEN
from gtd_hooks.support.terminal import few

_WHERE = {
    Cell.BASE: "at the base",
    Cell.OLD_TESTS: "when the old tests ran on the new code",
    Cell.OLD_CODE: "on the old code",
    Cell.NOW: "on the new code",
}
_STAYS_WITH_THE_CODE = "a test in a source file cannot run on other code"
_FAILED_STEP = (
    "a step before the tests failed on the mix of old and new files, so they did not run there. "
    "If it is a linter or a type check, move it to vars.lintCommand"
)


def judge(table: Table, texts: Texts, gaps: list[Gap]) -> Evidence:
    """`gaps` are those that the table cannot show."""
    case = _Case(table, texts)
    gaps = [*gaps, *case.gaps()]
    to_prove = [] if case.has_a_proof else table.sides.to_prove
    gaps += case.gaps_in_the_proof() if to_prove else []
    is_compared = not any(gap.may_hide([UNPROVEN]) for gap in gaps)
    return Evidence(
        table.fullest_results,
        list(case.verdicts()),
        to_prove if is_compared else [],
        gaps=gaps,
        notes=list(case.notes()),
    )


class _Case:
    def __init__(self, table: Table, texts: Texts) -> None:
        self._table, self._texts, self._rows = table, texts, table.rows
        self._heirs = heirs_in(table, texts)
        self._held: dict[Claim, list[Test]] = defaultdict(list)
        self._open: dict[Claim, list[Test]] = defaultdict(list)
        for test, row, claim in questions(table, texts, self._heirs):
            (self._held if claim.holds(row) else self._open)[claim].append(test)
        self._dodged = dict.fromkeys(test for claim in claims.DODGES for test in self._held[claim])
        losses = [*(test for claim in claims.LOSSES for test in self._held[claim]), *self._heirs.replaced]
        self._lost = dict.fromkeys(
            test
            for test in losses
            if table.has_passed_at_the_base(test)
            and test not in self._dodged
            and test not in self._heirs.rewritten
        )

    @property
    def has_a_proof(self) -> bool:
        """A dodged test is shown as no proof, but it does fail without the change."""
        return any(self._held[claim] for claim in claims.PROOFS)

    def verdicts(self) -> Iterator[Verdict]:
        heirs, broken = self._heirs, self._held[claims.IS_BROKEN]
        yield from (self._verdict(PROOF, test, Cell.OLD_CODE) for test in self._proofs())
        yield from (self._verdict(DODGED, test, Cell.NOW) for test in self._dodged)
        yield from (self._verdict(LOST, test, Cell.NOW) for test in self._lost)
        yield from (self._verdict(BROKEN, test, Cell.OLD_TESTS) for test in broken)
        named = {*self._dodged, *self._lost, *broken, *heirs.rewritten}
        # The other rows of a table have not changed when one is taken out.
        explained = {self._texts.edit(test, heirs.of(test)) for test in named}
        yield from (
            self._verdict(CHANGED, t, Cell.NOW) for t, edit in self._changed() if edit not in explained
        )
        yield from (self._verdict(RENAMED, t, Cell.NOW) for t in heirs.renamed if t not in self._dodged)
        yield from (
            self._verdict(REWRITTEN, test, Cell.NOW) for test in self._rows if test in heirs.rewritten
        )
        yield from (self._verdict(PASSES_ANYWAY, t, Cell.NOW) for t in self._held[claims.PASSES_WITHOUT_IT])
        old = set(self._table.having(Cell.BASE, {Seen.FAILED}))
        failing = self._table.having(Cell.NOW, {Seen.FAILED})
        yield from (self._verdict(FAILS_AS_BEFORE, test, Cell.NOW) for test in failing if test in old)
        yield from (self._verdict(FLAKY, test, Cell.NOW) for test in self._flaky() if test not in self._lost)

    def _verdict(self, kind: str, test: Test, cell: Cell) -> Verdict:
        heir, texts = self._heirs.of(test), self._texts
        seen = self._rows[heir if cell == Cell.NOW else test].outcome(cell)
        verdict = Verdict(kind, test, seen, heir, self._table.why_not_loaded(test, cell))
        if kind not in (DODGED, LOST, BROKEN, CHANGED):
            return verdict
        new = texts.new(heir)
        old, place = self._rows[test].outcome(Cell.OLD_TESTS), new.place if new else None
        return verdict._replace(edit=texts.edit(test, heir), place=place, old=old)

    def _proofs(self) -> list[Test]:
        failing = self._held[claims.FAILS_WITHOUT_IT]
        weaker = [*self._held[claims.CANNOT_RUN_WITHOUT_IT], *self._held[claims.COMES_WITH_IT]]
        # An old test may fail to load only because a new one beside it does.
        fresh = [test for test in weaker if not self._table.has_passed_at_the_base(test)]
        dodged = set(map(self._heirs.of, self._dodged))
        return [test for test in [*failing, *(fresh if fresh or failing else weaker)] if test not in dodged]

    def _changed(self) -> Iterator[tuple[Test, Edit]]:
        """Old tests that still run, and may check less."""
        for test in self._table.old_tests:
            heir = self._heirs.of(test)
            is_there = self._rows[heir].outcome(Cell.NOW) in (*PASSES, Seen.FAILED)
            if is_there and self._table.is_in_a_changed_file(heir):
                edit = self._texts.edit(test, heir)
                yield from [(test, edit)] if edit and edit.may_weaken else []

    def _flaky(self) -> Iterator[Test]:
        for test, row in self._rows.items():
            outcomes = ({seen in PASSES for seen in row.answers(cell)} for cell in Cell if len(row[cell]) > 1)
            yield from [test] if {True, False} in outcomes else []

    def _new_inline_tests(self) -> list[Test]:
        table = self._table
        return list(filter(table.stays_with_the_code, table.newly_passing())) if table.sides.code else []

    def _gone_unseen(self) -> list[Test]:
        """Old tests that no longer run, and that did not pass at the base here. Elsewhere they may have."""
        gone, rows = set(self._held[claims.IS_GONE]), self._rows
        skipped = {
            t
            for t in self._table.having(Cell.NOW, {Seen.SKIPPED})
            if rows[t].outcome(Cell.OLD_TESTS) in PASSES
        }
        return [
            test
            for test in self._table.old_tests
            if (test in gone or test in skipped)
            and not (self._table.has_passed_at_the_base(test) or test in self._dodged)
        ]

    def gaps(self) -> Iterator[Gap]:
        table = self._table
        if holes := table.holes_in_the_old_tests():
            if holes == {""}:
                yield Gap("the base's tests did not run, so we cannot tell whether any is lost or broken")
            else:
                files = few([path or "some files" for path in sorted(holes)])
                yield Gap(
                    f"the base's tests in {files} did not all run, so a lost or broken one may be missed"
                )
        else:
            yield from map(Gap, self._unreached(claims.IS_BROKEN, *claims.DODGES, *claims.LOSSES))
        if unloaded := [
            t for t in self._gone_unseen() if self._rows[t].outcome(Cell.BASE) == Seen.NOT_LOADED
        ]:
            yield Gap(said_of(unloaded, "no longer runs", "no longer run") + ", and did not load at the base")
        if mended := [test for test in self._new_inline_tests() if test in table.old_tests]:
            yield Gap(f"{said_of(mended, 'passes', 'pass')} only now, and {_STAYS_WITH_THE_CODE}", [DODGED])

    def gaps_in_the_proof(self) -> Iterator[Gap]:
        if new := [test for test in self._new_inline_tests() if test not in self._table.old_tests]:
            yield Gap(f"{said_of(new, 'is', 'are')} new, and {_STAYS_WITH_THE_CODE}", [UNPROVEN])
        yield from (Gap(text, [UNPROVEN]) for text in self._unreached(*claims.PROOFS))
        if not self._table.has_met_the_new_tests():
            yield Gap(
                "the new tests did not all run, so we cannot tell whether one proves the change", [UNPROVEN]
            )

    def _unreached(self, *of: Claim) -> Iterator[str]:
        missed: dict[Cell, dict[Test, None]] = defaultdict(dict)
        for claim in of:
            for test in self._open[claim]:
                missed[self._table.home(test, claim.unsettled(self._rows[test])[-1])][test] = None
        for cell, tests in missed.items():
            yield f"{said_of(tests, 'was', 'were')} not reached {_WHERE[cell]}, since a run ended early"

    def notes(self) -> Iterator[str]:
        if unseen := [t for t in self._gone_unseen() if self._rows[t].outcome(Cell.BASE) != Seen.NOT_LOADED]:
            yield (
                said_of(unseen, "no longer runs", "no longer run")
                + ", and did not pass at the base on this machine"
            )
        mixes = [*self._table.entries_in(Cell.OLD_TESTS), *self._table.entries_in(Cell.OLD_CODE)]
        if any(entry.results.unloaded.get("") == STEP_FAILED for entry in mixes):
            yield _FAILED_STEP
