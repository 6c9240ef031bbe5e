"""A built-in check's verdict, with the evidence that its turn is to record."""

from dataclasses import dataclass, field, replace

from gtd_hooks.checks.old_failures import OldFailures, old_failures
from gtd_hooks.checks.red_report import write_report
from gtd_hooks.checks.scripts import staying_at
from gtd_hooks.checks.suites import checking_head, learned_tests, suite_of
from gtd_hooks.checks.unseen_files import lent_files
from gtd_hooks.cycle.context import Context
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.rounds import diff_base, last_review
from gtd_hooks.cycle.runs import as_trailer, last_runs, latest_evidence
from gtd_hooks.evidence.comparison import gather, without_comparing
from gtd_hooks.evidence.exit_status import why_green_is_hollow, why_red_shows_nothing
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.gate import shortfall
from gtd_hooks.evidence.lab import Incomplete, Lab
from gtd_hooks.evidence.memory import recall
from gtd_hooks.evidence.phrasing import rows_of
from gtd_hooks.evidence.rows import LOOK_AT, TESTS, Row
from gtd_hooks.evidence.suite import Failure, Run
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.machine import messages
from gtd_hooks.machine.finding_kinds import STRICT_KINDS
from gtd_hooks.machine.workflow import INFORM, MUST_FAIL, OFF, REQUIRE, State, Workflow
from gtd_hooks.support import hints
from gtd_hooks.support.logs import Output
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import shell_quote

SHALLOW = "this shallow clone lacks the commit that the change started from"
UNSHALLOW = "To fetch it: git fetch --unshallow"


@dataclass
class Checked:
    """`learned` is the trailer for test files that the run has found. `lent` are ignored files to name."""

    is_red: bool = False
    rows: list[Row] = field(default_factory=list)
    learned: dict[str, str] = field(default_factory=dict)
    lent: list[str] = field(default_factory=list)
    # Set if nothing else fails.
    old: OldFailures | None = None

    @property
    def is_accepted(self) -> bool:
        return self.old is not None and self.old.are_accepted

    @property
    def trailers(self) -> dict[str, str]:
        old = {messages.OLD_FAILURES: self.old.as_trailer} if self.old else {}
        return self.learned | old | ({messages.EVIDENCE: as_trailer(self.rows)} if self.rows else {})


def run_built_in(position: Position, check: State, output: Output, timeout: float | None) -> Checked:
    context, stay, checked = position.context(), staying_at(position), Checked()
    if check.evidence != OFF and not check.in_place:
        require_the_base(position)
    base = _base_to_compare_with(context, check)
    with checking_head(position, check, suite_of(context, check), base, output, timeout) as trial:
        run, lab = trial.own_run, trial.lab
        failures = _failures(position, check, trial, checked)
        stay()
        write_report(position, check, failures, trial, checked.old.tests if checked.old else [])
        checked.lent = [] if check.in_place else lent_files(position, lab.copy.belongings)
    checked.is_red, checked.learned = bool(run.failures or failures), learned_tests(position, run.results)
    if checked.rows and not run.results.are_read:
        # The last check before a review may be a linter's, and an earlier one has run the tests.
        time_left = timeout and max(timeout - run.seconds, 0.1)
        checked.rows = _of_earlier_checks(position, check, output, time_left) or checked.rows
    return checked


def before_a_review(
    position: Position, script: State, target: str, output: Output, time_left: float | None
) -> Checked:
    """For a script that leads to the review, such as the one that finds no task left."""
    is_due = _leads_to_a_review(position.workflow, target) and not latest_evidence(position.context())
    return Checked(rows=_of_earlier_checks(position, script, output, time_left) if is_due else [])


def require_the_base(position: Position) -> None:
    if any(commit.cut_off for commit in position.cycle.commits[:1]):
        raise NoVerdict(f"cannot compare the tests: {SHALLOW}.", UNSHALLOW)


def _of_earlier_checks(
    position: Position, besides: State, output: Output, time_left: float | None
) -> list[Row]:
    repo, context, head = position.repo, position.context(), position.commit or ""
    runs = {check: run for check in _green_checks(position, besides) if (run := _recalled(position, check))}
    if not runs:
        return []
    check = max(runs, key=lambda check: runs[check].results.are_read)
    timeout = min(filter(None, [check.timeout, time_left]), default=None)
    with Lab(repo, suite_of(context, check), head, output, timeout) as lab:
        return rows_of(gather(Trial(lab, runs[check], diff_base(context, head))))


def _green_checks(position: Position, besides: State) -> list[State]:
    turns = last_runs(position.repo, position.workflow, position.cycle)
    checks = [position.workflow.states[turn.script or ""] for turn in turns if turn.is_green]
    return [check for check in checks if check.commands and check.evidence == INFORM and check is not besides]


def _recalled(position: Position, check: State) -> Run | None:
    """Its run of this very code."""
    return recall(position.repo, suite_of(position.context(), check), position.commit or "")


def _base_to_compare_with(context: Context, check: State) -> str:
    """A test that must fail is new in this round."""
    reviewed = last_review(context) if check.evidence == MUST_FAIL else ""
    return reviewed or diff_base(context, context.head)


def _failures(position: Position, check: State, trial: Trial, checked: Checked) -> list[Failure]:
    try:
        if check.evidence == MUST_FAIL:
            failures = _must_fail(trial, checked)
        else:
            failures = _must_pass(position, check, trial, checked)
    except Incomplete as error:
        raise NoVerdict(f"has no verdict: {error}.") from None
    for line in (line for failure in failures for line in failure.why if line):
        trial.lab.output.tell(line)
    return failures


def _must_pass(position: Position, check: State, trial: Trial, checked: Checked) -> list[Failure]:
    run = trial.own_run
    if run.failures or run.of_the_tests is None:
        return _unless_accepted(position, check, trial, checked)
    if why := why_green_is_hollow(trial):
        return [replace(run.of_the_tests, why=(why,))]
    passed = next(edge.target for edge in check.edges if check.passes_by(edge))
    is_due = check is not position.state or _leads_to_a_review(position.workflow, passed)
    if check.evidence == OFF and is_due:
        evidence = without_comparing(trial)
        checked.rows = rows_of(evidence) if run.results.are_read or evidence.doubts else []
    elif check.evidence == REQUIRE or is_due:
        evidence = gather(trial)
        checked.rows = rows_of(evidence)
        if advice := _required_and_lacking(check, evidence):
            return [replace(run.of_the_tests, why=advice, output=[])]
    return []


def _unless_accepted(position: Position, check: State, trial: Trial, checked: Checked) -> list[Failure]:
    failures = trial.own_run.failures
    try:
        old = old_failures(trial, position.cycle.tally.accepted, may_compare=check.evidence != OFF)
    except Incomplete:
        return failures
    if not isinstance(old, OldFailures):
        return [*filter(None, [old]), *failures]
    # The next turn may be a person's.
    evidence = without_comparing(trial) if check.evidence == OFF else gather(trial)
    checked.rows = rows_of(evidence, is_accepted=old.are_accepted)
    if advice := _required_and_lacking(check, evidence, is_red=not old.are_accepted):
        return [replace(failures[0], why=advice, output=[])]
    checked.old = old
    return [] if old.are_accepted else failures


def _required_and_lacking(check: State, evidence: Evidence, *, is_red: bool = False) -> tuple[str, ...]:
    lacking = shortfall(evidence, check.fail_on or STRICT_KINDS) if check.evidence == REQUIRE else None
    if lacking and not (is_red or lacking.what_to_do()):
        passed = next(edge.target for edge in check.edges if check.passes_by(edge))
        way_on = f"Close that gap, or go on without the check: {hints.gtd('goto')} {shell_quote(passed)}"
        raise NoVerdict(f"has no verdict, since {str(lacking).rstrip('.')}.", way_on)
    return lacking.what_to_do() if lacking else ()


def _must_fail(trial: Trial, checked: Checked) -> list[Failure]:
    run = trial.own_run
    if run.of_the_tests is None or not (run.results.are_read or run.failures):
        return run.failures
    if why := why_red_shows_nothing(trial):
        checked.rows = [(TESTS, run.results.tally), (LOOK_AT, why)]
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
