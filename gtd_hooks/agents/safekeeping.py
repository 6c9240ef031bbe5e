"""Holding a copy of a person's uncommitted files while an agent works, and undoing what it does to them."""

import contextlib
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gtd_hooks.git.index import (
    IndexEntry,
    index_entries,
    is_free,
    set_index,
    tree_entries,
    work_tree_entries,
    write_work_tree,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.stashes import stashed_files, stashes, store_stash
from gtd_hooks.git.unseen import hidden_files, ignored_entries, inner_edits, repositories_among
from gtd_hooks.keeping.copies import MOST_HELD_BYTES, Fingerprint, HeldFiles, fingerprint
from gtd_hooks.support.terminal import few, say

# Files that git does not show may be a build's many outputs.
_MOST_UNSEEN, _MOST_BYTES_IN_AN_UNSEEN = 1000, 1 << 20


@dataclass
class Before:
    """The work tree before the agent began. `on_disk` and `staged` are the person's uncommitted files.

    `unseen` are the files that git does not show, and of which we hold a copy too.
    """

    on_disk: dict[str, Fingerprint]
    staged: dict[str, IndexEntry]
    unseen: list[str]
    stashes: list[tuple[str, str]]
    ignored: list[str]
    time: int


def held_files(repo: Repo) -> HeldFiles:
    return HeldFiles(repo, "agent")


def fingerprints(repo: Repo, paths: Collection[str]) -> dict[str, Fingerprint]:
    return {path: fingerprint(repo.path(path)) for path in paths}


def hold(repo: Repo, paths: Collection[str], known: Before | None) -> Before:
    """`known` is the last such note of this turn, so that nothing is said twice."""
    held, ignored = held_files(repo), ignored_entries(repo)
    unseen = [*hidden_files(repo), *inner_edits(repo), *sorted(ignored, key=lambda path: path.count("/"))]
    unseen = list(_small_files(repo, unseen))[:_MOST_UNSEEN]
    held.hold([*paths, *unseen])
    on_disk = fingerprints(repo, paths)
    unheld = [
        p for p, found in on_disk.items() if found and not (held.has(p) or (known and p in known.on_disk))
    ]
    if repositories := repositories_among(repo, unheld):
        say(f"gtd: warning: {few(repositories)} is a git repository of its own. We keep no copy of it.")
    if others := [path for path in unheld if os.path.isfile(repo.path(path))]:
        why = f"it cannot be read, or your uncommitted files are over {MOST_HELD_BYTES >> 20} MiB"
        say(f"gtd: warning: we keep no copy of {few(others)}: {why}.")
    staged = index_entries(repo, paths) if paths else {}
    return Before(on_disk, staged, unseen, stashes(repo), ignored, time.time_ns())


def changed_since(repo: Repo, before: Before) -> list[str]:
    return [
        path for path, found in fingerprints(repo, before.on_disk).items() if found != before.on_disk[path]
    ]


def put_back(repo: Repo, head: str | None, before: Before) -> None:
    """Undo the discarding of a person's files, as by `git clean` or `git checkout`."""
    held = held_files(repo)
    changed = [path for path in changed_since(repo, before) if held.has(path) or not before.on_disk[path]]
    if not changed:
        return
    now, committed = work_tree_entries(repo, head, changed), tree_entries(repo, head, changed)
    discarded = [
        path
        for path in changed
        if now[path] in (committed[path], before.staged[path]) and (now[path] or is_free(repo, path))
    ]
    write_work_tree(repo, {path: None for path in discarded if not before.on_disk[path]})
    for path in filter(held.has, discarded):
        held.put_back(path)
    if discarded:
        say(f"The agent discarded your work in {few(discarded)}. It is put back.")


def put_back_index(repo: Repo, before: Before, paths: Collection[str]) -> None:
    """Agents like to stage everything."""
    if paths:
        set_index(repo, {path: before.staged.get(path) for path in paths})


def stashes_gone(repo: Repo, before: Before) -> set[str]:
    return dict(before.stashes).keys() - dict(stashes(repo))


def out_of_stashes(
    repo: Repo, head: str | None, before: Before, gone: set[str], paths: Collection[str]
) -> dict[str, bool]:
    """Those of `paths` that hold what a person had stashed, each with whether it was edited since."""
    found: dict[str, bool] = {}
    for oid, _ in before.stashes if paths else ():
        stashed = {path: entry for path, entry in stashed_files(repo, oid).items() if path in paths}
        now = work_tree_entries(repo, head, stashed)
        same = [path for path, entry in stashed.items() if entry and entry == now[path]]
        was_applied = same or oid in gone
        found |= {path: path not in same for path in stashed if was_applied}
    return found


def put_back_stashes(repo: Repo, before: Before, *, may_be_a_persons_doing: bool) -> None:
    left = dict(stashes(repo))
    gone = [(oid, text) for oid, text in before.stashes if oid not in left]
    for oid in left.keys() - dict(before.stashes) if not may_be_a_persons_doing else ():
        files = few(list(stashed_files(repo, oid)))
        say(f"The agent left work on {files} in a stash. To see it: git stash show -up {oid[:12]}")
    if may_be_a_persons_doing:
        for oid, _ in gone:
            say(f"A stash has gone since your last message. To get it back: git stash store {oid[:12]}")
    elif stored := [oid for oid, text in gone if store_stash(repo, oid, text)]:
        say(f"The agent removed {len(stored)} of your stashes. They are put back: git stash list")


def save_what_changed(repo: Repo, before: Before, paths: Collection[str] | None = None) -> None:
    """Where a person's file is not as it was, keep its copy for good and say so. `paths` limits that."""
    held = held_files(repo)
    changed = [path for path in changed_since(repo, before) if paths is None or path in paths]
    replaced = [path for path in before.unseen if paths is None and held.is_lost(path)]
    if kept := [path for path in dict.fromkeys([*changed, *replaced]) if held.has(path)]:
        say(f"Your version of {few(kept)} was changed while the agent worked. {held.save(kept)}")
    if lost := [path for path in changed if before.on_disk[path] and not held.has(path)]:
        say(f"gtd: warning: {few(lost)} was changed or removed while the agent worked, and we have no copy.")


def leave_as_they_are(repo: Repo, before: Before, paths: Collection[str]) -> None:
    """For changes that are most likely the person's own. If they are not, nothing is lost."""
    held = held_files(repo)
    if lost := [path for path in paths if held.is_lost(path)]:
        say(f"Your version of {few(lost)} has changed since your last message. {held.save(lost)}")
    take_as_they_are(repo, before, paths)


def take_as_they_are(repo: Repo, before: Before, paths: Collection[str]) -> None:
    before.on_disk |= fingerprints(repo, paths)
    before.staged |= index_entries(repo, paths)
    held_files(repo).let_go(paths)


def _small_files(repo: Repo, paths: list[str]) -> Iterator[str]:
    for path in paths:
        with contextlib.suppress(OSError):
            if (
                os.path.isfile(repo.path(path))
                and os.path.getsize(repo.path(path)) <= _MOST_BYTES_IN_AN_UNSEEN
            ):
                yield path
