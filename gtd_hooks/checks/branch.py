"""`gtd evidence`: the same runs for any branch or work tree, with no cycle and no turn."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from gtd_hooks.checks.builtin import SHALLOW, UNSHALLOW, require_the_base
from gtd_hooks.checks.red_report import what_the_copy_may_explain
from gtd_hooks.checks.suites import main_check, naming_the_setting, require_no_edits, suite_of
from gtd_hooks.checks.unseen_files import hidden_edits
from gtd_hooks.cycle.loose_ends import edited_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import require_accepted_rules
from gtd_hooks.cycle.rounds import diff_base
from gtd_hooks.evidence.comparison import gather, having_run
from gtd_hooks.evidence.exit_status import NoTestRan, why_green_is_hollow
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.suite import Suite
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, merge_bases
from gtd_hooks.git.snapshot import snapshot
from gtd_hooks.git.trunk import fork_point
from gtd_hooks.git.unseen import survey
from gtd_hooks.machine.finding_kinds import UNHELD
from gtd_hooks.machine.workflow import TEST_COMMAND, State, Template
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output, new_log
from gtd_hooks.support.terminal import count, few, inline, warn


@dataclass(frozen=True)
class Request:
    """What the options of `gtd evidence` say."""

    base: str | None = None
    command: str | None = None
    is_committed: bool = False
    kinds: Collection[str] = ()
    mutants: bool = False


@dataclass(frozen=True)
class BranchEvidence:
    """`tested` names what ran. `red` says why the check fails, if it does. `hints` are possible causes."""

    base: str
    tested: str
    evidence: Evidence
    red: str | None
    hints: list[str]


def evidence_for_branch(repo: Repo, request: Request, show: Callable[[list[str]], None]) -> BranchEvidence:
    """`show` gets the output of the commands that have failed."""
    position = Position.at_head(repo)
    require_accepted_rules(repo, position.cycle)
    if position.commit is None:
        raise GtdError("there is no commit yet, and so no change to gather evidence for.")
    head = position.commit if request.is_committed else snapshot(repo, position.commit)
    base = _base(position, position.commit, request.base)
    if base == head and request.base is None:
        lacks = "HEAD has no commit that the trunk lacks" + ("" if request.is_committed else ", and no edit")
        raise GtdError(f"{lacks}. Name a base: {hints.gtd('evidence HEAD~')}")
    check = _check(position, request.command)
    suite = _suite(position, check, base, request)
    if check.in_place and request.is_committed:
        require_no_edits(position)
    elif left_out := _left_out(position, request):
        warn(f"gtd: warning: the evidence is without your uncommitted edits to {few(left_out)}.")
    guess = _as_a_guess(position, check, suite)
    advice = guess or (
        "Check --command, and that what it needs is installed." if request.command is not None else ""
    )
    with new_log(repo.own_file("logs"), check.name) as log, naming_the_setting(check, suite, advice):
        output = Output(sys.stderr, log, tell=lambda line: warn(f"gtd: {inline(line)}"))
        output.tell(f"running {few(list(suite.commands.values()))}")
        try:
            with having_run(repo, base, head, suite, output, check.timeout) as trial:
                failures = trial.own_run.failures
                show([line for failure in failures for line in failure.output])
                red = (
                    f"The command exited with {failures[0].status}."
                    if failures
                    else why_green_is_hollow(trial)
                )
                causes = [*what_the_copy_may_explain(trial), *filter(None, [guess])] if red else []
                return BranchEvidence(base, _tested(position, head, suite), gather(trial), red, causes)
        except NoTestRan as error:
            show(error.output)
            raise


def _check(position: Position, command: str | None) -> State:
    check = main_check(position.workflow)
    if command is None:
        if check is None:
            raise GtdError("the workflow has no test command to run. Name one: --command CMD")
        return check
    literal = Template("", [command], [])
    keys = {
        key: getattr(check, key) for key in ("timeout", "results", "copy", "in_place", "mutants") if check
    }
    return State("evidence", kind="script", content=literal, commands={"": literal}, **keys)


def _suite(position: Position, check: State, base: str, request: Request) -> Suite:
    context = position.context()
    context.base = base  # The test command is detected there.
    suite = replace(suite_of(context, check), mutants=request.mutants or check.mutants)
    if UNHELD in request.kinds and not suite.mutants:
        raise GtdError(f"findings of the kind {UNHELD} come only from mutants. Add --mutants.")
    return suite


def _as_a_guess(position: Position, check: State, suite: Suite) -> str:
    """What to say if the check fails, and nobody has named its command."""
    if position.config.vars(position.repo.environment).get(TEST_COMMAND):
        return ""
    commands = [suite.commands[name] for name, own in check.commands.items() if TEST_COMMAND in own.vars]
    way = f"Name the test command: {hints.gtd('evidence --command CMD')}"
    return (f"`{inline(commands[0])}` was a guess. {way}" if commands[0] else way) if commands else ""


def _left_out(position: Position, request: Request) -> list[str]:
    repo = position.repo
    return (
        edited_code(position)
        if request.is_committed
        else [*survey(repo).inner, *hidden_edits(repo, position.commit)]
    )


def _tested(position: Position, head: str, suite: Suite) -> str:
    edited = suite.code_among(changed_paths(position.repo, position.commit, head))
    return f"your work tree ({count(len(edited), 'uncommitted file')})" if edited else "HEAD"


def _base(position: Position, head: str, revision: str | None) -> str:
    repo = position.repo
    if revision is None:
        return _usual_base(position, head)
    commit = find_commit(repo, revision)
    if commit is None:
        raise GtdError(f'"{inline(revision)}" is no commit here. In a shallow clone, fetch it first.')
    # What the base has gained since is no part of this change.
    if shared := merge_bases(repo, commit, head):
        return shared[0]
    if repo.shallow_commits():
        raise GtdError(f"{SHALLOW}.", UNSHALLOW)
    raise GtdError(f'HEAD and "{inline(revision)}" have no commit in common. Name another base.')


def _usual_base(position: Position, head: str) -> str:
    repo = position.repo
    require_the_base(position)
    base = diff_base(position.context(), head) if position.cycle.under_way else fork_point(repo, [head])
    if base is None and repo.shallow_commits():
        raise GtdError(f"{SHALLOW}.", UNSHALLOW)
    return base or head
