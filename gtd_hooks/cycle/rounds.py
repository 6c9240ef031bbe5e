"""Where a cycle's work begins, and its latest round. A round begins where a review asks for more."""

from gtd_hooks.cycle.foundation import foundation_of, with_what_was_merged
from gtd_hooks.cycle.side_lines import side_lines
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.machine.cycle import Turn
from gtd_hooks.machine.messages import TREE
from gtd_hooks.machine.workflow import STEERING_DIRECTORY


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
    seen = None if is_whole else readers_review(view)
    base, drop = diff_base(view, head), view.config.workflow.end_nearest(view.cycle.state).drop
    since = since or (seen.commit.oid if seen else None)
    old = with_what_was_merged(view.repo, since, foundation_of(view.repo, view.cycle)) if since else base
    paths = changed_paths(view.repo, old, head)
    # The branch's own config says what is dropped, and must not hide code by that.
    steering = [] if with_steering else [path for path in paths if path.startswith(STEERING_DIRECTORY)]
    dropped = [path for path in drop.among(steering) if not view.repo.objects.info(f"{base}:{path}")]
    return ToReview(old, head, sorted(set(paths) - set(dropped)), dropped)


def is_the_readers(view: CycleView, turn: Turn) -> bool:
    return turn.is_persons and turn.commit.author.lower().endswith(f"<{view.repo.author_email.lower()}>")


def readers_review(view: CycleView) -> Turn | None:
    """The last review by the person who is looking now, if it still lies on the code that they saw."""
    repo, turns = view.repo, view.cycle.turns
    review = next((turn for turn in reversed(view.cycle.reviews) if is_the_readers(view, turn)), None)
    checks = (
        turn for turn in reversed(turns[: turns.index(review)] if review else []) if TREE in turn.trailers
    )
    check = next(checks, None)
    if check is None or check.trailers[TREE] == repo.tree_of(check.commit.parent):
        return review
    # A rebase has moved it. Whoever resolved a conflict may have put later code into the earlier turns.
    seen = repo.resolve(f"{check.trailers[TREE]}^{{tree}}") if check.trailers[TREE].isalnum() else None
    own = changed_paths(repo, diff_base(view, None), check.commit.oid)
    is_as_seen = seen and set(changed_paths(repo, seen, check.commit.parent)).isdisjoint(own)
    return review if is_as_seen else None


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
    return since_review(view, view.cycle.last_review)


def since_review(view: CycleView, review: Turn | None) -> set[str]:
    """The commits from `review` on, with those that were merged in."""
    commits = view.cycle.commits
    own = commits[commits.index(review.commit) if review else 0 :]
    lines = side_lines(view.repo, view.config.workflow, view.cycle)
    return {c.oid for c in [*own, *(c for line in lines if line.merged_by in own for c in line.commits)]}
