"""The entries of `git stash list`."""

from __future__ import annotations

from gtd_hooks.git.repo import Repo


def stashes(repo: Repo) -> list[tuple[str, str]]:
    """Each entry of `git stash list`, oldest first, with its description."""
    if not repo.resolve("refs/stash"):
        return []
    log = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--")
    return [(oid, text) for oid, _, text in (row.partition(" ") for row in repo.git(*log).lines[::-1])]


def store_stash(repo: Repo, oid: str, description: str) -> bool:
    return repo.git("stash", "store", "--quiet", "--message", description, oid, check=False).ok
