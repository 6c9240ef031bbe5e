"""The way in: two trees and a suite go in, and the evidence comes out."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from gtd_hooks.evidence.exit_status import require_a_start
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.ignored_sources import ignored_sources_relied_on
from gtd_hooks.evidence.installed import mismatches, stale_builds
from gtd_hooks.evidence.judge import judge
from gtd_hooks.evidence.lab import Incomplete, Lab
from gtd_hooks.evidence.lines.markers import Markers
from gtd_hooks.evidence.lines.measured import Lines
from gtd_hooks.evidence.lines.measuring import measure_lines
from gtd_hooks.evidence.lines.mutants import run_mutants
from gtd_hooks.evidence.lines.sources import source_in
from gtd_hooks.evidence.lines.statements import ChangedCode, changed_code
from gtd_hooks.evidence.lines.suspects import suspects_in
from gtd_hooks.evidence.memory import remember
from gtd_hooks.evidence.plan import next_run
from gtd_hooks.evidence.results import Outcome
from gtd_hooks.evidence.runners.named import readable_runners, too_old, unread_runners
from gtd_hooks.evidence.suite import Suite
from gtd_hooks.evidence.table import Table
from gtd_hooks.evidence.texts import Texts
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.git.changes import bare_patch
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import few

# Up to this, starting the runner once more costs about as much as running all tests.
_QUICK_SECONDS = 2
_TO_BE_READ = 'To mend that, see "Other runners" in docs/evidence.md of gtd-hooks'


@contextlib.contextmanager
def having_run(
    repo: Repo, base: str, head: str, suite: Suite, output: Output, timeout: float | None
) -> Iterator[Trial]:
    """Runs the suite on the commit `head`. Within the block, `gather` can compare that with `base`."""
    with Lab(repo, suite, head, output, timeout) as lab:
        trial = Trial(lab, lab.check(), base)
        if trial.own_run.failures:
            require_a_start(trial)
        else:
            remember(repo, suite, head, trial.own_run)
        yield trial


def gather(trial: Trial) -> Evidence:
    own = without_comparing(trial)
    try:
        if trial.suite.in_place:
            raise Incomplete('the check has "inPlace: true", so it runs only on your work tree')
        gaps = [*own.gaps, *ignored_sources_relied_on(trial)]
        return (
            replace(_compare(trial, gaps), doubts=own.doubts)
            if trial.now.are_read
            else replace(own, gaps=gaps)
        )
    except Incomplete as error:
        return replace(own, gaps=[*own.gaps, Gap(f"the tests were not compared with the base: {error}")])


def without_comparing(trial: Trial) -> Evidence:
    """What the check's own run shows."""
    doubts, gaps = [*too_old(trial.now), *mismatches(trial)], list(stale_builds(trial))
    if edited := trial.own_run.edited:
        doubts.append(f"the check changed {few(edited)} in its copy, so it may have passed on other code")
    if not trial.now.are_read:
        unknown = f"we cannot read what ran, so only the exit status is known. {_TO_BE_READ}"
        has_stopped = any(readable_runners(trial.lab.texts[one.name]) for one in trial.own_run.failures)
        gaps.insert(0, Gap("the command failed, and we read no test's result" if has_stopped else unknown))
    elif not trial.own_run.failures and (unread := unread_runners(trial.lab.texts, trial.suite, trial.now)):
        gaps.append(Gap(f"the command names {few(unread)}, and we read no results from that. {_TO_BE_READ}"))
    return Evidence(trial.now, gaps=gaps, doubts=doubts)


def _compare(trial: Trial, gaps: list[Gap]) -> Evidence:
    repo, trees = trial.repo, (trial.base, trial.head)
    code = changed_code(repo, *trees, trial.sides.code)
    table = trial.table(replace(trial.sides, unaltered=code.unaltered))
    old, new = (partial(source_in, repo, tree) for tree in trees)
    texts = Texts(old, new, partial(bare_patch, repo, *trees))
    markers = Markers(code, f"{trial.lab.copy.home}/markers", trial.run_edited, texts.new)
    is_quick = trial.seconds < _QUICK_SECONDS
    while experiment := next_run(table, texts, is_quick=is_quick, has_markers_left=markers.are_left):
        if not experiment.is_marked:
            table.add(experiment, trial.perform(experiment, table))
        elif results := markers.run([test for test in table.new_tests if test in (experiment.tests or ())]):
            table.add(experiment, results)
    if miscounts := table.miscounts():
        gaps = [*gaps, Gap(f"we have not read every result: {miscounts[0]}")]
    evidence, lines = judge(table, texts, gaps), _lines(trial, table, code, markers)
    return replace(evidence, lines=lines, gaps=[*evidence.gaps, *lines.gaps(trial.now.test_files)])


def _lines(trial: Trial, table: Table, code: ChangedCode, markers: Markers) -> Lines:
    now, sides = trial.now, table.sides
    changed = {test for test in table.new_tests if table.may_have_changed(test)}
    lines = measure_lines(code, markers, changed, is_red=now.is_red or now.may_have_stopped)
    test_files = set(sides.tests) - set(sides.code) | {test.file for test in table.newly_passing()}
    trees = trial.base, trial.head
    lines.suspect = suspects_in(
        trial.repo, trees, code, test_files - set(sides.code), trial.suite.is_test_file
    )
    if trial.suite.mutants:
        passing, seconds = now.having(Outcome.PASSED), trial.own_run.seconds
        lines.mutants = run_mutants(trial.run_edited, code, markers, passing, seconds)
    return lines
