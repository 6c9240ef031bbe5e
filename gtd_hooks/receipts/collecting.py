"""The receipts for a squash: those of the cycle's approvals that are of this very change."""

from dataclasses import dataclass

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.git.ancestry import Foundation
from gtd_hooks.git.changes import changed_paths, changes_between
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle, Turn
from gtd_hooks.receipts.format import BadReceipt, Receipt, parse_receipt
from gtd_hooks.receipts.known_trees import KnownTrees
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.same_change import difference
from gtd_hooks.referee.position import Position
from gtd_hooks.review.side_lines import all_turns
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import inline, shell_quote


@dataclass(frozen=True)
class Collected:
    """`refusal` says, in lines, why the cycle's own approvals are not all there.

    `wanted` says which further approvals the commit will need.
    """

    receipts: list[Receipt]
    refusal: list[str]
    wanted: str | None = None


def collect_receipts(
    position: Position, cycle: Cycle, policy: Policy, foundation: Foundation, tree: str
) -> Collected:
    repo, parent = position.repo, next(reversed(foundation.tips), None)
    good: dict[tuple[str, str], Receipt] = {}
    flaws: dict[str, str] = {}
    with sealed_view(repo) as view:
        known = KnownTrees(view, [cycle.commits[-1].oid], takes_any=True)
        for turn in reversed(all_turns(repo, position.workflow, cycle)):
            if not turn.follows_edge or messages.APPROVED_BY not in turn.trailers:
                continue
            try:
                receipt = parse_receipt(turn.trailers[messages.APPROVED_BY])
            except BadReceipt as error:
                flaws.setdefault(turn.actor, f"the receipt in {turn.commit.oid[:7]} {error}")
                continue
            approved = receipt.statement
            if flaw := policy.flaw_in(receipt) or difference(
                known, policy, approved, parent, (foundation.tree, tree)
            ):
                given = f"the approval by {receipt.signer} in {turn.commit.oid[:7]}"
                flaws.setdefault(approved.actor, f"{given} does not cover this squash: {flaw.text}")
            elif not foundation.conflicted:
                good.setdefault((approved.actor, receipt.signer), receipt)
    receipts = list(good.values())[:MOST_RECEIPTS][::-1]
    # The cycle's workflow may have no state for a required actor, who then approves the squash.
    approvers = {state.actor for state in position.workflow.states.values() if state.takes_approval}
    actors = [actor for actor in policy.required if actor in approvers]
    changes, shortfall = changes_between(repo, foundation.tree, tree), policy.missing_actor(receipts, actors)
    wanted = policy.shortfall(receipts, changes)
    if not (shortfall and wanted):
        return Collected(receipts, [], wanted.text if wanted else None)
    lacking = [a for a in actors if not any(r.statement.actor == a for r in receipts)]
    reasons = [flaws[actor] for actor in lacking if actor in flaws] or [f"{shortfall.text}, with a signature"]
    return Collected([], [*map(inline, reasons), _approving_again(position, cycle, lacking or actors[-1:])])


def _approving_again(position: Position, cycle: Cycle, actors: list[str]) -> str:
    """From the earliest state at which one of `actors` last had their say."""
    last = {turn.source.actor: turn for turn in cycle.turns if turn.source.takes_approval and turn.is_persons}
    turn: Turn | None = next((t for t in cycle.turns if t in (last.get(actor) for actor in actors)), None)
    if cycle.state.initial:
        # From there, an override would start another cycle.
        base = f" --base {cycle.base[:12]}" if cycle.base else ""
        return (
            f'To approve again, with all its commits kept: {hints.gtd("start --adopt")}{base} "What it does"'
        )
    if turn is None or turn.commit.parent is None:
        state = next(s for s in position.workflow.states.values() if s.takes_approval)
        return f"To have it approved: {hints.gtd('goto')} {shell_quote(state.name)}"
    before = turn.commit.parent
    changed = set(changed_paths(position.repo, before, position.commit))
    steering = [shell_quote(f":/{path}") for path in sorted(changed) if position.workflow.routes_on(path)]
    restore = f"git restore -SW --source={before[:12]} -- {' '.join(steering)} && " if steering else ""
    back = f"{restore}{hints.gtd('goto')} {shell_quote(turn.source.name)}"
    return f"To approve again, first go back to the review: {back}"
