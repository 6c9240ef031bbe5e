"""The runs that make up the evidence. A test is named only if a second run says the same of it."""

from gtd_hooks.evidence.experiments import Experiments, Incomplete
from gtd_hooks.evidence.findings import MISSING, SKIPPED, Evidence
from gtd_hooks.evidence.renames import renames_among
from gtd_hooks.evidence.sides import Sides, sides_of
from gtd_hooks.git.changes import bare_patch
from gtd_hooks.suites.results import Outcome, Results, Test
from gtd_hooks.support.terminal import count


def gather(experiments: Experiments) -> Evidence:
    evidence = Evidence(experiments.now)
    if not experiments.now.are_read:
        return evidence
    try:
        sides = sides_of(experiments)
        _find_proofs(experiments, sides, evidence)
        _find_broken(experiments, sides, evidence)
        _find_lost(experiments, evidence)
        _confirm_at_the_base(experiments, evidence)
        _confirm_on_new_code(experiments, evidence)
    except Incomplete as error:
        return Evidence(experiments.now, cut_short=str(error))
    now, base = experiments.now, experiments.at_base
    evidence.has_no_base = bool(base.unloaded or base.broke_off) and not base.any_ran
    if sides.code:
        evidence.inline = [
            test for test in now.having(Outcome.PASSED) if test in now.inline and not base.passes(test)
        ]
    evidence.is_unproven = sides.changes_behaviour and not evidence.proves and not evidence.inline
    return evidence


def _find_proofs(experiments: Experiments, sides: Sides, evidence: Evidence) -> None:
    now, base = experiments.now, experiments.at_base
    affected = set(sides.affected(now))
    tests = [
        t for t in now.having(Outcome.PASSED) if t in affected or not (base.passes(t) or t in now.inline)
    ]
    if not (tests and sides.code):
        return
    with experiments.with_old(sides.code):
        old = experiments.run(f"running {count(len(tests), 'test')} on the old code", tests)
        failing = _failing_again(experiments, list(filter(old.fails, tests)), evidence)
    evidence.has_failed_step |= old.never_started
    unloaded = [t for t in tests if old.fails_to_load(t) or old.outcomes.get(t) == Outcome.SKIPPED]
    # An old test fails to load only because a new one beside it does.
    fresh = [test for test in unloaded if not base.passes(test)]
    evidence.proves = dict.fromkeys(failing, False) | dict.fromkeys(
        fresh if fresh or failing else unloaded, True
    )


def _find_broken(experiments: Experiments, sides: Sides, evidence: Evidence) -> None:
    now, base = experiments.now, experiments.at_base
    rewritten = list(filter(base.passes, sides.affected(base)))
    # In a run that is red, a test may fail just as it was written.
    others = [t for t in base.having(Outcome.PASSED) if now.fails(t) or now.fails_to_load(t)]
    others = sorted(set(others) - set(rewritten))
    if not (sides.code and (rewritten or others)):
        return
    tests = [*rewritten, *others]
    with experiments.with_old(sides.tests):
        new = experiments.run(f"running {count(len(tests), 'old test')} on the new code", tests)
        failing = _failing_again(experiments, list(filter(new.fails, tests)), evidence)
    # Where a whole package fails to compile, that takes more tests with it than we asked for.
    unloaded = tests if new.never_started else list(filter(new.fails_to_load, base.having(Outcome.PASSED)))
    evidence.has_failed_step |= new.never_started
    evidence.broken = dict.fromkeys(failing, False) | dict.fromkeys(unloaded, True)


def _find_lost(experiments: Experiments, evidence: Evidence) -> None:
    now, base = experiments.now, experiments.at_base
    passed = base.having(Outcome.PASSED)
    # A run that fails may stop early, and then what it has not reached is not lost.
    is_whole = not (now.having(Outcome.FAILED) or now.unloaded)
    gone = [test for test in passed if test not in now.outcomes] if is_whole else []
    added = [test for test in now.having(Outcome.PASSED) if test not in base.outcomes]
    if gone and added:
        patch = bare_patch(experiments.repo, experiments.base, experiments.head)
        evidence.renamed = renames_among(gone, added, patch)
    evidence.lost = {test: MISSING for test in gone if test not in evidence.renamed}
    evidence.lost |= {test: SKIPPED for test in passed if now.outcomes.get(test) == Outcome.SKIPPED}


def _failing_again(experiments: Experiments, tests: list[Test], evidence: Evidence) -> list[Test]:
    again = (
        experiments.run("repeating that run, to rule out flaky tests", tests, by_name=True)
        if tests
        else Results()
    )
    evidence.flaky += filter(again.passes, tests)
    return [test for test in tests if not again.passes(test)]


def _confirm_at_the_base(experiments: Experiments, evidence: Evidence) -> None:
    """The base's results may be old, and a test's name may hold the time of day."""
    tests = list({**evidence.lost, **evidence.broken})
    if not tests:
        return
    with experiments.with_old(experiments.changed):
        again = experiments.run("confirming the lost or broken tests at the base", tests)
    for test in tests if again.outcomes else ():
        if not again.passes(test):
            evidence.withdraw(test, is_flaky=again.fails(test))


def _confirm_on_new_code(experiments: Experiments, evidence: Evidence) -> None:
    tests = [*evidence.proves, *evidence.lost]
    if not tests:
        return
    again = experiments.on_new_code("confirming the results on the new code", tests)
    for test in tests:
        if again.passes(test) == (test in evidence.lost):
            evidence.withdraw(test, is_flaky=True)
