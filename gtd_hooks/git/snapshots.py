"""Copies of all uncommitted work, kept as `refs/gtd/saved/<number>`.

Each is shaped like a stash: its tree is the work tree, and its parents are HEAD and the index.
"""

from __future__ import annotations

import time

from gtd_hooks.git.index import IndexEntry, tree_with
from gtd_hooks.git.kept import KEEP, forget
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.writing import internal_commit

_PREFIX = "refs/gtd/saved/"


def save_snapshot(
    repo: Repo, head: str | None, staged: dict[str, IndexEntry], on_disk: dict[str, IndexEntry]
) -> str:
    """Returns its ref, which is an earlier one's if that holds the same."""
    index = internal_commit(repo, tree_with(repo, head, staged), [head], "The index")
    tree, parents = tree_with(repo, head, on_disk), [*filter(None, [head]), index]
    while True:
        rows = repo.git("for-each-ref", "--format=%(refname:lstrip=3) %(tree) %(parent)", _PREFIX).lines
        saved = {int(number): held for number, *held in map(str.split, rows) if number.isdecimal()}
        newest = max(saved, default=0)
        if saved.get(newest) == [tree, *parents]:
            return f"{_PREFIX}{newest}"
        ref = f"{_PREFIX}{newest + 1}"
        commit = internal_commit(repo, tree, parents, "Uncommitted work", int(time.time()))
        # A loop in another work tree may take the number first.
        if repo.git("update-ref", ref, commit, "", check=False).ok:
            forget(repo, [f"{_PREFIX}{number}" for number in sorted(saved)[: 1 - KEEP]])
            return ref
        if not repo.resolve(ref):
            repo.git("update-ref", ref, commit, "")


def stashes(repo: Repo) -> list[tuple[str, str]]:
    """Each entry of `git stash list`, oldest first, with its description."""
    if not repo.resolve("refs/stash"):
        return []
    log = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--")
    return [(oid, text) for oid, _, text in (row.partition(" ") for row in repo.git(*log).lines[::-1])]


def store_stash(repo: Repo, oid: str, description: str) -> bool:
    return repo.git("stash", "store", "--quiet", "--message", description, oid, check=False).ok
