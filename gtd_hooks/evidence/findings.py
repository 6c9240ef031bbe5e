"""The evidence, as rows for a person and as JSON."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from gtd_hooks.evidence.lines.measured import Lines
from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.rows import ALSO, LOOK_AT, PROVES, TESTS, Row
from gtd_hooks.machine.finding_kinds import BROKEN, KINDS, LOST, UNHELD, UNPROVEN, UNRUN
from gtd_hooks.support.terminal import few, shortened

MISSING, SKIPPED = "missing", "skipped"

_MOST_NAMED, _LONGEST_NAME = 4, 100
_TO_BE_READ = 'To mend that, see "Other runners" in docs/evidence.md of gtd-hooks'
_UNREAD = f"we cannot read what ran, so green says only that the command exited with 0. {_TO_BE_READ}"
_FAILED_STEP = (
    "a step before the tests failed on the mix of old and new files, so they did not run there. "
    "If it is a linter or a type check, move it to vars.lintCommand"
)


@dataclass
class Evidence:
    """In `proves` and `broken`, True marks a test that did not even load there. `results` are of HEAD."""

    results: Results
    proves: dict[Test, bool] = field(default_factory=dict)
    broken: dict[Test, bool] = field(default_factory=dict)
    lost: dict[Test, str] = field(default_factory=dict)
    renamed: dict[Test, Test] = field(default_factory=dict)
    flaky: list[Test] = field(default_factory=list)
    # New tests that lie inside source files.
    inline: list[Test] = field(default_factory=list)
    # Tests that are missing now, and that did not pass at the base here. Elsewhere they may have.
    gone_unseen: list[Test] = field(default_factory=list)
    # Files whose tests the base's run did not report in full.
    unread_at_base: list[str] = field(default_factory=list)
    # Steps of the command that may run tests, and that gave no results.
    unread_steps: list[str] = field(default_factory=list)
    # Old tests that should have run on the new code, and did not.
    unreached: list[Test] = field(default_factory=list)
    # Why the check's own run may say less of the commit than it seems to.
    doubts: list[str] = field(default_factory=list)
    lines: Lines = field(default_factory=Lines)
    # The changed files that need a proof, if there is none.
    unproven: list[str] = field(default_factory=list)
    has_no_base: bool = False
    has_failed_step: bool = False
    cut_short: str = ""

    @property
    def is_whole(self) -> bool:
        """Whether a lost or broken test would have been seen."""
        gaps = (self.cut_short, self.has_no_base, self.unread_at_base, self.unread_steps, self.unreached)
        return self.results.are_read and not any(gaps)

    def withdraw(self, test: Test, *, is_flaky: bool) -> None:
        for tests in (self.proves, self.broken, self.lost):
            tests.pop(test, None)
        self.flaky += [test] if is_flaky else []

    def why_unknown(self, kinds: Collection[str]) -> str:
        """Why there may be findings of these kinds, although there are none to show."""
        if self.cut_short or {UNRUN, UNHELD}.isdisjoint(kinds):
            return self.cut_short
        # A shell script beside the code is no gap. Code in the tests' own language is.
        tested = {PurePath(path).suffix for path in self.results.test_files} - {""}
        if unmeasured := [path for path in self.lines.unmeasured if PurePath(path).suffix in tested]:
            return f"the changed lines of {few(unmeasured)} cannot be measured"
        return self.lines.thrown_away

    def findings(self, kinds: Collection[str] = KINDS) -> list[tuple[str, str]]:
        """Each with its kind."""
        found = [(LOST, f"{_full_name(t)} passed before, and is now {how}") for t, how in self.lost.items()]
        for test, only_loading in self.broken.items():
            how = "no longer loads" if only_loading else "now fails"
            found.append((BROKEN, f"{_full_name(test)} passed before, and its old version {how}"))
        found += [(UNPROVEN, self._lack_of_proof())] if self.unproven else []
        return [(kind, message) for kind, message in [*found, *self.lines.findings()] if kind in kinds]

    def notes(self) -> Iterator[str]:
        """What limits the evidence."""
        if not self.results.are_read:
            yield _UNREAD
        if self.unread_steps:
            steps = few([f"`{shortened(step, 60)}`" for step in self.unread_steps])
            yield f"we cannot read what {steps} ran, so its tests are not compared. {_TO_BE_READ}"
        if self.unreached:
            yield _of(self.unreached, "was", "were") + " not reached when the old tests ran on the new code"
        if self.cut_short:
            yield f"the tests were not compared with the base: {self.cut_short}"
        if self.has_no_base:
            yield "the base's tests did not run, so we cannot tell whether any is lost or broken"
        if self.unread_at_base:
            files = few([path or "some files" for path in self.unread_at_base])
            yield f"the base's tests in {files} did not all run, so a lost or broken one may be missed"
        if self.gone_unseen:
            yield (
                _of(self.gone_unseen, "is", "are")
                + " now missing, and did not pass at the base on this machine"
            )
        if self.has_failed_step:
            yield _FAILED_STEP
        if self.inline:
            yield (
                _of(self.inline, "lies in a source file, so it", "lie in source files, so they")
                + " cannot run on the old code"
            )
        yield from self.lines.notes()

    def rows(self, fails_on: Collection[str] = ()) -> list[Row]:
        """A few lines, however many tests there are. A finding of a kind in `fails_on` is always shown."""
        if not self.results.are_read:
            others = [note for note in self.notes() if note != _UNREAD]
            return [(TESTS, _UNREAD), *((LOOK_AT, t) for t in self.doubts), *((ALSO, t) for t in others)]
        rows = [(TESTS, self._summary()), *((PROVES, text) for text in self._proofs())]
        rows += [(LOOK_AT, text) for text in self._worries(fails_on)]
        return rows + [(ALSO, text) for text in self._asides()]

    def as_json(self) -> dict[str, object]:
        return {
            "tests": {outcome.value: len(self.results.having(outcome)) for outcome in Outcome},
            "proves": [{**test._asdict(), "loadOnly": only} for test, only in self.proves.items()],
            "lost": [{**test._asdict(), "how": how} for test, how in self.lost.items()],
            "broken": [{**test._asdict(), "loadOnly": only} for test, only in self.broken.items()],
            "renamed": [{"from": old._asdict(), "to": new._asdict()} for old, new in self.renamed.items()],
            "flaky": [test._asdict() for test in self.flaky],
            **self.lines.as_json(),
            "findings": [{"kind": kind, "message": message} for kind, message in self.findings()],
            "notes": [*self.doubts, *self.notes()],
        }

    @property
    def _looks_like_a_refactor(self) -> bool:
        is_as_before = self.is_whole and not (self.lost or self.broken or self.results.having(Outcome.FAILED))
        is_held = self.lines.is_held_by_old_tests and self.results.any_ran
        return bool(self.unproven) and is_as_before and is_held

    def _lack_of_proof(self) -> str:
        return f"no test fails without the change to {few(self.unproven)}"

    def _summary(self) -> str:
        if not self._looks_like_a_refactor:
            return tally(self.results)
        number = self.lines.statements
        changed = "the changed statement" if number == 1 else f"all {number} changed statements"
        passed, _, skipped = tally(self.results).partition(", ")
        they, run = ("it", "runs") if passed == "1 passes" else ("they", "run")
        summary = f"{passed}, as {they} did before" + (f", and {run} {changed}" if number else "")
        return f"{summary}; {skipped}" if skipped else summary

    def _proofs(self) -> Iterator[str]:
        if failing := [test for test, only_loading in self.proves.items() if not only_loading]:
            yield _of(failing, "fails", "fail") + " without this change"
        if unloaded := [test for test, only_loading in self.proves.items() if only_loading]:
            yield _of(unloaded, "does", "do") + " not run without this change, a weaker proof than a failure"

    def _worries(self, fails_on: Collection[str]) -> Iterator[str]:
        yield from self._losses(MISSING)
        yield from self._losses(SKIPPED)
        yield from self._breakages()
        if self.unproven and (UNPROVEN in fails_on or not self._looks_like_a_refactor):
            yield self._lack_of_proof()
        yield from self.lines.worries()
        yield from self.doubts

    def _losses(self, how: str) -> Iterator[str]:
        lost = [test for test, found in self.lost.items() if found == how]
        if tests := [test for test in lost if test in self.broken]:
            verbs = f"passed before, is now {how}", f"passed before, are now {how}"
            yield _of(tests, *verbs) + ", and would not pass"
        if tests := [test for test in lost if test not in self.broken]:
            yield _of(tests, f"passed before, and is now {how}", f"passed before, and are now {how}")

    def _breakages(self) -> Iterator[str]:
        for only_loading, how in ((False, "now fail"), (True, "no longer load")):
            if tests := [t for t, only in self.broken.items() if only == only_loading and t not in self.lost]:
                before = "passed before, and"
                yield _of(tests, f"{before} its old version {how}s", f"{before} their old versions {how}")

    def _asides(self) -> Iterator[str]:
        if pairs := [
            f"{_short(old)} → {_short(new)}" for old, new in self.renamed.items() if old.name != new.name
        ]:
            yield f"renamed: {few(pairs, _MOST_NAMED)}"
        if moved := [old for old, new in self.renamed.items() if old.name == new.name]:
            yield _of(moved, "has", "have") + " moved to another file"
        if self.flaky:
            yield _of(self.flaky, "is", "are") + " flaky: two runs of the same code disagreed"
        yield from self.notes()


def tally(results: Results) -> str:
    passed, failed, skipped = (len(results.having(outcome)) for outcome in Outcome)
    parts = [f"{passed} {'passes' if passed == 1 else 'pass'}" if results.any_ran else "no test ran"]
    parts += [f"{failed} {'fails' if failed == 1 else 'fail'}"] if failed else []
    parts += [f"{skipped} skipped"] if skipped else []
    return ", ".join([*parts, "some did not load"] if results.unloaded else parts)


def named(tests: Collection[Test]) -> str:
    """Namesakes are told apart by their files."""
    uses = Counter(test.name for test in tests)
    return few([_short(t) + (f" in {t.file}" if uses[t.name] > 1 else "") for t in tests], _MOST_NAMED)


def _of(tests: Collection[Test], one: str, several: str) -> str:
    return f"{named(tests)} {one if len(tests) == 1 else several}"


def _short(test: Test) -> str:
    name = test.name if len(test.name) <= _LONGEST_NAME else f"{test.name[:_LONGEST_NAME]}..."
    return f'"{name}"' if " " in name else name


def _full_name(test: Test) -> str:
    return f"{test.name} in {test.file}"
