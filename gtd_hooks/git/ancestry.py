"""What a cycle rests on: its base with all that was merged in, and the remotes that have it."""

from collections.abc import Iterator

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import full_name, is_ancestor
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


def default_remote_branches(repo: Repo) -> list[str]:
    """Each remote's default branch. Where no clone recorded that, the usual names stand in."""
    rows = [
        line.split(" ")
        for line in repo.git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(symref:lstrip=2)", "refs/remotes"
        ).lines
    ]
    recorded = {name.removesuffix("/HEAD"): target for name, target in rows if target}
    usual = ("main", "master", repo.setting("init.defaultbranch"))
    guessed = [
        name for name, _ in rows if name.partition("/")[0] not in recorded and name.partition("/")[2] in usual
    ]
    return [*recorded.values(), *guessed]


def trunks(repo: Repo) -> dict[str, str]:
    """The refs that this branch will be merged into, by short name."""
    if remote := default_remote_branches(repo):
        return {name: f"refs/remotes/{name}" for name in remote}
    local = _usual_local_trunks(repo)
    return (
        {} if repo.branch() in local.values() else {n: ref for n, ref in local.items() if repo.resolve(ref)}
    )


def trusted_trunks(repo: Repo, other_than: str | None = None) -> dict[str, str]:
    """Where the team's rules may be, likeliest first. Not all exist, and none is a contributor's remote."""
    local = _usual_local_trunks(repo)
    tracked = (repo.setting(f"branch.{name}.remote") for name in local)
    remote = next(filter(None, tracked), "origin")
    recorded = full_name(repo, f"refs/remotes/{remote}/HEAD")
    if other_than not in local and recorded == f"refs/remotes/{remote}/{other_than}":
        recorded = None
    refs = [recorded, *(f"refs/remotes/{remote}/{name}" for name in local), *local.values()]
    if repo.is_enabled("core.bare"):
        refs.insert(0, repo.branch())
    return {ref.split("/", 2)[2]: ref for ref in refs if ref}


def is_on_a_trunk(repo: Repo, commit: str) -> bool:
    return any(is_ancestor(repo, commit, ref) for ref in trunks(repo).values())


def fork_point(repo: Repo, tips: list[str], trunk: str | None = None) -> str | None:
    """The newest commit of the trunk that `tips` hold."""
    trunk = trunk or next(iter(trunks(repo).values()), None)
    return (repo.git("merge-base", trunk, *tips, check=False).text or None) if trunk and tips else None


def off_the_trunk(repo: Repo, tip: str, also: list[str], most: int) -> list[str] | None:
    """The newest first parents that no trunk has, and none of `also`. None if there is no such ref here."""
    local = _usual_local_trunks(repo).values()
    refs = [*also, *trunks(repo).values(), *(ref for ref in local if ref != repo.branch())]
    others = [f"^{ref}" for ref in refs if repo.resolve(ref) and not is_ancestor(repo, tip, ref)]
    return repo.git("rev-list", "--first-parent", f"-{most}", tip, *others, "--").lines if others else None


def _usual_local_trunks(repo: Repo) -> dict[str, str]:
    names = filter(None, ("main", "master", repo.setting("init.defaultbranch")))
    return {name: f"refs/heads/{name}" for name in names}
