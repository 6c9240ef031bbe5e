"""Formats 2 and 3 have receipts in their approving turns. The squash keeps those that are of its change."""

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.cycle.side_lines import all_turns
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.receipts.format import Receipt, readable_receipts
from gtd_hooks.receipts.known_trees import KnownTrees
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.same_change import difference
from gtd_hooks.receipts.trunk import likely_trunks
from gtd_hooks.receipts.trusted import Editions
from gtd_hooks.squash.plan import Plan


def receipts_from_turns(plan: Plan) -> list[Receipt]:
    repo, cycle, foundation = plan.position.repo, plan.cycle, plan.foundation
    turns = (turn for turn in all_turns(repo, plan.position.workflow, cycle) if turn.follows_edge)
    stored = [receipt for turn in turns for receipt in readable_receipts(turn.commit.message)]
    policy = _policy(plan) if stored and plan.is_one_commit and not foundation.conflicted else None
    if policy is None:
        return []
    parent, change = next(reversed(foundation.tips), None), (foundation.tree, plan.tree)
    with sealed_view(repo) as view:
        known = KnownTrees(view, [cycle.commits[-1].oid], takes_any=True)
        good = {
            (receipt.signer, receipt.statement.actor): receipt
            for receipt in stored
            if not (policy.flaw_in(receipt) or difference(known, policy, receipt.statement, parent, change))
        }
    return list(good.values())[-MOST_RECEIPTS:]


def _policy(plan: Plan) -> Policy | None:
    """Until the trunk has approvals, the cycle's own rules stand in."""
    repo = plan.position.repo
    commits = [*(trunk.commit for trunk in likely_trunks(repo)[:1]), plan.cycle.commits[-1].oid]
    return next(filter(None, (Editions(repo).at(commit).policy for commit in commits)), None)
