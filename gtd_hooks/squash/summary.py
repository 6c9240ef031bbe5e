"""Telling the user what a squash holds."""

from gtd_hooks.cycle.decisions import decisions_in
from gtd_hooks.cycle.loose_ends import unsquashed_notice, untracked_code
from gtd_hooks.cycle.refusals import describe_changes
from gtd_hooks.cycle.runs import last_runs
from gtd_hooks.git.changes import changes_between, pending_changes
from gtd_hooks.git.publishing import find_branch
from gtd_hooks.git.refs import remote_branches_with
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import readable_receipts
from gtd_hooks.receipts.rules import asks_for_receipts
from gtd_hooks.squash.new_commits import drafts_for
from gtd_hooks.squash.plan import SquashOptions, SquashPlan
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, few, inline, labelled


def dry_run_report(plan: SquashPlan, options: SquashOptions) -> str:
    repo, series = plan.position.repo, plan.series
    onto = " and ".join(oid[:7] for oid in plan.foundation.tips) or "no parent"
    lines = [f"Would squash {count(len(plan.cycle.turns), 'turn')} onto {onto}, as:"]
    lines += labelled("as it is", _named(series.untouched), most=100)
    below = series.untouched[-1].tree if series.untouched else plan.foundation.tree
    for part, draft in zip(series.parts, drafts_for(plan, options), strict=True):
        lines += [f"    {line}".rstrip() for line in draft.strip().split("\n")]
        lines += labelled("changes", describe_changes(changes_between(repo, below, part.tree)))
        below = part.tree
    if plan.unchecked and not options.force:
        lines.append(f"The check would run first, since {plan.unchecked}")
    return "\n".join([*lines, *_details(plan, options)])


def report(plan: SquashPlan, options: SquashOptions, written: list[str]) -> str:
    commits = [plan.position.repo.objects.commit(oid) for oid in written]
    lines = [f"Squashed {count(len(plan.cycle.turns), 'turn')} into {written[0][:7]}: {commits[0].subject}"]
    if commits[1:]:
        lines = [f"Squashed {count(len(plan.cycle.turns), 'turn')} into {len(commits)} commits:"]
        lines += [f"  {inline(name)}" for name in _named(commits)]
    lines += _details(plan, options)
    if options.message is not None and not options.edit and (left := decisions_in(plan.position)):
        how = {None: "", True: " --split", False: " --no-split"}[options.split]
        again = f"{hints.gtd('undo')} && {hints.gtd_squash()}{how} --edit"
        lines.append(
            f"Your message leaves out {count(len(left), 'decision')}. For a draft that has them: {again}"
        )
    return "\n".join([*lines, f"To take it back: {hints.gtd('undo')}", *_signing(plan, commits)])


def _details(plan: SquashPlan, options: SquashOptions) -> list[str]:
    cycle, series = plan.cycle, plan.series
    lines = labelled("merged in", [merged[:7] for merged in plan.foundation.tips if merged != cycle.base])
    if not plan.is_split:
        lines += labelled("adopted", _named(cycle.adopted), most=100)
        lines += labelled("folded in", _named(cycle.asides), most=100)
    lines += labelled("left out", plan.left_out, most=100)
    lines += labelled("on top", _named(plan.later))
    if plan.is_split and series.joined:
        lines += ["These could not be told apart from the turns, and are joined with them:"]
        lines += labelled("joined", _named(series.joined), most=100)
    if all(part.original for part in series.parts):
        lines.append("No turn has changed the code, so no commit has the cycle's message or its decisions.")
    return lines + _warnings(plan, options)


def _signing(plan: SquashPlan, commits: list[Commit]) -> list[str]:
    repo = plan.position.repo
    if not (plan.position.config.approvals or asks_for_receipts(repo)):
        return []
    kept = readable_receipts(commits[-1].message)
    lines = labelled("approved", [f"by {receipt.signer}, as {receipt.statement.actor}" for receipt in kept])
    if theirs := find_branch(repo, "HEAD").for_a_colleague:
        lines.append(f"Once you have pushed it, a reviewer signs it with: git fetch && gtd approve {theirs}")
    return [*lines, f"To sign it yourself: {hints.gtd('approve')}"]


def _named(commits: list[Commit]) -> list[str]:
    return [commit.label for commit in commits]


def _warnings(plan: SquashPlan, options: SquashOptions) -> list[str]:
    position, repo, lines = plan.position, plan.position.repo, []
    runs = last_runs(repo, position.workflow, plan.cycle)
    if plan.unchecked and options.force:
        lines.append(f"Warning: {plan.unchecked}")
    elif runs and not (plan.unchecked or runs[-1].is_green):
        how = (
            "had failures that were accepted"
            if plan.cycle.has_accepted(runs[-1])
            else f"ended with {runs[-1].result}"
        )
        lines.append(f"Warning: the last check ({runs[-1].commit.oid[:7]}) {how}")
    if untracked := [p for p in untracked_code(position, pending_changes(repo)) if p not in plan.closing]:
        lines.append(f"Still untracked, so not in it: {few(untracked)}")
    if pushed_to := ", ".join(remote_branches_with(repo, plan.cycle.work[0].oid)):
        lines.append(f"The old turns are on {pushed_to}. To replace them: git push --force-with-lease")
    return lines + [f"Further down, {notice}" for notice in filter(None, [unsquashed_notice(position)])]
