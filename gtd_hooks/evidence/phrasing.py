"""The evidence in words: a few rows for a person, or each finding by itself."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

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
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.results import Outcome, named, said_of
from gtd_hooks.evidence.rows import ALSO, EDITED, GAINED, LOOK_AT, PROVES, TAKEN_OUT, TESTS, Row
from gtd_hooks.evidence.table import FAILS, Seen
from gtd_hooks.evidence.texts import Edit
from gtd_hooks.machine.finding_kinds import BROKEN, DODGED, LOST, UNPROVEN
from gtd_hooks.support.logs import without_colours
from gtd_hooks.support.terminal import count, few, shortened

_MOST_NAMED, _MOST_EDITS, _MOST_LINES, _LONGEST_LINE = 4, 3, 3, 140
# A verb of the first column goes with one test, and one of the second with several.
_PLURALS = {"is": "are", "was": "were", "It": "They", "its": "their", "version": "versions"}
_PLURALS |= {"fails": "fail", "loads": "load", "passes": "pass", "does": "do", "it": "they"}
_ERROR_LINE = re.compile(r"error|cannot|undefined|not find|failed to (?!run)", re.IGNORECASE)


class Finding(NamedTuple):
    kind: str
    message: str
    place: Place


def findings_in(evidence: Evidence) -> Iterator[Finding]:
    for kind in (LOST, BROKEN, DODGED):
        for (fact, error), verdicts in _grouped(evidence.of(kind), _fact_and_error).items():
            # One error of a compiler's is one finding, however many tests it takes with it.
            for group in [verdicts] if error else [[verdict] for verdict in verdicts]:
                test, place = group[0].test, group[0].place
                message = _sentence(group, fact, error, f"{test.name} in {test.file}")
                yield Finding(kind, message, place or Place(test.file, 1))
    if evidence.unproven:
        yield Finding(UNPROVEN, _lack_of_proof(evidence), Place(evidence.unproven[0], 1))
    yield from (Finding(*finding) for finding in evidence.lines.findings())


def rows_of(evidence: Evidence, fails_on: Collection[str] = (), *, is_accepted: bool = False) -> list[Row]:
    """A few lines, however many tests there are. A finding of a kind in `fails_on` is always shown."""
    gaps = evidence.gaps
    if evidence.results.are_read:
        rows = [(TESTS, _summary(evidence, is_accepted)), *((PROVES, text) for text in _proofs(evidence))]
    else:
        rows, gaps = [(TESTS, gaps[0].text)], gaps[1:]
    rows += _worries_about_tests(evidence)
    rows += [(LOOK_AT, gap.text) for gap in gaps if gap.is_the_changes]
    if evidence.unproven and (UNPROVEN in fails_on or not _looks_like_a_refactor(evidence)):
        rows.append((LOOK_AT, _lack_of_proof(evidence)))
    rows += [(LOOK_AT, text) for text in (*evidence.lines.worries(), *evidence.doubts)]
    rows += _with_edits(EDITED, evidence.of(CHANGED), "was changed")
    asides = [*_asides(evidence), *(gap.text for gap in gaps if not gap.is_the_changes)]
    return rows + [(ALSO, text) for text in (*asides, *evidence.notes, *evidence.lines.notes())]


def how_it_is_now(verdict: Verdict) -> str:
    """For a test that is lost or dodged."""
    if verdict.seen == Seen.SKIPPED or (verdict.kind, verdict.seen) == (LOST, Seen.PASSED_IN_PART):
        return "skipped"
    return "changed" if verdict.kind == DODGED and verdict.seen != Seen.ABSENT else "missing"


def _fact_and_error(verdict: Verdict) -> tuple[str, str]:
    if verdict.kind == BROKEN:
        how = "no longer loads" if verdict.error else "now fails"
        return f"passed before, and its old version {how}", _first_error(verdict.error)
    how = how_it_is_now(verdict)
    if verdict.kind == LOST:
        is_replaced = verdict.seen == Seen.PASSED
        return f"passed before, and is now {'hidden by a second def of its name' if is_replaced else how}", ""
    if verdict.old not in FAILS:
        return f"failed before, and is now {how}", ""
    changed = "It was changed to pass" if verdict.edit else "It passes after a change to the tests' files"
    return f"failed before, and still would. {changed if how == 'changed' else f'It is now {how}'}", ""


def _first_error(why: str) -> str:
    lines = [line for line in without_colours(why).splitlines() if line.strip()] or [""]
    return shortened(next(filter(_ERROR_LINE.search, lines), lines[0]), _LONGEST_LINE)


def _sentence(verdicts: list[Verdict], fact: str, error: str = "", name_of_one: str = "") -> str:
    tests = [verdict.test for verdict in verdicts]
    # A subtest of Go's goes without saying beside its parent.
    parents = set(tests)
    tests = [
        t for t in tests if "/" not in t.name or t._replace(name=t.name.rpartition("/")[0]) not in parents
    ]
    if len(tests) == 1:
        sentence = f"{name_of_one or named(tests)} {fact}"
    else:
        subject = count(len(tests), "test") if error and len(tests) > _MOST_NAMED else named(tests)
        sentence = f"{subject} {re.sub(r'[A-Za-z]+', lambda word: _PLURALS.get(word[0], word[0]), fact)}"
    return f"{sentence}: {error}" if error else sentence


def _grouped(
    verdicts: list[Verdict], key: Callable[[Verdict], tuple[str, str]]
) -> dict[tuple[str, str], list[Verdict]]:
    groups: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault(key(verdict), []).append(verdict)
    return groups


def _worries_about_tests(evidence: Evidence) -> Iterator[Row]:
    lost, broken = ({verdict.test for verdict in evidence.of(kind)} for kind in (LOST, BROKEN))

    def fact_and_error(verdict: Verdict) -> tuple[str, str]:
        fact, error = _fact_and_error(verdict)
        is_both = verdict.kind == LOST and verdict.test in broken
        return (fact.replace(", and", ",") + ", and would not pass" if is_both else fact), error

    verdicts = [
        *evidence.of(DODGED),
        *evidence.of(LOST),
        *(v for v in evidence.of(BROKEN) if v.test not in lost),
    ]
    groups = _grouped(verdicts, fact_and_error)
    # Each file that does not load has an error of its own.
    unloaded = [key for key in groups if key[1]]
    for key in unloaded[_MOST_EDITS:]:
        groups[unloaded[_MOST_EDITS - 1]] += groups.pop(key)
    for (fact, error), group in groups.items():
        if error or group[0].kind == LOST:
            yield LOOK_AT, _sentence(group, fact, error)
        else:
            yield from _with_edits(LOOK_AT, group, fact)


def _with_edits(label: str, verdicts: list[Verdict], fact: str) -> Iterator[Row]:
    """The rows of one table share an edit, as do tests whose helper has changed."""
    by_edit: dict[Edit | None, list[Verdict]] = {}
    for verdict in verdicts:
        has_room = verdict.edit in by_edit or len(by_edit.keys() - {None}) < _MOST_EDITS
        by_edit.setdefault(verdict.edit if has_room else None, []).append(verdict)
    for edit, group in sorted(by_edit.items(), key=lambda item: item[0] is None):
        yield label, _sentence(group, fact)
        for sign, lines in zip((TAKEN_OUT, GAINED), edit or (), strict=False):
            yield from ((sign, _clipped(line)) for line in lines[:_MOST_LINES])
            if more := len(lines[_MOST_LINES:]):
                yield sign, f"[… {count(more, 'more line')}]"


def _clipped(line: str) -> str:
    """Unlike `shortened`, it keeps the spaces: they may be all that has changed."""
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} […]"


def _looks_like_a_refactor(evidence: Evidence) -> bool:
    is_as_before = not (evidence.results.is_red or any(map(evidence.of, (LOST, BROKEN, DODGED))))
    return bool(evidence.unproven) and is_as_before and evidence.lines.is_held_by_old_tests


def _lack_of_proof(evidence: Evidence) -> str:
    return f"no test fails without the change to {few(evidence.unproven)}"


def _summary(evidence: Evidence, is_accepted: bool) -> str:
    if evidence.results.is_red:
        old, tally = evidence.of(FAILS_AS_BEFORE), evidence.results.tally
        summary = f"{tally}. {_sentence(old, 'fails as it did before')}" if old else tally
        told = {verdict.test for verdict in (*old, *evidence.of(BROKEN))}
        others = [test for test in evidence.results.having(Outcome.FAILED) if test not in told]
        summary += f". {said_of(others, 'fails', 'fail')}" if others else ""
        return f"{summary}, which you have accepted" if is_accepted else summary
    if not (_looks_like_a_refactor(evidence) and evidence.results.any_ran):
        return evidence.results.tally
    number = evidence.lines.statements
    changed = "the changed statement" if number == 1 else f"all {number} changed statements"
    passed, _, skipped = evidence.results.tally.partition(", ")
    they, run = ("it", "runs") if passed == "1 passes" else ("they", "run")
    summary = f"{passed}, as {they} did before" + (f", and {run} {changed}" if number else "")
    return f"{summary}; {skipped}" if skipped else summary


def _proofs(evidence: Evidence) -> Iterator[str]:
    broken = {verdict.heir for verdict in evidence.of(BROKEN)}
    proofs = [verdict for verdict in evidence.of(PROOF) if verdict.test not in broken]
    if failing := [proof for proof in proofs if proof.seen == Seen.FAILED]:
        yield _sentence(failing, "fails without this change")
    if weaker := [proof for proof in proofs if proof.seen != Seen.FAILED]:
        sentence = _sentence(weaker, "does not run without this change, a weaker proof than a failure")
        yield f"{sentence}: {error}" if (error := _first_error(weaker[0].error)) else sentence


def _asides(evidence: Evidence) -> Iterator[str]:
    renamed = [(verdict.test, verdict.heir) for verdict in evidence.of(RENAMED)]
    if passing := evidence.of(PASSES_ANYWAY):
        yield _sentence(passing, "is new, and passes without this change too")
    if pairs := [f"{old.shown} → {new.shown}" for old, new in renamed if old.name != new.name]:
        yield f"renamed: {few(pairs, _MOST_NAMED)}"
    if moved := [old for old, new in renamed if old.name == new.name]:
        yield said_of(moved, "has", "have") + " moved to another file"
    if rewritten := evidence.of(REWRITTEN):
        yield _sentence(rewritten, "was rewritten: other tests now have its calls and values")
    if flaky := evidence.of(FLAKY):
        yield _sentence(flaky, "is flaky: two runs of the same code disagreed")
