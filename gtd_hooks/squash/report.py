"""Telling the user what a squash holds."""

from __future__ import annotations

from gtd_hooks.git.ancestry import remote_branches_with
from gtd_hooks.git.changes import changes_between, pending_changes
from gtd_hooks.machine import messages
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.referee.unchecked import unchecked_code, untracked_code
from gtd_hooks.squash.message import unquoted_notes
from gtd_hooks.squash.plan import Plan, SquashOptions
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, few, labelled


def dry_run_report(plan: Plan, options: SquashOptions) -> str:
    onto = " and ".join(oid[:7] for oid in plan.foundation.tips) or "no parent"
    changes = changes_between(plan.position.repo, plan.foundation.tree, plan.tree)
    lines = [
        f"Would squash {count(len(plan.cycle.turns), 'turn')} onto {onto}, as:",
        *(f"    {line}".rstrip() for line in plan.draft.strip().split("\n")),
        *labelled("changes", describe_changes(changes)),
        *_details(plan, options),
    ]
    return "\n".join(lines)


def report(plan: Plan, options: SquashOptions, commit: str, message: str) -> str:
    turns = count(len(plan.cycle.turns), "turn")
    headline = f"Squashed {turns} into {commit[:7]}: {messages.subject_of(message)}"
    return "\n".join([headline, *_details(plan, options), f"To take it back: {hints.gtd('undo')}"])


def _details(plan: Plan, options: SquashOptions) -> list[str]:
    position, cycle = plan.position, plan.cycle
    receipts = plan.approvals.receipts if plan.approvals else []
    lines = [
        *labelled("merged in", [merged[:7] for merged in plan.foundation.tips if merged != cycle.base]),
        *labelled("adopted", [f"{commit.oid[:7]} {commit.subject}" for commit in cycle.adopted], most=100),
        *labelled("folded in", [f"{aside.oid[:7]} {aside.subject}" for aside in cycle.asides], most=100),
        *labelled("left out", plan.left_out, most=100),
        *labelled("approved", [f"by {receipt.signer}, as {receipt.statement.actor}" for receipt in receipts]),
    ]
    if plan.approvals and options.force:
        lines.append("Warning: with --force it has no receipt, so gtd verify --receipts will refuse it.")
    if options.message is None and not position.state.is_finale:
        lines += labelled("also said", unquoted_notes(cycle, plan.draft))
    return lines + _warnings(plan)


def _warnings(plan: Plan) -> list[str]:
    position, repo, lines = plan.position, plan.position.repo, []
    if warning := unchecked_code(position, plan.cycle, plan.tree, ignore=plan.left_out, finishing=True):
        lines.append(f"Warning: {warning}")
    if untracked := [p for p in untracked_code(position, pending_changes(repo)) if p not in plan.closing]:
        lines.append(f"Still untracked, so not in it: {few(untracked)}")
    if pushed_to := ", ".join(remote_branches_with(repo, plan.cycle.work[0].oid)):
        lines.append(f"Its turns are on {pushed_to}. To replace them there: git push --force-with-lease")
    return lines
