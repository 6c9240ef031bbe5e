"""`gtd evidence`: the same runs for any branch, with no cycle and no turn."""

from dataclasses import dataclass

from gtd_hooks.checks.builtin import Suite, suite_of
from gtd_hooks.checks.logs import Output, logged
from gtd_hooks.checks.remembered import remember
from gtd_hooks.checks.scripts import CheckFailed, deadline_after
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.gathering import gather
from gtd_hooks.evidence.verdicts import why_green_is_hollow
from gtd_hooks.git.ancestry import fork_point
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, merge_bases
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import require_accepted_rules
from gtd_hooks.referee.unchecked import edited_code
from gtd_hooks.review.rounds import diff_base
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, inline


@dataclass(frozen=True)
class BranchEvidence:
    """`red` says why the check fails, if it does."""

    base: str
    red: str | None
    evidence: Evidence

    @property
    def is_flawless(self) -> bool:
        evidence = self.evidence
        return evidence.results.are_read and not (self.red or evidence.findings() or evidence.cut_short)


def evidence_for_branch(repo: Repo, revision: str | None, output: Output) -> BranchEvidence:
    require_no_operation(repo, "gtd evidence")
    position = Position.at_head(repo)
    require_accepted_rules(repo, position.cycle)
    base, check = _base(position, revision), suite_of(position.workflow)
    if check is None:
        raise GtdError('the workflow has no test command to run. Give one of its states a "check".')
    if edited := edited_code(position):
        raise GtdError(
            f"evidence is about commits, and {few(edited)} has uncommitted edits. Commit or stash them."
        )
    context = position.context()
    context.base = base  # The test command is detected there.
    suite, deadline = Suite(position, check, context), deadline_after(check.timeout)
    with logged(repo, check.name, output) as output:
        try:
            run = suite.run(output, check.timeout)
            if not run.failures:
                suite.require_no_edits()
                remember(suite, position.commit or "", run)
        except CheckFailed as error:
            raise GtdError(error.outside_a_cycle) from None
        with Experiments(suite, run, base, output, deadline) as experiments:
            red = f"The command exited with {run.failures[0].status}." if run.failures else None
            return BranchEvidence(base, red or why_green_is_hollow(experiments), gather(experiments))


def _base(position: Position, revision: str | None) -> str:
    repo, head = position.repo, position.commit
    if head is None:
        raise GtdError("there is no commit yet, and so no change to gather evidence for.")
    if revision is None:
        base = diff_base(position.context(), head) if position.cycle.under_way else fork_point(repo, [head])
        if base is None or base == head:
            example = hints.gtd("evidence HEAD~")
            raise GtdError(
                f"HEAD has no commit that the trunk lacks, or there is no trunk. Name a base: {example}"
            )
        return base
    commit = find_commit(repo, revision)
    if commit is None:
        raise GtdError(f'"{inline(revision)}" is no commit here. In a shallow clone, fetch it first.')
    # What the base has gained since is no part of this change.
    return next(iter(merge_bases(repo, commit, head)), commit)
