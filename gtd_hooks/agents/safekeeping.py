"""Holding a copy of a person's uncommitted files while an agent works, and undoing what it does to them."""

import contextlib
import functools
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from gtd_hooks.agents.ignored_data import MOST_FILES, IgnoredData, database_of
from gtd_hooks.evidence.copy.belongings import is_made_by_tools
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
from gtd_hooks.git.unseen import hidden_files, repositories_among, survey
from gtd_hooks.keeping import copies
from gtd_hooks.keeping.held import Fingerprint, fingerprint, held_files, is_same_file
from gtd_hooks.keeping.versions import NEITHER_WAY, Versions, is_in_git, sort_versions
from gtd_hooks.support.terminal import few, say

# Files that git does not show may be a build's many outputs.
_MOST_UNSEEN, _MOST_BYTES_IN_AN_UNSEEN = 1000, 1 << 20


@dataclass
class Before:
    """The work tree before the agent began. `on_disk` and `staged` are the person's uncommitted files.

    `unseen` are the files that git does not show, and of which we hold a copy too. `sizes` are those of
    the ignored data that we hold, and `unheld` is what we could not hold.
    """

    on_disk: dict[str, Fingerprint]
    staged: dict[str, IndexEntry]
    unseen: list[str]
    stashes: list[tuple[str, str]]
    ignored: list[str]
    time: int
    sizes: dict[str, int] = field(default_factory=dict)
    unheld: list[str] = field(default_factory=list)


def fingerprints(repo: Repo, paths: Collection[str]) -> dict[str, Fingerprint]:
    return {path: fingerprint(repo.path(path)) for path in paths}


def hold(
    repo: Repo, head: str | None, paths: Collection[str], others: Collection[str], known: Before | None
) -> Before:
    """`paths` are a person's uncommitted files. `others` count as the agent's, but may hold their edits too.

    `known` is the last such note of this turn, so that nothing is said twice.
    """
    if not known:
        # A run whose record is lost may have left the only copy of something.
        save_what_went(repo, head, Before({}, {}, [], [], [], 0))
    release(repo)
    held, found = held_files(repo), survey(repo)
    singles = [p for p in found.ignored if not (is_made_by_tools(os.path.basename(p)) or database_of(p))]
    # A link shares a write in place, so small ignored files get a copy too.
    unseen = [*hidden_files(repo), *found.inner, *sorted(singles, key=lambda path: path.count("/"))]
    unseen = list(islice(_small_files(repo, unseen), _MOST_UNSEEN))
    held.hold([*paths, *unseen])
    unheld = Versions(repo).add([*(path for path in paths if not held.has(path)), *others])
    data = IgnoredData(repo).hold(found.ignored)
    before = Before(
        fingerprints(repo, paths),
        index_entries(repo, paths) if paths else {},
        unseen,
        stashes(repo),
        found.ignored,
        time.time_ns(),
        data.sizes,
        [*unheld, *data.unheld],
    )
    if repositories := repositories_among(repo, [p for p in paths if not (known and p in known.on_disk)]):
        say(f"gtd: warning: {few(repositories)} is a git repository of its own. We keep no copy of it.")
    if new := sorted(set(before.unheld).difference(known.unheld if known else (), data.cut_off)):
        say(f"gtd: warning: we keep no copy of {few(new)}: {NEITHER_WAY}.")
    if new := sorted(set(data.cut_off).difference(known.unheld if known else ())):
        say(f"gtd: warning: we hold {MOST_FILES:,} ignored files at most, and so not all of {few(new)}.")
    return before


def release(repo: Repo) -> None:
    held_files(repo).release()
    Versions(repo).release()
    IgnoredData(repo).release()


def changed_since(repo: Repo, before: Before) -> list[str]:
    return [
        path for path, found in fingerprints(repo, before.on_disk).items() if found != before.on_disk[path]
    ]


def put_back(repo: Repo, head: str | None, before: Before) -> None:
    """Undo the discarding of a person's files, as by `git clean` or `git checkout`."""
    changed = changed_since(repo, before)
    if not changed:
        return
    held, versions = held_files(repo), Versions(repo).by_path()
    now, committed = work_tree_entries(repo, head, changed), tree_entries(repo, head, changed)
    as_before: list[str] = []
    newer: list[str] = []
    for path in changed:
        in_git = committed[path], before.staged[path]
        if now[path] not in in_git or not (now[path] or is_free(repo, path)):
            continue
        # What a `git checkout` has left may have stood for a while too.
        own = [one for one in versions.get(path, ()) if not is_in_git(repo, path, one.place_of(path), in_git)]
        if own:
            own[-1].put_back(path)
        elif held.has(path):
            held.put_back(path)
        elif not before.on_disk[path]:
            write_work_tree(repo, {path: None})
        else:
            continue
        found = fingerprint(repo.path(path))
        (as_before if found == before.on_disk[path] else newer).append(path)
        before.on_disk[path] = found
    for paths, when in ((as_before, "when the agent began"), (newer, "last seen during the turn")):
        if paths:
            say(f"The agent discarded your work in {few(paths)}. It is put back as it was {when}.")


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


def save_what_went(repo: Repo, head: str | None, before: Before) -> None:
    """Keep for good all that we hold and the work tree has lost, and name what was thrown away."""
    held, versions, data = held_files(repo), Versions(repo), IgnoredData(repo)
    # This is asked for only if something is missing, which may have been moved.
    look = functools.cache(lambda: survey(repo))
    went = data.what_went(held, look)
    sorting = sort_versions(repo, head, held, before.unseen, went.newest, look)
    if sorting.named:
        way_back = copies.save(repo, sorting.thrown_away)
        say(f"A version of {few(sorting.named, 10)} was thrown away during the agent's turn. {way_back}")
    copies.save(repo, sorting.edited, shelf="edited")
    data.save(went)
    copied = versions.by_path()
    lost = [
        path
        for path in changed_since(repo, before)
        if before.on_disk[path]
        and not held.has(path)
        and all(is_same_file(one.place_of(path), repo.path(path)) for one in copied.get(path, ()))
    ]
    lost += [path for path in before.unheld if not os.path.lexists(repo.path(path))]
    if lost := list(dict.fromkeys([*lost, *data.cut_short(before.sizes, held)])):
        say(f"gtd: warning: {few(lost)} was changed or removed while the agent worked, and we have no copy.")


def take_as_they_are(repo: Repo, before: Before, paths: Collection[str]) -> None:
    """These are no longer for us to put back. What we hold of them is still saved."""
    before.on_disk |= fingerprints(repo, paths)
    before.staged |= index_entries(repo, paths)


def _small_files(repo: Repo, paths: list[str]) -> Iterator[str]:
    for path in paths:
        with contextlib.suppress(OSError):
            if (
                os.path.isfile(repo.path(path))
                and os.path.getsize(repo.path(path)) <= _MOST_BYTES_IN_AN_UNSEEN
            ):
                yield path
