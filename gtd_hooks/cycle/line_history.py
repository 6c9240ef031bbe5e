"""Following lines of a file from one version to another, by git's diff. Marks do not count as changes."""

from typing import NamedTuple

from gtd_hooks.cycle.marks import bare, lines_of, marks_in, without
from gtd_hooks.git.blobs import file_at
from gtd_hooks.git.changes import renames_between
from gtd_hooks.git.diffs import hunks_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import MARK

UNDONE, REWRITTEN = "undone", "changed"
Hunks = list[tuple[range, range]]


class Version:
    """`code` is a file's lines without their marks, and `numbers` has each one's line number in the file."""

    def __init__(self, path: str, data: bytes) -> None:
        lines = lines_of(data)
        marks = marks_in(path, lines, {n for n, line in enumerate(lines) if MARK in line})
        left = {n: bare(line) for n, line in enumerate(without(lines, marks), 1) if line.strip("\ufeff")}
        self.path, self.code, self.numbers = path, list(left.values()), list(left)

    def span(self, first: int, last: int) -> range:
        """The indexes in `code` of these lines. For a mark alone, that of the line below it."""
        start = min(sum(number < first for number in self.numbers), max(len(self.code) - 1, 0))
        return range(start, max(sum(number <= last for number in self.numbers), start + 1))

    def number(self, index: int) -> int:
        return self.numbers[min(index, len(self.numbers) - 1)] if self.numbers else 1


class Place(NamedTuple):
    """Where some lines are now, as indexes in the `code` of `version`."""

    version: Version
    span: range
    is_changed: bool

    @property
    def line(self) -> int:
        return self.version.number(self.span.start)

    @property
    def last_line(self) -> int:
        return self.version.number(max(self.span.stop - 1, self.span.start))


class LineHistory:
    """It asks git for each version and each diff once."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._versions: dict[tuple[str | None, str], Version] = {}
        self._hunks: dict[tuple[Version, Version], Hunks] = {}
        self._renames: dict[tuple[str, str], dict[str, str]] = {}

    def version(self, commit: str | None, path: str) -> Version:
        key = commit and self._repo.objects.blob_id(commit, path), path
        if key not in self._versions:
            self._versions[key] = Version(path, file_at(self._repo, commit, path))
        return self._versions[key]

    def later_version(self, old: str, path: str, new: str) -> Version:
        """The file at `new`, under whatever name it has there."""
        objects = self._repo.objects
        if objects.blob_id(old, path) and not objects.blob_id(new, path):
            if (old, new) not in self._renames:
                self._renames[old, new] = renames_between(self._repo, old, new)
            path = self._renames[old, new].get(path, path)
        return self.version(new, path)

    def hunks(self, old: Version, new: Version) -> Hunks:
        if (old, new) not in self._hunks:
            self._hunks[old, new] = hunks_between(self._repo, old.code, new.code)
        return self._hunks[old, new]

    def follow(self, old: Version, span: range, new: Version) -> Place:
        """Lines that were only moved have not changed, if no others are like them."""
        hunks, lines = self.hunks(old, new), old.code[span.start : span.stop]
        now = range(_followed(hunks, span.start).start, _followed(hunks, span.stop - 1).stop)
        if new.code[now.start : now.stop] == lines:
            return Place(new, now, False)
        if len(_starts(old.code, lines)) == len(starts := _starts(new.code, lines)) == 1:
            return Place(new, range(starts[0], starts[0] + len(lines)), False)
        return Place(new, now, True)

    def fates(self, before: str | None, after: str, path: str, now: str) -> list[tuple[int, str | None]]:
        """For each edit of `path` from `before` to `after`: its line at `now`, and what became of it.

        That is None while it stands.
        """
        old, edited, new = (
            self.version(before, path),
            self.version(after, path),
            self.later_version(after, path, now),
        )
        fates: list[tuple[int, str | None]] = []
        for removed, added in self.hunks(old, edited):
            was = self.follow(old, removed, new) if removed else None
            has = self.follow(edited, added, new) if added else None
            if has and not has.is_changed:
                fates.append((has.line, None))
            elif was and not was.is_changed:
                fates.append((was.line, UNDONE))
            elif has:
                fates.append((has.line, REWRITTEN if was or has.span else UNDONE))
            elif was:
                fates.append((was.line, None))
        return fates


def _followed(hunks: Hunks, index: int) -> range:
    """Where the line at `index` is after them, or the lines that took its place."""
    shift = 0
    for removed, added in hunks:
        if index in removed:
            offset = index - removed.start
            return added[offset : offset + 1] if len(added) == len(removed) else added
        if removed.stop <= index:
            shift = added.stop - removed.stop
    return range(index + shift, index + shift + 1)


def _starts(code: list[str], lines: list[str]) -> list[int]:
    return [n for n, line in enumerate(code) if [line] == lines[:1] and code[n : n + len(lines)] == lines]
