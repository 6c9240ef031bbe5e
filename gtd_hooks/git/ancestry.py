"""What a cycle rests on: its base with all that was merged in, and the remotes that have it."""

from collections.abc import Iterator

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.writing import commit_tree, internal_commit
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
        needed = repo.git("merge-base", "--independent", *candidates).lines if candidates else []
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
        options = ("--write-tree", "--no-messages", "--allow-unrelated-histories")
        result = repo.git("merge-tree", *options, merged, tip, check=False)
        tree = result.lines[0] if result.lines else repo.tree_of(merged)
        conflicted = conflicted or not result.ok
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
    listing = repo.git(
        "rev-list", "--parents", "--reverse", "--ancestry-path", f"{first.oid}..{last.oid}", "--"
    )
    rows = [[first.oid, *first.parents], *(line.split() for line in listing.lines)]
    inside = {row[0] for row in rows}
    return [parent for row in rows for parent in row[1:] if parent not in inside]


def remote_branches_with(repo: Repo, commit: str) -> list[str]:
    """The remote-tracking branches that hold `commit`, such as `origin/topic`."""
    shape = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)"
    return [
        name for name in repo.git("for-each-ref", shape, "--contains", commit, "refs/remotes").lines if name
    ]


def remote_tips(repo: Repo) -> Iterator[tuple[str, str, str]]:
    """Each remote-tracking branch, with its tip and that commit's message."""
    shape = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2) %(objectname) %(contents)%(end)%00"
    for row in repo.git("for-each-ref", shape, "refs/remotes").fields:
        if row.strip():
            name, tip, message = row.lstrip("\n").split(" ", 2)
            yield name, tip, message
