"""What a cycle rests on: its base with all that was merged in."""

from gtd_hooks.git.commits import commit_tree, internal_commit, merged_tree
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import ancestry_path, independent, is_ancestor
from gtd_hooks.machine.cycle import Cycle


class Foundation:
    """`tips` are the fewest commits that hold the base and all that was merged in. `tree` is their merge."""

    # No dataclass: the message at a review needs this, and that import would cost its hook a tenth more.
    def __init__(self, tips: list[str], tree: str, conflicted: bool = False) -> None:
        self.tips = tips
        self.tree = tree
        self.conflicted = conflicted


def foundation_of(repo: Repo, cycle: Cycle) -> Foundation:
    tips = [cycle.base] if cycle.base else []
    if any(len(commit.parents) > 1 for commit in cycle.work):
        candidates = list(dict.fromkeys([*tips, *_merged_in(repo, cycle)]))
        needed = independent(repo, candidates) if candidates else []
        tips = [tip for tip in candidates if tip in needed]
    if len(tips) < 2:
        return Foundation(tips, repo.tree_of(tips[0] if tips else None))
    return _merged(repo, tips)


def with_what_was_merged(repo: Repo, commit: str, foundation: Foundation) -> str:
    """`commit`, or if more has been merged in since, a tree that has that too."""
    merged = on_foundation(repo, commit, foundation)
    return merged.tree if merged.tips[1:] else commit


def picked(repo: Repo, old: str, new: str, onto: str) -> str | None:
    """The tree `onto`, with the change between the other two. None after a conflict."""
    root = internal_commit(repo, old, [])
    merged = _merged(repo, [internal_commit(repo, tree, [root]) for tree in (onto, new)])
    return None if merged.conflicted else merged.tree


def on_foundation(repo: Repo, commit: str, foundation: Foundation) -> Foundation:
    """`commit`, with all that has been merged in since."""
    newer = [tip for tip in foundation.tips if not is_ancestor(repo, tip, commit)]
    return _merged(repo, [commit, *newer]) if newer else Foundation([commit], repo.tree_of(commit))


def _merged(repo: Repo, tips: list[str]) -> Foundation:
    merged, tree, conflicted = tips[0], "", False
    for tip in tips[1:]:
        result, is_clean = merged_tree(repo, merged, tip)
        tree, conflicted = result or repo.tree_of(merged), conflicted or not is_clean
        merged = internal_commit(repo, tree, [merged, tip])
    return Foundation(tips, tree, conflicted)


def parents_on(repo: Repo, foundation: Foundation) -> list[str]:
    """The parents for a squash: one, unless what was merged in conflicts with the base."""
    if len(foundation.tips) < 2 or foundation.conflicted:
        return foundation.tips
    merged = ", ".join(tip[:7] for tip in foundation.tips[1:])
    return [commit_tree(repo, foundation.tree, foundation.tips, f"Merge commit {merged}\n")]


def _merged_in(repo: Repo, cycle: Cycle) -> list[str]:
    """Parents from outside the cycle. A merged branch that grew from the cycle's own turns is inside it."""
    first, last = cycle.work[0], cycle.work[-1]
    rows = [[first.oid, *first.parents], *ancestry_path(repo, first.oid, last.oid)]
    inside = {row[0] for row in rows}
    return [parent for row in rows for parent in row[1:] if parent not in inside]
