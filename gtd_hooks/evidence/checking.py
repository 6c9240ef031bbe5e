"""A built-in check's verdict, with the evidence that its turn is to record."""

import time
from dataclasses import dataclass, field, replace

from gtd_hooks.checks.builtin import Suite, SuiteRun
from gtd_hooks.checks.logs import Output, logged
from gtd_hooks.checks.remembered import learned_tests, recall, remember
from gtd_hooks.checks.report import Failure, write_report
from gtd_hooks.checks.scripts import CheckFailed, deadline_after
from gtd_hooks.evidence.experiments import Experiments, Incomplete
from gtd_hooks.evidence.findings import tally
from gtd_hooks.evidence.gathering import gather
from gtd_hooks.evidence.verdicts import (
    what_to_do,
    why_green_is_hollow,
    why_no_test_started,
    why_red_shows_nothing,
)
from gtd_hooks.machine import messages
from gtd_hooks.machine.workflow import INFORM, MUST_FAIL, OFF, REQUIRE, State, Workflow
from gtd_hooks.referee.position import Position
from gtd_hooks.review.evidence import LOOK_AT, TESTS, Row, as_trailer, latest_evidence
from gtd_hooks.review.freshness import last_runs
from gtd_hooks.review.rounds import diff_base, last_review
from gtd_hooks.support.terminal import few


@dataclass
class Checked:
    """`litter` are files that changed during the further runs. They are no part of the verdict.

    `learned` is the trailer for test files that the run has found.
    """

    is_red: bool = False
    rows: list[Row] = field(default_factory=list)
    litter: set[str] = field(default_factory=set)
    learned: dict[str, str] = field(default_factory=dict)

    @property
    def trailers(self) -> dict[str, str]:
        return self.learned | ({messages.EVIDENCE: as_trailer(self.rows)} if self.rows else {})


def run_built_in(position: Position, check: State, output: Output, timeout: float | None) -> Checked:
    suite, deadline, context = Suite(position, check), deadline_after(timeout), position.context()
    with logged(position.repo, check.name, output) as shown:
        assert shown.log
        run, checked = suite.run(shown, timeout), Checked()
        if not run.failures:
            suite.require_no_edits()
            remember(suite, position.commit or "", run)
        base = (check.evidence == MUST_FAIL and last_review(context)) or diff_base(context, position.commit)
        with Experiments(suite, run, base, shown, deadline) as experiments:
            try:
                judge = _must_fail if check.evidence == MUST_FAIL else _must_pass
                failures = judge(experiments, run, checked)
            except Incomplete as error:
                lines = f"has no verdict: {error}. No step was taken.", "Run it again, or give it more time."
                raise CheckFailed(position, *lines) from None
        for line in (line for failure in failures for line in failure.why if line):
            shown.tell(line)
        write_report(position, check, failures, str(shown.log.name))
    checked.is_red, checked.learned = bool(run.failures or failures), learned_tests(position, run.results)
    if checked.rows and not run.results.are_read and _green_run(position, besides=check)[1]:
        # The last check before a review may be a linter's, and an earlier one has run the tests.
        return _of_earlier_checks(position, check, output, deadline and deadline - time.monotonic())
    return _with_litter(checked, experiments, output)


def before_a_review(
    position: Position, script: State, target: str, output: Output, time_left: float | None
) -> Checked:
    """For a script that leads to the review, such as the one that finds no task left."""
    is_due = _leads_to_a_review(position.workflow, target) and not latest_evidence(position.context())
    return _of_earlier_checks(position, script, output, time_left) if is_due else Checked()


def _of_earlier_checks(
    position: Position, besides: State, output: Output, time_left: float | None
) -> Checked:
    suite, run = _green_run(position, besides=besides)
    if suite is None or run is None:
        return Checked()
    deadline = deadline_after(min(filter(None, [suite.check.timeout, time_left]), default=None))
    base = diff_base(position.context(), position.commit)
    with Experiments(suite, run, base, output, deadline) as experiments:
        checked = Checked(rows=gather(experiments).rows())
    return _with_litter(checked, experiments, output)


def _must_pass(experiments: Experiments, run: SuiteRun, checked: Checked) -> list[Failure]:
    position, check = experiments.suite.position, experiments.suite.check
    if run.failures or run.of_the_tests is None:
        return run.failures
    if why := why_green_is_hollow(experiments):
        return [replace(run.of_the_tests, why=(why,))]
    passed = next(edge.target for edge in check.edges if check.passes_by(edge))
    is_due = check is not position.state or _leads_to_a_review(position.workflow, passed)
    if check.evidence == OFF:
        checked.rows = [(TESTS, tally(run.results))] if is_due and run.results.are_read else []
    elif check.evidence == REQUIRE or is_due:
        evidence = gather(experiments)
        checked.rows = evidence.rows()
        if check.evidence == REQUIRE and evidence.cut_short:
            raise Incomplete(evidence.cut_short)
        if check.evidence == REQUIRE and evidence.findings():
            return [replace(run.of_the_tests, why=what_to_do(evidence), output=[])]
    return []


def _must_fail(experiments: Experiments, run: SuiteRun, checked: Checked) -> list[Failure]:
    if run.of_the_tests is None or not (run.results.are_read or run.failures):
        return run.failures
    if run.results.are_read:
        why = why_red_shows_nothing(experiments)
    else:
        why = why_no_test_started(experiments, [line for failure in run.failures for line in failure.output])
    if why:
        checked.rows = [(TESTS, tally(run.results)), (LOOK_AT, why)]
        return []
    return run.failures or [replace(run.of_the_tests, why=("The runner reports a new test that fails.",))]


def _leads_to_a_review(workflow: Workflow, target: str) -> bool:
    """Whether a turn into `target` is the one to record the evidence, which a review needs once."""
    # Either no other check can come first, or no other script need run.
    reviews = {state for state in workflow.states.values() if state.takes_approval}
    # In a workflow that marks no approval, any turn of a person's may be the review.
    reviews = reviews or {
        state for state in workflow.states.values() if state.awaits_person and not state.initial
    }
    ahead = workflow.ahead_of(workflow.states[target], reviews)
    is_sure = not reviews.isdisjoint(ahead) and not any(state.commands for state in ahead)
    scripts = {state for state in ahead if state.kind == "script"}
    return is_sure or not reviews.isdisjoint(workflow.ahead_of(ahead[0], reviews | scripts))


def _green_run(position: Position, *, besides: State) -> tuple[Suite | None, SuiteRun | None]:
    """Of the checks that have passed this very code, the first whose results we could read."""
    turns = last_runs(position.repo, position.workflow, position.cycle)
    checks = [position.workflow.states[turn.script or ""] for turn in turns if turn.is_green]
    suites = [Suite(position, c) for c in checks if c.commands and c.evidence == INFORM and c is not besides]
    runs = [(suite, run) for suite in suites if (run := recall(suite, position.commit or ""))]
    return max(runs, key=lambda found: found[1].results.are_read, default=(None, None))


def _with_litter(checked: Checked, experiments: Experiments, output: Output) -> Checked:
    checked.litter = experiments.litter
    if checked.litter:
        output.tell(
            f"changed while the tests ran again, and left out of the turn: {few(sorted(checked.litter))}"
        )
    return checked
