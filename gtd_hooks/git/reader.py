"""Reading many commits: one small interface, served by libgit2 where it can be and by git otherwise."""

import os
from collections.abc import Iterator, Sequence
from typing import Protocol

from gtd_hooks.git.objects import Info
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.patterns import Change

# These change what git reads, and libgit2 would silently read something else.
_REDIRECTIONS = (
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_REPLACE_REF_BASE",
    "GIT_GRAFT_FILE",
)
_BATCH = 500


class CommitReader(Protocol):
    """Objects are named by their full ids. Resolving any other name is git's job."""

    def info(self, oid: str, /) -> Info | None: ...

    def blob_info(self, revision: str, path: str, /) -> Info | None:
        """The file at `path` in a commit, through links that stay inside the commit."""

    def read(self, oid: str, /) -> bytes: ...

    def commit(self, oid: str, /) -> Commit: ...

    def changes(self, commits: Sequence[Commit], /) -> Iterator[list[Change]]:
        """What each commit changed against its first parent."""


class CommandReader:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.info = repo.objects.info
        self.blob_info = repo.objects.blob_info
        self.read = repo.objects.read
        self.commit = repo.objects.commit

    def changes(self, commits: Sequence[Commit]) -> Iterator[list[Change]]:
        for start in range(0, len(commits), _BATCH):
            yield from self._batch(commits[start : start + _BATCH])

    def _batch(self, commits: Sequence[Commit]) -> list[list[Change]]:
        feed = "".join(" ".join([commit.oid, *commit.parents[:1]]) + "\n" for commit in commits)
        names = ("--name-status", "-z", "--no-renames", "--ignore-submodules=none")
        listing = self._repo.git(
            "diff-tree", "--stdin", "--always", "--root", "-r", *names, feed=feed.encode()
        )
        found: list[list[Change]] = []
        fields = iter(listing.fields)
        for field in fields:
            if len(field) > 1:  # A commit's id, where the others are a status letter.
                found.append([])
            else:
                found[-1].append(Change(field if field in "AD" else "M", next(fields)))
        return found


def open_reader(repo: Repo) -> CommitReader:
    if not _only_git_can_read(repo):
        from gtd_hooks.git.libgit import open_in_process

        if reader := open_in_process(repo):
            return reader
    return CommandReader(repo)


def first_parents(reader: CommitReader, tip: str | None) -> Iterator[Commit]:
    """Newest first, each read only when it is asked for."""
    while tip:
        commit = reader.commit(tip)
        yield commit
        tip = commit.parent


def _only_git_can_read(repo: Repo) -> bool:
    return (
        len(repo.empty_tree) != 40
        or any(repo.environment.get(name) for name in _REDIRECTIONS)
        # A partial clone fetches objects as git asks for them.
        or repo.is_partial
        or os.path.exists(os.path.join(repo.common_dir, "info", "grafts"))
        or bool(repo.git("for-each-ref", "--count=1", "refs/replace").stdout)
    )
