"""Reading commits, trees and blobs in process. Nothing else imports pygit2."""

from __future__ import annotations

import stat
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import pygit2
from pygit2.enums import RepositoryOpenFlag

from gtd_hooks.git.objects import Info, parse_commit
from gtd_hooks.git.process import GitError, decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.patterns import Change

# A mode and an object id.
_TreeItem = tuple[int, str]

_ABSENT: _TreeItem = (0, "")
_TREES_KEPT = 512


def open_in_process(repo: Repo) -> LibgitReader | None:
    """None where libgit2 cannot open the repository, as with reftable."""
    try:
        library = pygit2.Repository(repo.common_dir, RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.BARE)
    except (pygit2.GitError, ValueError, KeyError, OSError):
        return None
    return LibgitReader(repo, library)


class LibgitReader:
    def __init__(self, repo: Repo, library: pygit2.Repository) -> None:
        self._repo = repo
        self._library = library
        self._shallow = repo.shallow_commits()
        self.commit = cache(self._commit)
        self.info = cache(self._info)
        # Neighbouring commits share most of their trees.
        self._entries = lru_cache(_TREES_KEPT)(self._read_tree)

    def blob_info(self, revision: str, path: str) -> Info | None:
        mode, oid = stat.S_IFDIR, self.commit(revision).tree
        for name in encode(path).split(b"/"):
            mode, oid = self._entries(oid).get(name, _ABSENT) if stat.S_ISDIR(mode) else _ABSENT
            if stat.S_ISLNK(mode):
                # libgit2 follows no links.
                return self._repo.objects.blob_info(revision, path)
        return self.info(oid) if stat.S_ISREG(mode) else None

    def read(self, oid: str) -> bytes:
        return self._object(oid).read_raw()

    def changes(self, commits: Sequence[Commit]) -> Iterator[list[Change]]:
        for commit in commits:
            before = self.commit(commit.parent).tree if commit.parent else ""
            yield [
                Change(status, decode(path)) for path, status in sorted(self._compare(before, commit.tree))
            ]

    def _compare(self, old: str, new: str, prefix: bytes = b"") -> Iterator[tuple[bytes, str]]:
        """libgit2's own diff visits every file. This skips the directories that did not change."""
        if old == new:
            return
        before, after = self._entries(old), self._entries(new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            sides = before.get(name, _ABSENT), after.get(name, _ABSENT)
            was_file, is_file = (bool(mode) and not stat.S_ISDIR(mode) for mode, _ in sides)
            if was_file or is_file:
                yield prefix + name, "M" if was_file and is_file else "D" if was_file else "A"
            old_tree, new_tree = (oid if stat.S_ISDIR(mode) else "" for mode, oid in sides)
            yield from self._compare(old_tree, new_tree, prefix + name + b"/")

    def _read_tree(self, oid: str) -> dict[bytes, _TreeItem]:
        if not oid or oid == self._repo.empty_tree:
            return {}
        tree = self._object(oid).peel(pygit2.Tree)
        return {entry.raw_name or b"": (int(entry.filemode), str(entry.id)) for entry in tree}

    def _commit(self, oid: str) -> Commit:
        return parse_commit(oid, self.read(oid), cut_off=oid in self._shallow)

    def _info(self, oid: str) -> Info | None:
        found = self._library.get(oid)
        return None if found is None else Info(oid, found.type_str, len(found.read_raw()))

    def _object(self, oid: str) -> pygit2.Object:
        try:
            return self._library[oid]
        except (KeyError, pygit2.GitError):
            raise GitError(f"the object {oid} is missing from this repository. Try: git fsck") from None
