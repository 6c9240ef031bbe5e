"""`gtd evidence`: the same runs for any branch, with no cycle and no turn."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from gtd_hooks.checks.builtin import SHALLOW, UNSHALLOW, require_the_base
from gtd_hooks.checks.suites import having_run, main_check, suite_of
from gtd_hooks.cycle.loose_ends import edited_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import require_accepted_rules
from gtd_hooks.cycle.rounds import diff_base
from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.gathering import gather
from gtd_hooks.evidence.verdicts import why_green_is_hollow
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, merge_bases
from gtd_hooks.git.trunk import fork_point
from gtd_hooks.machine.finding_kinds import UNHELD
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import few, inline, warn


@dataclass(frozen=True)
class BranchEvidence:
    """`red` says why the check fails, if it does."""

    base: str
    red: str | None
    evidence: Evidence

    def why_it_fails(self, kinds: Collection[str]) -> str | None:
        evidence = self.evidence
        if self.red:
            return "the check is red"
        if findings := evidence.findings(kinds):
            return f"there are findings of the kind {', '.join(dict(findings))}"
        return (
            None if evidence.is_whole and not evidence.why_unknown(kinds) else "the evidence is not complete"
        )


def evidence_for_branch(
    repo: Repo, revision: str | None, output: Output, kinds: Collection[str] = (), mutants: bool = False
) -> BranchEvidence:
    position = Position.at_head(repo)
    require_accepted_rules(repo, position.cycle)
    base, check = _base(position, revision), main_check(position.workflow)
    if check is None:
        raise GtdError('the workflow has no test command to run. Give one of its states a "check".')
    if not check.in_place and (edited := edited_code(position)):
        warn(f"gtd: warning: the evidence is of HEAD, without your uncommitted edits to {few(edited)}.")
    context = position.context()
    context.base = base  # The test command is detected there.
    suite = replace(suite_of(context, check), mutants=mutants or check.mutants)
    if UNHELD in kinds and not suite.mutants:
        raise GtdError(f"findings of the kind {UNHELD} come only from mutants. Add --mutants.")
    with having_run(position, check, suite, base, output, check.timeout) as experiments:
        failures = experiments.own_run.failures
        red = (
            f"The command exited with {failures[0].status}." if failures else why_green_is_hollow(experiments)
        )
        return BranchEvidence(base, red, gather(experiments))


def _base(position: Position, revision: str | None) -> str:
    repo, head = position.repo, position.commit
    if head is None:
        raise GtdError("there is no commit yet, and so no change to gather evidence for.")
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
    if base is None or base == head:
        example = hints.gtd("evidence HEAD~")
        raise GtdError(
            f"HEAD has no commit that the trunk lacks, or there is no trunk. Name a base: {example}"
        )
    return base
