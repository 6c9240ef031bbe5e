"""Adding what we learn of the changed lines to the evidence."""

from itertools import groupby

from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.lines.findings import Place
from gtd_hooks.evidence.lines.markers import run_marked
from gtd_hooks.evidence.lines.mutants import run_mutants
from gtd_hooks.evidence.lines.statements import ChangedCode
from gtd_hooks.evidence.lines.suspects import suspects_in
from gtd_hooks.evidence.results import Outcome, Results
from gtd_hooks.evidence.sides import Sides

# Comments and declarations may lie between two statements of one range.
_WIDEST_GAP = 6


def measure_lines(experiments: Experiments, sides: Sides, code: ChangedCode, evidence: Evidence) -> Results:
    """Returns the results of a run of the changed tests on the new code, which can confirm the proofs."""
    now, lines = experiments.now, evidence.lines
    lines.statements, lines.unmeasured = len(code.statements), code.unmeasured
    test_files = {*sides.tests, *(test.file for test in evidence.proves)} - set(sides.code)
    lines.suspect = dict(sorted(suspects_in(experiments, code, test_files).items()))
    is_all_measured = not (code.unmeasured or code.others)
    if not code.statements or experiments.own_run.failures or not now.any_ran:
        lines.is_held_by_old_tests = is_all_measured and not (code.statements or code.has_other_changes)
        lines.unrun = _ranges(code, set()) if not (now.any_ran or experiments.own_run.failures) else []
        return Results()
    changed = {*sides.affected(now), *evidence.proves}
    passing = now.having(Outcome.PASSED)
    # With no proof, the question is whether the old tests are enough.
    marked = run_marked(
        experiments, code.statements, [t for t in passing if (t in changed) == bool(evidence.proves)]
    )
    lines.thrown_away = marked.disagreement
    if marked.disagreement:
        return Results()
    lines.unrun = _ranges(code, set(marked.reached))
    lines.is_held_by_old_tests = (
        is_all_measured and marked.is_first_enough and changed.isdisjoint(marked.first.outcomes)
    )
    if experiments.suite.mutants:
        mutated = run_mutants(experiments, code.statements, marked.reached)
        lines.unheld, lines.mutants = mutated.unheld, (mutated.tried, mutated.possible)
    return marked.first


def _ranges(code: ChangedCode, reached: set[int]) -> list[list[Place]]:
    """The statements that did not run, with neighbours together."""
    ranges: list[list[Place]] = []
    for has_run, group in groupby(enumerate(code.statements), key=lambda item: item[0] in reached):
        last, end = None, 0
        for _, statement in () if has_run else group:
            place = statement.place
            if last is None or place.file != last.file or place.line > end + _WIDEST_GAP:
                ranges.append([])
                end = 0
            ranges[-1] += [] if place == last else [place]
            last, end = place, max(end, statement.node.end_point.row + 1)
    return ranges
