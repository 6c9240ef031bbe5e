"""Bringing single paths of the work tree in line with a commit, without losing an edit."""

import contextlib
import os
from collections.abc import Collection

from gtd_hooks.git.index import IndexEntry, index_entries, scratch_index, set_index, tree_entries
from gtd_hooks.git.repo import Repo


def check_out_paths(
    repo: Repo, old: str | None, new: str | None, paths: Collection[str], spare: Collection[str] = ()
) -> list[str]:
    """Take `paths` from how `old` has them to how `new` does, in the index and the work tree.

    A path with edits of its own in either place keeps them there, as do those in `spare` in the work tree.
    Returns the paths that did. Running this again changes nothing more.
    """
    if not paths:
        return []
    before, after = tree_entries(repo, old, paths), tree_entries(repo, new, paths)
    unedited = _as_in_work_tree(repo, before) - set(spare)
    write_work_tree(repo, {path: after[path] for path in unedited})
    staged = index_entries(repo, paths)
    set_index(repo, {path: after[path] for path in paths if staged[path] == before[path]})
    arrived = _as_in_work_tree(repo, after)
    return [path for path in paths if path not in arrived or staged[path] not in (before[path], after[path])]


def _as_in_work_tree(repo: Repo, entries: dict[str, IndexEntry]) -> set[str]:
    """The paths that the work tree has exactly as `entries` says."""
    present: dict[str, IndexEntry] = {path: entry for path, entry in entries.items() if entry}
    with scratch_index(repo) as index:
        index.put(present)
        index.git("update-index", "-q", "--refresh", check=False)
        differing = index.git("diff-files", "--name-only", "-z").fields
    absent = {path for path in entries if path not in present and is_free(repo, path)}
    return (present.keys() - differing) | absent


def is_free(repo: Repo, path: str) -> bool:
    """Whether a file could be made at `path` without replacing anything."""
    if os.path.lexists(repo.path(path)):
        return False
    while path := os.path.dirname(path):
        parent = repo.path(path)
        if os.path.islink(parent) or (os.path.exists(parent) and not os.path.isdir(parent)):
            return False
    return True


def write_work_tree(repo: Repo, entries: dict[str, IndexEntry]) -> None:
    for path, entry in entries.items():
        if entry is None:
            # A submodule is a directory, which stays; so does a parent that still holds something.
            with contextlib.suppress(OSError):
                os.unlink(repo.path(path))
                while path := os.path.dirname(path):
                    os.rmdir(repo.path(path))
    if any(entries.values()):
        with scratch_index(repo) as index:
            index.put({path: entry for path, entry in entries.items() if entry})
            index.git("checkout-index", "--all", "--force")
