"""Where a cycle's work begins, and its latest round. A round begins where a review asks for more."""

from gtd_hooks.git.ancestry import foundation_of, with_what_was_merged
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.review.side_lines import side_lines
from gtd_hooks.review.view import CycleView


class ToReview:
    """From `old` to `new`, `paths` are to be read. `left_out` are steering files that the squash drops."""

    def __init__(self, old: str, new: str, paths: list[str], left_out: list[str]) -> None:
        self.old = old
        self.new = new
        self.paths = paths
        self.left_out = left_out


def to_review(
    view: CycleView, *, is_whole: bool = False, since: str | None = None, with_steering: bool = False
) -> ToReview:
    head = view.cycle.commits[-1].oid
    base, drop = diff_base(view, head), view.config.workflow.end_nearest(view.cycle.state).drop
    if since:
        since = with_what_was_merged(view.repo, since, foundation_of(view.repo, view.cycle))
    old = since or ("" if is_whole else last_review(view)) or base
    paths = changed_paths(view.repo, old, head)
    dropped = (
        [] if with_steering else [p for p in drop.among(paths) if not view.repo.objects.info(f"{base}:{p}")]
    )
    return ToReview(old, head, sorted(set(paths) - set(dropped)), dropped)


def diff_base(view: CycleView, head: str | None) -> str:
    if not view.cycle.commits:
        return head or view.repo.empty_tree
    foundation = foundation_of(view.repo, view.cycle)
    return foundation.tips[0] if len(foundation.tips) == 1 else foundation.tree


def last_review(view: CycleView) -> str:
    review = view.cycle.last_review
    if review is None:
        return ""
    return with_what_was_merged(view.repo, review.commit.oid, foundation_of(view.repo, view.cycle))


def this_round(view: CycleView) -> set[str]:
    """Its commits, from the review on, with those that were merged in."""
    commits, review = view.cycle.commits, view.cycle.last_review
    own = commits[commits.index(review.commit) if review else 0 :]
    lines = side_lines(view.repo, view.config.workflow, view.cycle)
    return {c.oid for c in [*own, *(c for line in lines if line.merged_by in own for c in line.commits)]}
