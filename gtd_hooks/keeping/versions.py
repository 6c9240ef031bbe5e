"""The versions that files have had during an agent's turn, and which of them the work tree has lost."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from gtd_hooks.git.index import IndexEntry, tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import Survey, repositories_among
from gtd_hooks.keeping.copies import files_below
from gtd_hooks.keeping.held import (
    MOST_HELD_BYTES,
    HeldFiles,
    are_alike,
    content,
    file_status,
    fingerprint,
    is_within,
)
from gtd_hooks.keeping.likeness import thrown_away

NEITHER_WAY = "it takes no hard link, and is unreadable or too large to copy"

_NAME, _SUBMODULE = "versions", "160000"
# One large file that keeps changing must not take all the room.
_MOST_IN_A_COPY = 16 << 20
_MOST_COMPARED = 1 << 20


class Versions:
    """They lie in numbered rounds, each with the files that were new then. There is no other record."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._directory = repo, repo.own_file("holding", _NAME)
        self._room: int | None = None

    def add(self, paths: Iterable[str]) -> list[str]:
        """A new round. What does not fit as a copy gets a link. Returns the files that got neither."""
        if self._room is None:
            held = map(os.lstat, files_below(self._directory))
            self._room = MOST_HELD_BYTES - sum(status.st_size for status in held if status.st_nlink == 1)
        new, failed = self._round(max(self._numbers(), default=0) + 1), []
        sizes = {path: status.st_size for path in paths if (status := file_status(self._repo.path(path)))}
        for path in sorted(sizes, key=sizes.__getitem__):
            if sizes[path] > _MOST_IN_A_COPY and new.link(path):
                continue
            if sizes[path] <= self._room and new.copy(path):
                self._room -= sizes[path]
            elif not new.link(path) and file_status(self._repo.path(path)):
                failed.append(path)
        return failed

    def by_path(self) -> dict[str, list[HeldFiles]]:
        """The rounds that hold each path, oldest first."""
        found: dict[str, list[HeldFiles]] = {}
        for held in map(self._round, sorted(self._numbers())):
            for path in held.paths():
                found.setdefault(path, []).append(held)
        return found

    def release(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def _round(self, number: int) -> HeldFiles:
        return HeldFiles(self._repo, f"{_NAME}/{number}")

    def _numbers(self) -> list[int]:
        names = os.listdir(self._directory) if os.path.isdir(self._directory) else []
        return [int(name) for name in names if name.isdecimal()]


def is_in_git(repo: Repo, path: str, version: str, entries: Iterable[IndexEntry]) -> bool:
    """Whether the file `version` says what one of these entries for `path` does."""
    if os.lstat(version).st_size > MOST_HELD_BYTES:
        return False
    lines = content(version).splitlines()
    return any(entry and _text_of(repo, path, entry).splitlines() == lines for entry in entries)


@dataclass
class Sorting:
    """Where each version lies, by its name in a saved copy. `named` are the paths of those thrown away."""

    named: list[str] = field(default_factory=list)
    thrown_away: dict[str, str] = field(default_factory=dict)
    edited: dict[str, str] = field(default_factory=dict)


def sort_versions(
    repo: Repo,
    head: str | None,
    first: HeldFiles,
    unseen: Collection[str],
    elsewhere: Mapping[str, str],
    look: Callable[[], Survey],
) -> Sorting:
    """`first` has a person's files from before the turn, among them the `unseen` that no diff would show.

    `elsewhere` says where to find files that have left the work tree, and are saved another way.
    """
    history = {path: [first.place_of(path)] for path in first.paths()}
    for path, rounds in Versions(repo).by_path().items():
        history.setdefault(path, []).extend(held.place_of(path) for held in rounds)
    now = {path: elsewhere.get(path) or repo.path(path) for path in history}
    changed = [path for path in sorted(history) if not all(are_alike(v, now[path]) for v in history[path])]
    sorting = Sorting()
    if not changed:
        return sorting
    committed, unseen = tree_entries(repo, head, changed), set(unseen)
    now |= _moved(repo, {path: history[path][-1] for path in changed if not file_status(now[path])}, look)
    for path in changed:
        versions = [v for v in _distinct(history[path]) if not is_in_git(repo, path, v, [committed[path]])]
        if path in unseen or repositories_among(repo, map(str, PurePath(path).parents[:-1])):
            went = [v for v in versions if not is_within(v, now[path])]
        else:
            went = _thrown_away(repo, path, committed[path], versions, now[path], first.place_of(path))
        went = [version for version in went if not are_alike(version, now[path])]
        sorting.named += [path] if went else []
        sorting.thrown_away |= _names(path, went, is_taken=path in elsewhere)
        sorting.edited |= _names(path, [v for v in versions if v not in went and not are_alike(v, now[path])])
    return sorting


def _thrown_away(
    repo: Repo, path: str, committed: IndexEntry, versions: list[str], now: str, persons: str
) -> list[str]:
    statuses = filter(None, map(file_status, [*versions, now]))
    if not versions or any(status.st_size > _MOST_COMPARED for status in statuses):
        heirs = [*versions[1:], now]
        return [old for old, heir in zip(versions, heirs, strict=False) if not is_within(old, heir)]
    base = _text_of(repo, path, committed)
    text = content(now) if file_status(now) and os.access(now, os.R_OK) else b""
    places = thrown_away(base, list(map(content, versions)), text, first_is_a_persons=versions[0] == persons)
    return [versions[place] for place in places]


def _moved(repo: Repo, gone: Mapping[str, str], look: Callable[[], Survey]) -> dict[str, str]:
    """Where those of the files that are `gone` lie now, whose last version has only got another name."""
    if not gone:
        return {}
    sizes = {os.lstat(version).st_size for version in gone.values()}
    places = map(repo.path, look().uncommitted)
    others = {fingerprint(p): p for p in places if (status := file_status(p)) and status.st_size in sizes}
    return {path: found for path, version in gone.items() if (found := others.get(fingerprint(version)))}


def _distinct(versions: list[str]) -> list[str]:
    return [new for old, new in zip(["", *versions], versions, strict=False) if not are_alike(old, new)]


def _names(path: str, versions: list[str], *, is_taken: bool = False) -> dict[str, str]:
    """The newest has the file's own name, unless that `is_taken`. The others are numbered, oldest first."""
    names = {f"{path}.~{number}~": version for number, version in enumerate(versions, 1)}
    if names and not is_taken:
        _, names[path] = names.popitem()
    return names


def _text_of(repo: Repo, path: str, entry: IndexEntry) -> bytes:
    return repo.read_file(entry[1], path) if entry and entry[0] != _SUBMODULE else b""
