"""Holding ignored data, such as a database or uploads, by hard links, which survive `git clean -x`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

import pathspec

from gtd_hooks.evidence.copy.belongings import is_made_by_tools
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import Survey
from gtd_hooks.keeping import copies
from gtd_hooks.keeping.held import MOST_HELD_BYTES, HeldFiles, are_alike, file_status, is_within
from gtd_hooks.support.terminal import few, say

MOST_FILES = 10_000

# No test needs these, but people write them.
_SETTINGS = {".idea", ".vscode", ".claude", ".aider.conf.yml"}
_ALSO_MADE_BY_TOOLS = [
    *(".terraform/", "Pods/", "bower_components/", ".pnpm-store/", ".dart_tool/"),
    *("_build/", "obj/", ".nuxt/", ".svelte-kit/", "*.so", "*.a", "*.dylib"),
]
_is_also_made_by_tools = pathspec.GitIgnoreSpec.from_lines(_ALSO_MADE_BY_TOOLS).match_file
# Among data, a name such as `out` or `run.log` proves nothing. These do.
_NEVER_DATA = {"node_modules", "__pycache__"}
_SIGNS_OF_NO_DATA = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"}


@dataclass
class Holding:
    """`unheld` has files, and the ignored entries that were `cut_off` at the limit."""

    sizes: dict[str, int] = field(default_factory=dict)
    unheld: list[str] = field(default_factory=list)
    cut_off: list[str] = field(default_factory=list)


class Went(NamedTuple):
    """Where each lost file is held. `earlier` has those that one of the `newest` had replaced."""

    newest: dict[str, str]
    earlier: dict[str, str]


class IgnoredData:
    """Of each path we hold the file that was there first, and the latest one to take its place."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._room = repo, MOST_HELD_BYTES
        self._first, self._latest = HeldFiles(repo, "ignored"), HeldFiles(repo, "ignored-later")

    def files(self, entries: Iterable[str]) -> tuple[list[str], list[str]]:
        """Those in these ignored entries, and the entries that the limit has cut off.

        Entries take turns, so that a huge one crowds out no other.
        """
        walks = {entry: self._walk(entry) for entry in entries if _is_data(entry)}
        found: list[str] = []
        while walks and len(found) < MOST_FILES:
            for entry in list(walks)[: MOST_FILES - len(found)]:
                if path := next(walks[entry], None):
                    found.append(path)
                else:
                    del walks[entry]
        return found, [entry for entry, walk in walks.items() if next(walk, None)]

    def hold(self, entries: Iterable[str]) -> Holding:
        paths, cut_off = self.files(entries)
        sizes = {path: status.st_size for path in paths if (status := file_status(self._repo.path(path)))}
        unheld = [path for path in sorted(sizes, key=sizes.__getitem__) if not self._add(self._first, path)]
        return Holding(sizes, [*unheld, *cut_off], cut_off)

    def add(self, paths: Iterable[str]) -> None:
        """For those that have come, or have been replaced, during the turn."""
        for path in paths:
            if not are_alike(self._first.place_of(path), self._repo.path(path)):
                self._latest.let_go([path])
                self._add(self._latest, path)

    def what_went(self, copied: HeldFiles, look: Callable[[], Survey]) -> Went:
        """A file that was replaced is left to `copied`, if that has the same."""
        first, latest = (self._missing_from(held) for held in (self._first, self._latest))
        there = {path for path in [*first, *latest] if file_status(self._repo.path(path))}
        latest = {path: place for path, place in latest.items() if path not in there}
        first = {
            path: place
            for path, place in first.items()
            if path not in there or not (is_made_by_tools(path) or are_alike(place, copied.place_of(path)))
            if path not in latest or not is_within(place, latest[path])
        }
        if first or latest:
            paths = [*look().uncommitted, *self.files(look().ignored)[0]]
            moved = {_identity(self._repo.path(path)) for path in paths}
            first, latest = (
                {path: place for path, place in files.items() if _identity(place) not in moved}
                for files in (first, latest)
            )
        newest = first | latest
        newest = {path: place for path, place in newest.items() if (database_of(path) or path) in newest}
        return Went(
            newest, {path: place for path, place in first.items() if path in latest and path in newest}
        )

    def save(self, went: Went) -> None:
        for files, which in zip(went, ("Ignored data", "An earlier version of it"), strict=True):
            if files:
                names = few(sorted({self._what_is_gone(path) for path in files}), 10)
                way_back = copies.save_as_links(self._repo, files)
                say(f"{which} was removed or replaced during the agent's turn: {names}. {way_back}")

    def cut_short(self, sizes: Mapping[str, int], copied: HeldFiles) -> list[str]:
        """A link shares a write in place. That is how a database works, so only a large loss is named."""
        return [
            path
            for path, size in sizes.items()
            if (status := file_status(self._first.place_of(path))) and status.st_size < size / 2
            if not (copied.has(path) or is_made_by_tools(path) or database_of(path))
        ]

    def release(self) -> None:
        self._first.release()
        self._latest.release()

    def _add(self, held: HeldFiles, path: str) -> bool:
        if held.link(path) or not (status := file_status(self._repo.path(path))):
            return True
        if status.st_size > self._room or not held.copy(path):
            return False
        self._room -= status.st_size
        return True

    def _missing_from(self, held: HeldFiles) -> dict[str, str]:
        return {path: held.place_of(path) for path in held.paths() if held.is_lost(path)}

    def _what_is_gone(self, path: str) -> str:
        """A whole directory is named once."""
        parents = reversed(PurePath(path).parents)
        return next(
            (f"{parent}/" for parent in parents if not os.path.isdir(self._repo.path(str(parent)))), path
        )

    def _walk(self, entry: str) -> Iterator[str]:
        if not entry.endswith("/"):
            yield entry
            return
        for directory, inner, names in os.walk(self._repo.path(entry[:-1])):
            if _SIGNS_OF_NO_DATA.isdisjoint([*inner, *names]):
                inner[:] = sorted(set(inner) - _NEVER_DATA)
                relative = os.path.relpath(directory, self._repo.root)
                yield from (f"{relative}/{name}" for name in sorted(names))
            else:
                inner.clear()


def database_of(path: str) -> str | None:
    """For one of SQLite's journals. They come and go, and an old one can damage a database that lived on."""
    database, _, kind = path.rpartition("-")
    return database if kind in ("wal", "shm", "journal") and "." in os.path.basename(database) else None


def _is_data(entry: str) -> bool:
    return not _SETTINGS.isdisjoint(entry.split("/")) or not (
        is_made_by_tools(entry) or _is_also_made_by_tools(entry)
    )


def _identity(path: str) -> tuple[int, int] | None:
    return (status.st_dev, status.st_ino) if (status := file_status(path)) else None
