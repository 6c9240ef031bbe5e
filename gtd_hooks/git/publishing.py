"""Putting rewritten commits in the place of a branch, here or on its remote."""

from dataclasses import dataclass

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, full_name
from gtd_hooks.git.trunk import trunks
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, shell_quote

# A hook manager's hooks are code from the work tree, which may be that very branch's.
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


@dataclass(frozen=True)
class Branch:
    """`ref` is None for a commit that was named in another way. `remote` is None if it has no place there.

    `lease` is where the branch `name` is known to be on that remote, or "" if it is not there.
    """

    tip: str
    ref: str | None = None
    remote: str | None = None
    name: str = ""
    lease: str = ""

    @property
    def is_local(self) -> bool:
        return bool(self.ref and self.ref.startswith("refs/heads/"))

    @property
    def for_a_colleague(self) -> str | None:
        """The arguments with which `gtd approve` takes it in another clone."""
        return self.remote and f"{shell_quote(f'{self.remote}/{self.name}')} --push"


def remote_names(repo: Repo) -> list[str]:
    """Longest first, since one may begin with another."""
    return sorted(repo.git("remote").lines, key=len, reverse=True)


def find_branch(repo: Repo, revision: str) -> Branch:
    remotes = remote_names(repo)
    tip, ref = _tip_and_ref(repo, revision, remotes)
    for remote in remotes:
        if ref.startswith(prefix := f"refs/remotes/{remote}/"):
            return Branch(tip, ref, remote, ref.removeprefix(prefix), tip)
    return _local_branch(repo, tip, ref, remotes) if ref.startswith("refs/heads/") else Branch(tip)


def _tip_and_ref(repo: Repo, revision: str, remotes: list[str]) -> tuple[str, str]:
    """A name that only one remote has will do, as for `git switch`."""
    fetched = [] if find_commit(repo, revision) else [f"refs/remotes/{name}/{revision}" for name in remotes]
    found = [ref for ref in fetched if find_commit(repo, ref)]
    named = found[0] if len(found) == 1 else revision
    if tip := find_commit(repo, named):
        return tip, full_name(repo, named) or ""
    fix = "Name the remote too, as in origin/NAME" if found else "If it is on a remote, first run: git fetch"
    raise GtdError(f'"{inline(revision)}" is no branch or commit here. {fix}')


def _local_branch(repo: Repo, tip: str, ref: str, remotes: list[str]) -> Branch:
    name = ref.removeprefix("refs/heads/")
    keys = (f"branch.{name}.pushremote", "remote.pushdefault", f"branch.{name}.remote")
    remote = next(filter(None, map(repo.setting, keys)), "origin")
    lease = repo.resolve(f"refs/remotes/{remote}/{name}") or ""
    upstream = full_name(repo, f"{name}@{{upstream}}")
    # As for `git push`, a branch that follows one of another name leaves in doubt which is meant.
    is_in_doubt = upstream and not lease and all(upstream != trunk.ref for trunk in trunks(repo))
    return Branch(tip, ref, None if is_in_doubt or remote not in remotes else remote, name, lease)


def branches_under(repo: Repo, branch: Branch, commit: str) -> list[str]:
    """Other branches that have `commit`, and that `branch` goes beyond."""
    options = ("--format=%(refname:short)", f"--contains={commit}", f"--no-contains={branch.tip}")
    names = repo.git("for-each-ref", *options, "refs/heads", "refs/remotes").lines
    return [name for name in names if not f"/{name}".endswith(f"/{branch.name}")]


def lacks_remote_commits(repo: Repo, branch: Branch) -> bool:
    """Whether a push would drop commits that the local branch has never had."""
    if not (branch.is_local and branch.lease and branch.ref):
        return False
    earlier = repo.git("rev-list", "--walk-reflogs", "-100", branch.ref, "--", check=False).lines
    return bool(repo.git("rev-list", "-1", branch.lease, "--not", branch.tip, *earlier, "--").stdout)


def move_branch(repo: Repo, ref: str, old: str, new: str) -> None:
    """`new` has the same tree, so a work tree that is on this branch needs no update."""
    repo.git(*_NO_HOOKS, "update-ref", "-m", "gtd: approve", ref, new, old)


def push_arguments(repo: Repo, branch: Branch, new: str) -> list[str]:
    """`new` is the tip with new messages. New files need the pre-push hook, by which Git LFS uploads them."""
    lease = f"--force-with-lease={branch.name}:{branch.lease}"
    skip = ["--no-verify"] if _remote_has_the_files(repo, branch) else []
    return ["push", *skip, lease, "--", branch.remote or "", f"{new}:refs/heads/{branch.name}"]


def push(repo: Repo, branch: Branch, new: str) -> str | None:
    """What git said, if it failed."""
    only_messages = (*_NO_HOOKS, "-c", "push.recurseSubmodules=no")
    settings = (
        "-c",
        "push.followTags=false",
        *(only_messages if _remote_has_the_files(repo, branch) else ()),
    )
    result = repo.git(*settings, *push_arguments(repo, branch, new), check=False)
    return None if result.ok else result.transcript


def _remote_has_the_files(repo: Repo, branch: Branch) -> bool:
    """Trees are compared, since an earlier approval that was not pushed has changed the commits' ids."""
    if not branch.lease:
        return False
    trees = ("rev-list", "--no-commit-header", "--format=%T")
    theirs = repo.git(*trees, branch.lease, f"^{branch.tip}", "--").lines
    return set(repo.git(*trees, branch.tip, f"^{branch.lease}", "--").lines) <= set(theirs)
