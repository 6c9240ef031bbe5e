"""The runs that make up the evidence. A test is named only if a second run says the same of it."""

import re
from collections.abc import Collection, Iterator
from itertools import filterfalse

from gtd_hooks.evidence.aliases import heirs_of, in_common, shifted
from gtd_hooks.evidence.copy.copy import Version
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import MISSING, SKIPPED, Evidence
from gtd_hooks.evidence.installed import mismatches
from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.lines.measuring import measure_lines
from gtd_hooks.evidence.lines.statements import ChangedCode, changed_code
from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.sides import Sides, sides_of
from gtd_hooks.evidence.unread import unread_steps
from gtd_hooks.git.changes import bare_patch
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.project.recipes import reader_of
from gtd_hooks.project.set_up import needs_no_proof
from gtd_hooks.support.terminal import count, few

IN_PLACE = 'the check has "inPlace: true", so it runs only on your work tree'
_ONE_LINE_REPLACED = re.compile(r"^@@ -\d+ \+\d+ @@.*\n-(.{1,500})\n\+(.{1,500})$", re.MULTILINE)
_MOST_EDITS, _MOST_TESTS = 500, 2000


def without_comparing(experiments: Experiments, why: str = "") -> Evidence:
    """What the check's own run shows."""
    doubts = list(mismatches(experiments))
    if edited := experiments.own_run.edited:
        doubts.append(f"the check changed {few(edited)} in its copy, so it may have passed on other code")
    unread = []
    if not experiments.own_run.failures:
        unread = unread_steps(
            experiments.suite, experiments.now, reader_of(experiments.repo, experiments.head)
        )
    return Evidence(experiments.now, doubts=doubts, unread_steps=unread, cut_short=why)


def gather(experiments: Experiments) -> Evidence:
    if experiments.suite.in_place:
        return without_comparing(experiments, IN_PLACE)
    evidence = without_comparing(experiments)
    if not experiments.now.are_read:
        return evidence
    try:
        sides, old_tests = _old_tests_on_new_code(experiments)
        _find_proofs(experiments, sides, evidence)
        _find_broken(experiments, sides, old_tests, evidence)
        _find_lost(experiments, evidence)
        _confirm_at_the_base(experiments, evidence)
        code = changed_code(experiments.repo, experiments.base, experiments.head, sides.code)
        _confirm_on_new_code(experiments, evidence, measure_lines(experiments, sides, code, evidence))
    except Incomplete as error:
        return without_comparing(experiments, str(error))
    _note_gaps_at_the_base(experiments, evidence)
    _conclude(experiments, sides, code, evidence)
    return evidence


def _conclude(experiments: Experiments, sides: Sides, code: ChangedCode, evidence: Evidence) -> None:
    evidence.unreached = [
        t for t in evidence.unreached if t not in evidence.lost and t not in evidence.renamed
    ]
    now, base = experiments.now, experiments.at_base
    if sides.code:
        evidence.inline = [
            test for test in now.having(Outcome.PASSED) if test in now.inline and not base.passes(test)
        ]
    if not (evidence.proves or evidence.inline):
        evidence.unproven = [p for p in sides.code if p not in code.unaltered and not needs_no_proof(p)]


def _note_gaps_at_the_base(experiments: Experiments, evidence: Evidence) -> None:
    base, old_files = experiments.at_base, paths_in(experiments.repo, experiments.base)
    gaps = {*base.unloaded, *base.broke_off}
    if base.may_have_stopped:
        gaps |= (experiments.now.test_files - base.test_files).intersection(old_files)
    if base.any_ran:
        evidence.unread_at_base = sorted(gaps)
    elif base.are_read:
        evidence.has_no_base = bool(gaps)
    else:
        # A project's first tests may come with its first test command.
        had_tests = any(map(experiments.suite.is_test_file, old_files)) or bool(experiments.now.inline)
        evidence.has_no_base = had_tests or not experiments.now.test_files.isdisjoint(old_files)


def _old_tests_on_new_code(experiments: Experiments) -> tuple[Sides, Results]:
    """This run also shows whether the base's remembered results still hold."""
    sides, base = sides_of(experiments), experiments.at_base
    rewritten = sides.affected(base)
    tests = _to_hold(experiments, sides) if sides.code else []
    tests += [test for test in rewritten if experiments.is_base_remembered and not base.passes(test)]
    results = Results()
    if tests:
        what = f"running {count(len(tests), 'old test')} on the new code"
        results = experiments.run(what, experiments.with_old(sides.tests), tests)
    if experiments.is_base_remembered and _is_out_of_date(experiments, set(rewritten), results):
        experiments.forget_the_base()
        return _old_tests_on_new_code(experiments)
    return sides, results


def _to_hold(experiments: Experiments, sides: Sides) -> list[Test]:
    """The tests that passed at the base, and whose old version the check has not seen pass."""
    now, base = experiments.now, experiments.at_base
    rewritten = set(sides.affected(base))
    # In a run that is red, a test may fail just as it was written.
    return [t for t in base.having(Outcome.PASSED) if t in rewritten or now.fails(t) or now.fails_to_load(t)]


def _is_out_of_date(experiments: Experiments, rewritten: set[Test], old_tests: Results) -> bool:
    """Whether a test that was skipped or absent then, as for want of a database, may pass at the base now."""
    now, base = experiments.now, experiments.at_base
    for test in base.having(Outcome.SKIPPED):
        as_written = old_tests if test in rewritten else now
        outcome = as_written.outcomes.get(test)
        if outcome != Outcome.SKIPPED and not (outcome == Outcome.PASSED and now.passes(test)):
            return True
    return any(test not in base.outcomes and test not in now.outcomes for test in old_tests.outcomes)


def _find_proofs(experiments: Experiments, sides: Sides, evidence: Evidence) -> None:
    now, base = experiments.now, experiments.at_base
    affected = set(sides.affected(now))
    tests = [
        t for t in now.having(Outcome.PASSED) if t in affected or not (base.passes(t) or t in now.inline)
    ]
    if not (tests and sides.code):
        return
    old_code = experiments.with_old(sides.code)
    old = experiments.run(f"running {count(len(tests), 'test')} on the old code", old_code, tests)
    failing = _failing_again(experiments, old_code, list(filter(old.fails, tests)), evidence)
    evidence.has_failed_step |= old.never_started
    weaker = _weaker_proofs(tests, old, base, has_stronger=bool(failing))
    evidence.proves = dict.fromkeys(failing, False) | dict.fromkeys(weaker, True)


def _weaker_proofs(tests: list[Test], old: Results, base: Results, *, has_stronger: bool) -> list[Test]:
    """The tests that do not run on the old code."""
    unloaded = [t for t in tests if old.fails_to_load(t) or old.outcomes.get(t) == Outcome.SKIPPED]
    # An old test fails to load only because a new one beside it does.
    fresh = [test for test in unloaded if not base.passes(test)]
    return fresh if fresh or has_stronger else unloaded


def _find_broken(experiments: Experiments, sides: Sides, old_tests: Results, evidence: Evidence) -> None:
    tests = _to_hold(experiments, sides)
    if not (sides.code and tests):
        return
    failing = list(filter(old_tests.fails, tests))
    failing = _failing_again(experiments, experiments.with_old(sides.tests), failing, evidence)
    # Where a whole package fails to compile, that takes more tests with it than we asked for.
    passed = experiments.at_base.having(Outcome.PASSED)
    unloaded = tests if old_tests.never_started else list(filter(old_tests.fails_to_load, passed))
    evidence.has_failed_step |= old_tests.never_started
    evidence.broken = dict.fromkeys(failing, False) | dict.fromkeys(unloaded, True)
    evidence.unreached = [t for t in tests if t not in evidence.broken and t not in old_tests.outcomes]


def _find_lost(experiments: Experiments, evidence: Evidence) -> None:
    now, base = experiments.now, experiments.at_base
    moved = shifted(base, now)
    gone = [test for test in _gone_from(base, now) if test not in moved]
    if gone:
        evidence.renamed = _renamed(experiments, gone, set(moved.values()))
    gone = [test for test in gone if test not in evidence.renamed]
    evidence.lost = dict.fromkeys(filter(base.passes, gone), MISSING)
    skipped = [*now.having(Outcome.SKIPPED), *sorted(now.partly_skipped - base.partly_skipped)]
    evidence.lost |= {test: SKIPPED for test in skipped if base.passes(test) and test not in moved}
    evidence.gone_unseen = [test for test in gone if not base.passes(test)]


def _gone_from(base: Results, now: Results) -> list[Test]:
    # A run that fails may stop early, and then what it has not reached is not lost.
    if now.having(Outcome.FAILED) or now.unloaded:
        return []
    return [test for test in base.outcomes if test not in now.outcomes]


def _renamed(experiments: Experiments, gone: list[Test], taken: set[Test]) -> dict[Test, Test]:
    now, base = experiments.now, experiments.at_base
    added = [test for test in now.outcomes if test not in base.outcomes and test not in taken]
    if not added:
        return {}
    pairs = renames_among(gone, added, bare_patch(experiments.repo, experiments.base, experiments.head))
    return {old: new for old, new in pairs.items() if now.passes(new) or not base.passes(old)}


def _failing_again(
    experiments: Experiments, version: Version, tests: list[Test], evidence: Evidence
) -> list[Test]:
    if not tests:
        return []
    again = experiments.run("repeating what failed, to rule out flaky tests", version, tests, by_name=True)
    evidence.flaky += filter(again.passes, tests)
    return [test for test in tests if not again.passes(test)]


def _confirm_at_the_base(experiments: Experiments, evidence: Evidence) -> None:
    """The base's results may be old, and a test's name may hold the time of day."""
    tests = list({**evidence.lost, **evidence.broken})
    if not tests:
        return
    again = experiments.run("confirming the lost or broken tests at the base", experiments.old, tests)
    for test in filterfalse(again.passes, tests if again.outcomes else ()):
        if evidence.lost.get(test) != MISSING:
            evidence.withdraw(test, is_flaky=again.fails(test))
        elif test in again.outcomes:
            # A database may be down today. The test has passed, and it is gone.
            evidence.broken.pop(test, None)
        else:
            evidence.withdraw(test, is_flaky=False)
            evidence.gone_unseen.append(test)
    now, base = experiments.now, experiments.at_base
    added = [test for test in now.having(Outcome.PASSED) if test not in base.outcomes]
    for test in heirs_of(evidence.lost, experiments.aliases, added):
        del evidence.lost[test]


def _confirm_on_new_code(experiments: Experiments, evidence: Evidence, marked: Results) -> None:
    """A test that passes only after others fails on the old code too, and proves nothing."""
    tests = [*(test for test in evidence.proves if not marked.passes(test)), *evidence.lost]
    if not tests:
        return
    what = "confirming the results on the new code"
    again = experiments.run(what, experiments.new, tests, by_name=True)
    if not all(again.passes(test) for test in tests if test in evidence.proves):
        again = experiments.run(f"{what}, with the rest of their files", experiments.new, tests)
    for test in tests:
        is_back = again.passes(test) and test not in again.partly_skipped
        if is_back if test in evidence.lost else not again.passes(test):
            evidence.withdraw(test, is_flaky=True)


# Telling a test that was renamed or moved from one that was deleted while another was added.


def renames_among(gone: Collection[Test], added: Collection[Test], patch: str) -> dict[Test, Test]:
    """`patch` has no lines of context. A rename changes the line with the name, and not those around it."""
    by_name: dict[str, list[Test]] = {}
    for test in added:
        by_name.setdefault(test.name, []).append(test)
    edits = list(dict.fromkeys(_edits(patch)))[:_MOST_EDITS]
    renames = {}
    for number, test in enumerate(gone):
        names = (
            [test.name.replace(old, new) for old, new in edits if old in test.name]
            if number < _MOST_TESTS
            else []
        )
        if found := next((by_name[name] for name in [*names, test.name] if by_name.get(name)), None):
            renames[test] = next((other for other in found if other.file == test.file), found[0])
            found.remove(renames[test])
    return renames


def _edits(patch: str) -> Iterator[tuple[str, str]]:
    """The words that each lone changed line had and has."""
    for lines in _ONE_LINE_REPLACED.findall(patch):
        old, new = (re.findall(r"\w+|\W", line) for line in lines)
        start = len(in_common(old, new))
        end = len(in_common(old[start:][::-1], new[start:][::-1]))
        # Where words were only added, the one before them shows the place.
        start = max(start - 1, 0) if start + end == len(old) else start
        was, now = ("".join(words[start : len(words) - end]) for words in (old, new))
        if was:
            yield was, now
            yield was.replace(" ", "_"), now.replace(" ", "_")  # As go spells a subtest.
