"""Where a cycle's work begins, and its latest round. A round begins where a review asks for more."""

from collections.abc import Iterator

from gtd_hooks.cycle.foundation import foundation_of, with_what_was_merged
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.git.diffs import diff_between
from gtd_hooks.git.refs import remote_tips
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.machine.finishing import SideLine
from gtd_hooks.machine.messages import TREE
from gtd_hooks.machine.reading import read_cycle
from gtd_hooks.machine.workflow import STEERING_DIRECTORY, Workflow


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
    return turn.is_persons and is_the_readers_commit(view, turn.commit)


def is_the_readers_commit(view: CycleView, commit: Commit) -> bool:
    return commit.author.lower().endswith(f"<{view.repo.author_email.lower()}>")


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


# Other lines of the same cycle: those that were merged in, and those on a remote.


def side_lines(repo: Repo, workflow: Workflow, cycle: Cycle, *, remotes: bool = False) -> Iterator[SideLine]:
    """Those that were merged in come first, oldest first."""
    tips = _other_tips(repo, cycle, remotes=remotes)
    known = {commit.likeness for commit in cycle.commits} if tips else set()
    tips.reverse()
    while tips:
        tip, merge, remote = tips.pop()
        other = read_cycle(workflow, repo.objects.history(tip), even_if_ended=True, resuming=True)
        if other.turns and _is_same_turn(repo, other.turns[0].commit, cycle.turns[0].commit):
            commits = [commit for commit in other.commits if commit.likeness not in known]
            known |= {commit.likeness for commit in commits}
            tips += [(parent, merge, remote) for commit in commits for parent in commit.parents[1:]]
            yield SideLine(other, commits, merge, remote)


def _other_tips(repo: Repo, cycle: Cycle, *, remotes: bool) -> list[tuple[str, Commit | None, str | None]]:
    """Each with the merge that brought it, or else with its name on a remote."""
    merged = [(tip, merge, None) for merge in cycle.commits for tip in merge.parents[1:]]
    fetched = remote_tips(repo) if remotes and cycle.turns else ()
    return [*merged, *((tip, None, name) for name, tip, message in fetched if _may_be_in_a_cycle(message))]


def all_turns(repo: Repo, workflow: Workflow, cycle: Cycle) -> list[Turn]:
    """The cycle's turns, with those that were merged in standing where their merge does."""
    at: dict[str, list[Turn]] = {turn.commit.oid: [turn] for turn in cycle.turns}
    for line in side_lines(repo, workflow, cycle):
        assert line.merged_by
        at.setdefault(line.merged_by.oid, []).extend(line.turns)
    return [turn for commit in cycle.commits for turn in at.get(commit.oid, ())]


def written_by_people(view: CycleView) -> list[Commit]:
    """Their turns and asides, with those that were merged in. A merge or a pick holds others' work."""
    commits = view.cycle.peoples_commits
    for line in side_lines(view.repo, view.config.workflow, view.cycle):
        commits += [commit for commit in line.cycle.peoples_commits if commit in line.commits]
    return [
        c for c in commits if not (c.parents[1:] or c.trailers.get(messages.ASIDE) in messages.OPERATIONS)
    ]


def _may_be_in_a_cycle(message: str) -> bool:
    subject = messages.subject_of(message)
    # A forge's "update branch" is a merge with no mark of ours.
    return bool(
        messages.parse_subject(subject) or messages.trailers_of(message) or subject.startswith("Merge ")
    )


def _is_same_turn(repo: Repo, one: Commit, other: Commit) -> bool:
    return one.oid == other.oid or (
        one.likeness == other.likeness
        and diff_between(repo, one.parent, one.oid) == diff_between(repo, other.parent, other.oid)
    )
