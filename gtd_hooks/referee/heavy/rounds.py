"""The names in templates that look back over a cycle. A round begins where a review asks for more."""

from __future__ import annotations

from gtd_hooks.git.heavy.ancestry import foundation_of, with_what_was_merged
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.heavy.freshness import find_unchecked
from gtd_hooks.referee.heavy.side_lines import side_lines


def diff_base(context: Context) -> str:
    if not context.cycle.commits:
        return context.head or context.repo.empty_tree
    foundation = foundation_of(context.repo, context.cycle)
    return foundation.tips[0] if len(foundation.tips) == 1 else foundation.tree


def last_review(context: Context) -> str:
    review = context.cycle.last_review
    if review is None:
        return ""
    return with_what_was_merged(context.repo, review.commit.oid, foundation_of(context.repo, context.cycle))


def this_round(context: Context) -> set[str]:
    """Its commits, from the review on, with those that were merged in."""
    commits, review = context.cycle.commits, context.cycle.last_review
    own = commits[commits.index(review.commit) if review else 0 :]
    lines = side_lines(context.repo, context.config.workflow, context.cycle)
    return {c.oid for c in [*own, *(c for line in lines if line.merged_by in own for c in line.commits)]}


def needs_recheck(context: Context) -> bool:
    head, workflow = context.head, context.config.workflow
    return bool(
        head and context.state.takes_approval and find_unchecked(context.repo, workflow, context.cycle, head)
    )
