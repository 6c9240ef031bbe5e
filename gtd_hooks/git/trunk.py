"""Which branches are the trunk: those that work is merged into."""

from typing import NamedTuple

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor


class TrunkBranch(NamedTuple):
    """`remote` is set on a remote's default branch. Only one that `is_trusted` can hold the team's rules."""

    name: str
    ref: str
    remote: str | None
    is_trusted: bool


def usual_names(repo: Repo) -> list[str]:
    return list(dict.fromkeys(filter(None, ("main", "master", repo.setting("init.defaultbranch")))))


def trunks(repo: Repo, other_than: str | None = None) -> list[TrunkBranch]:
    """All that this clone has, likeliest first. Where no clone recorded a default, the usual names stand in.

    `other_than` is a branch that is being worked on. In a clone of a colleague's clone, the remote's default
    branch is whichever they were on.
    """
    usual = usual_names(repo)
    own = next(filter(None, (repo.setting(f"branch.{name}.remote") for name in usual)), "origin")
    places = ("refs/remotes", *(f"refs/heads/{name}" for name in usual))
    refs = dict(
        row.split(" ") for row in repo.git("for-each-ref", "--format=%(refname) %(symref)", *places).lines
    )
    remotes = dict.fromkeys([own, *(ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/"))])
    found: dict[str, str | None] = {}
    if repo.is_enabled("core.bare") and (head := repo.branch()):
        found[head] = None
    for remote in remotes:
        found |= _trunks_of(remote, refs, usual, other_than, is_own=remote == own)
    found |= {ref: None for name in usual if (ref := f"refs/heads/{name}") in refs}
    return [
        TrunkBranch(ref.split("/", 2)[2], ref, remote, remote in (None, own)) for ref, remote in found.items()
    ]


def _trunks_of(
    remote: str, refs: dict[str, str], usual: list[str], other_than: str | None, *, is_own: bool
) -> dict[str, str | None]:
    """Each ref, with the remote if it is that remote's default branch."""
    place, found = f"refs/remotes/{remote}/", dict[str, str | None]()
    recorded = refs.get(f"{place}HEAD")
    if recorded and (other_than in usual or recorded != f"{place}{other_than}"):
        found[recorded] = remote
    for ref in (place + name for name in usual):
        if ref in refs and (is_own or not recorded):
            found.setdefault(ref, None if recorded else remote)
    return found


def merge_targets(repo: Repo) -> list[TrunkBranch]:
    """The remotes' default branches. With none, the local trunks, unless HEAD is on one."""
    found = trunks(repo)
    local = [] if repo.branch_name() in usual_names(repo) else found
    return [trunk for trunk in found if trunk.remote] or local


def is_on_a_trunk(repo: Repo, commit: str) -> bool:
    return any(is_ancestor(repo, commit, trunk.ref) for trunk in merge_targets(repo))


def fork_point(repo: Repo, tips: list[str], trunk: str | None = None) -> str | None:
    """The newest commit of the trunk that `tips` hold."""
    trunk = trunk or next((target.ref for target in merge_targets(repo)), None)
    return (repo.git("merge-base", trunk, *tips, check=False).text or None) if trunk and tips else None


def off_the_trunk(repo: Repo, tip: str, also: list[str], most: int) -> list[str] | None:
    """The newest first parents that no trunk has, and none of `also`. None if there is no such ref here."""
    refs = [*also, *(trunk.ref for trunk in trunks(repo) if trunk.ref != repo.branch())]
    others = [f"^{ref}" for ref in refs if repo.resolve(ref) and not is_ancestor(repo, tip, ref)]
    return repo.git("rev-list", "--first-parent", f"-{most}", tip, *others, "--").lines if others else None
