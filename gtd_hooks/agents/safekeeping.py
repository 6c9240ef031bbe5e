"""Saving all uncommitted work before an agent is called, and putting back what it discards of a person's."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from dataclasses import dataclass

from gtd_hooks.checks.watching import Watch
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.checkout import is_free, write_work_tree
from gtd_hooks.git.index import IndexEntry, index_entries, set_index, tree_entries, work_tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.snapshots import save_snapshot, stashes, store_stash
from gtd_hooks.git.unseen import hidden_files, ignored_entries, inner_edits
from gtd_hooks.support.terminal import few, say, shell_quote

# Files that git does not show are copied, not committed: they may be secrets, or a build's many outputs.
_MOST_COPIES = 1000
_MOST_BYTES_IN_A_COPY = 1 << 20


@dataclass(frozen=True)
class Saved:
    """The work tree before a call. `ref` is its snapshot, if anything was uncommitted."""

    ref: str | None
    on_disk: dict[str, IndexEntry]
    staged: dict[str, IndexEntry]
    stashes: list[tuple[str, str]]
    ignored: list[str]
    time: int

    def way_back(self, paths: Collection[str] = ()) -> str:
        shown = [shell_quote(f":/{path}") for path in paths] if 0 < len(paths) <= 3 else ["PATH"]
        return f"git restore --source={self.ref} -- {' '.join(shown)}"


def save(repo: Repo, head: str | None) -> Saved:
    pending = pending_changes(repo)
    paths = [entry.change.path for entry in pending]
    on_disk, staged = work_tree_entries(repo, head, paths), index_entries(repo, paths) if paths else {}
    ref = None
    if pending:
        files = {
            path: entry
            for path, entry in on_disk.items()
            if entry or not os.path.lexists(repo.path(f"{path}/.git"))
        }
        ref = save_snapshot(
            repo, head, {p.change.path: staged[p.change.path] for p in pending if p.staged}, files
        )
    return Saved(ref, on_disk, staged, stashes(repo), ignored_entries(repo), time.time_ns())


def watch_unseen(repo: Repo, saved: Saved) -> Watch:
    """Keeps a copy of what the agent replaces in files that no snapshot holds."""
    paths = [
        *hidden_files(repo),
        *inner_edits(repo),
        *sorted(saved.ignored, key=lambda path: path.count("/")),
    ]
    small = [
        p
        for p in paths
        if os.path.isfile(repo.path(p)) and os.path.getsize(repo.path(p)) <= _MOST_BYTES_IN_A_COPY
    ]
    return Watch(repo, (), small[:_MOST_COPIES], who="the agent")


def put_back(repo: Repo, head: str | None, saved: Saved, paths: Collection[str]) -> list[str]:
    """Undo the discarding of any of these files of a person's. Returns those that were changed otherwise."""
    if not paths:
        return []
    now, committed = work_tree_entries(repo, head, paths), tree_entries(repo, head, paths)
    changed = [path for path in paths if now[path] != saved.on_disk[path]]
    discarded = [
        path
        for path in changed
        if now[path] in (committed[path], saved.staged[path]) and (now[path] or is_free(repo, path))
    ]
    if discarded:
        write_work_tree(repo, {path: saved.on_disk[path] for path in discarded})
        say(f"The agent discarded your work in {few(discarded)}. It is put back, from {saved.ref}.")
    return [path for path in changed if path not in discarded]


def put_back_index(repo: Repo, saved: Saved, paths: Collection[str]) -> None:
    """Agents like to stage everything."""
    if paths:
        set_index(repo, {path: saved.staged.get(path) for path in paths})


def put_back_stashes(repo: Repo, saved: Saved) -> None:
    left = {oid for oid, _ in stashes(repo)} if saved.stashes else set()
    if stored := [oid for oid, text in saved.stashes if oid not in left and store_stash(repo, oid, text)]:
        say(f"The agent removed {len(stored)} of your stashes. They are put back: git stash list")


def name_copy(repo: Repo, head: str | None, saved: Saved, paths: Collection[str]) -> None:
    """Where nothing can be put back in place, say where the person's changed files are."""
    now = work_tree_entries(repo, head, paths)
    if changed := [path for path in paths if now[path] != saved.on_disk[path]]:
        say(f"{few(changed)} changed while the agent worked. For your own version: {saved.way_back(changed)}")
