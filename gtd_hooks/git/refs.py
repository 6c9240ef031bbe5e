"""Refs, branches and linked work trees."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from gtd_hooks.git.repo import Repo


def refs_matching(repo: Repo, *patterns: str) -> dict[str, str]:
    """The id at each, by its name."""
    return dict(
        row.split(" ")
        for row in repo.git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).lines
    )


def set_ref(repo: Repo, ref: str, oid: str) -> None:
    repo.git("update-ref", ref, oid)


def delete_refs(repo: Repo, refs: list[str]) -> None:
    if refs:
        repo.git("update-ref", "--stdin", feed="".join(f"delete {ref}\n" for ref in refs).encode())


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


# The repository's branches and linked work trees.


@dataclass(frozen=True)
class Worktree:
    """`branch` is None when detached."""

    path: str
    head: str | None
    branch: str | None
    locked: bool

    @property
    def is_there(self) -> bool:
        return os.path.lexists(os.path.join(self.path, ".git"))


def branches(repo: Repo) -> dict[str, str]:
    rows = repo.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads").lines
    return dict(row.split(" ") for row in rows)


def worktrees(repo: Repo) -> list[Worktree]:
    found = []
    for block in repo.git("worktree", "list", "--porcelain", "-z").text.split("\0\0")[:-1]:
        fields = {name: value for name, _, value in (line.partition(" ") for line in block.split("\0"))}
        if "bare" not in fields:
            head = fields["HEAD"] if fields["HEAD"].strip("0") else None
            branch = fields.get("branch", "").removeprefix("refs/heads/") or None
            path = _main_checkout(repo) if fields["worktree"] == repo.common_dir else fields["worktree"]
            found.append(Worktree(path, head, branch, "locked" in fields))
    return found


def _main_checkout(repo: Repo) -> str:
    """Git lists the git directory in its place if the two lie apart, as in a submodule."""
    if repo.git_dir == repo.common_dir:
        return repo.root
    config = os.path.join(repo.common_dir, "config")
    named = repo.git("config", "--file", config, "core.worktree", check=False).text
    return os.path.normpath(os.path.join(repo.common_dir, named))


def place_beside(repo: Repo, name: str) -> str:
    """Where a new work tree goes: beside the main one, and outside any project that has it as a submodule."""
    main = next((tree.path for tree in worktrees(repo) if tree.is_there), repo.root)
    while True:
        with open_worktree(repo, main) as inner:
            outer = inner.git("rev-parse", "--show-superproject-working-tree").text
        if not outer:
            return f"{main}-{name.replace('/', '-')}"
        main, name = outer, f"{os.path.basename(main)}-{name}"


def open_worktree(repo: Repo, path: str) -> Repo:
    """Another work tree, free of any variable that points git at this one."""
    pointers = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    return Repo(path, {name: value for name, value in repo.environment.items() if name not in pointers})


def is_branch_name(repo: Repo, name: str) -> bool:
    return not name.startswith("-") and repo.git("check-ref-format", f"refs/heads/{name}", check=False).ok


def add_worktree(repo: Repo, path: str, branch: str, commit: str) -> None:
    repo.git("worktree", "add", "--quiet", "-b", branch, path, commit)


def take_back_worktree(repo: Repo, path: str, branch: str, commit: str) -> None:
    """The reverse of `add_worktree`."""
    repo.git("worktree", "remove", "--force", path)
    repo.git("update-ref", "-d", f"refs/heads/{branch}", commit)


def remove_worktree(repo: Repo, path: str) -> str | None:
    """Why git would not, if that is so."""
    removal = repo.git("worktree", "remove", path, check=False)
    return None if removal.ok else removal.transcript
