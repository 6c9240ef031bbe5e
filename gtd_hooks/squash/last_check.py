"""No squash lands code that no check has seen, as after a rebase, a merge or an aside since the approval."""

import sys

from gtd_hooks.checks.off_the_record import fails_only_as_before, red_report
from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.runs import last_runs
from gtd_hooks.git.changes import changes_between, touched_by
from gtd_hooks.machine.cycle import Turn
from gtd_hooks.machine.workflow import MUST_FAIL, State
from gtd_hooks.masking.mask import Mask
from gtd_hooks.squash.plan import SquashOptions, SquashPlan
from gtd_hooks.squash.refusing import Objected
from gtd_hooks.support import hints
from gtd_hooks.support.clip import clip
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output, new_log
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, shell_quote, warn

_MOST_SHOWN = 3000


class UncommittedCode(GtdError):
    """The closing turn changes code, and a check runs only on HEAD."""


def require_checked(plan: SquashPlan, head: str | None, options: SquashOptions) -> None:
    """It checks HEAD, whose code the branch will have. So a later commit may mend a cycle below it."""
    if not plan.unchecked:
        return
    repo, workflow = plan.position.repo, plan.position.workflow
    if code := workflow.code_among(set(plan.closing).difference(plan.left_out)):
        raise UncommittedCode(
            f"the last turn changes {few(code)}, which must be checked, and a check runs only on a commit.",
            f"Commit that turn, and then run: {hints.gtd_squash()}",
        )
    position = Position(repo, head, plan.position.config, plan.cycle)
    runs = {run.script: run for run in last_runs(repo, workflow, plan.cycle)}
    warn(f"gtd: the check runs before the squash, since {plan.unchecked}")
    for check in _checks_to_run(position, runs):
        earlier = runs.get(check.name)
        accepted = earlier if earlier and _was_red(position, check, earlier) else None
        _require_green(plan, position, check, accepted, options)


def _checks_to_run(position: Position, runs: dict[str | None, Turn]) -> list[State]:
    """Those that the cycle last went through. With none, all that run the tests."""
    workflow = position.workflow
    checks = [s for s in workflow.states.values() if s.name in workflow.checks and s.evidence != MUST_FAIL]
    return (
        [check for check in checks if check.name in runs]
        or [check for check in checks if check.commands or check.runs_test_command]
        or [check for check in checks if check is workflow.main_check]
    )


def _was_red(position: Position, check: State, run: Turn) -> bool:
    """A script may write its report and exit with 0."""
    edge = check.edge_fired_by(changes_between(position.repo, run.commit.parent, run.commit.oid))
    return not (run.is_green and (check.commands or (edge and check.passes_by(edge))))


def _require_green(
    plan: SquashPlan, position: Position, check: State, accepted: Turn | None, options: SquashOptions
) -> None:
    timeout = min(filter(None, [check.timeout, options.time_left]), default=None)
    with new_log(position.repo.own_file("logs"), check.name) as log:
        output = Output(sys.stderr, log)
        try:
            report = red_report(position, check, output, timeout, plan.closing)
            if report is None:
                warn(f'gtd: "{check.name}" is green.')
                return
            report = Mask.of(position.repo).text(report)
            if accepted and fails_only_as_before(position, accepted, report, output, timeout):
                warn(f'gtd: "{check.name}" has only the failure that was accepted.')
                return
        except NoVerdict as error:
            lines = [f'"{check.name}" {error.fact}', *error.advice, f"Its output: {log.name}"]
            raise _refusal(position, lines, f"Then run again: {options.again}", options) from None
    lines = [f'"{check.name}" is red on the code that would land.']
    lines += [f"  | {line}".rstrip() for line in clip(report.strip(), _MOST_SHOWN).splitlines() if line]
    if log.name.rpartition("/")[2] not in report:
        lines.append(f"Its output: {log.name}")
    if accepted:
        lines.append("We cannot show that this is only the failure that was accepted.")
    raise _refusal(
        position, lines, f"To send the work back to the agent: {_sending_back(plan, check)}", options
    )


def _refusal(position: Position, lines: list[str], way_on: str, options: SquashOptions) -> Objected:
    is_agent = committer(position.repo).is_agent
    last = "That is for a person to do." if is_agent else f"To squash anyway: {options.again} --force"
    return Objected(f"refusing to squash: {lines[0]}", *lines[1:], way_on, last)


def _sending_back(plan: SquashPlan, check: State) -> str:
    """The check then fails in a turn of its own, which gives the agent its report."""
    cycle, last = plan.cycle, plan.cycle.turns[-1]
    commands = [f"{hints.gtd('goto')} {shell_quote(check.name)}", hints.gtd_loop()]
    if cycle.state.initial and last.commit == cycle.commits[-1] and not plan.later:
        # Otherwise the override would begin a second cycle.
        commands.insert(0, hints.gtd("undo"))
    elif plan.position.workflow.finale_after(last.source):
        # The agent's next message may be the same, and git would see no turn in it.
        written = set(touched_by(plan.position.repo, last.commit)).intersection(plan.left_out)
        commands[:0] = [f"git rm -q --ignore-unmatch {shell_quote(f':/{path}')}" for path in sorted(written)]
    return " && ".join(commands)
