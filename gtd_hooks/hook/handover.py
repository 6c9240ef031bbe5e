"""What one hook leaves for the next within a single `git commit`. Each hook also copes without it."""

from __future__ import annotations

import os

from gtd_hooks.machine.identity import AGENT_MARKERS, LOOP_TURN
from gtd_hooks.support import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

# `gtd aside` passes its reason to the hooks in this variable.
ASIDE_REASON = "GTD_ASIDE"

_FILE = "handover"
_FORMAT = 1


class Handover:
    def __init__(self, repo: Repo) -> None:
        self.invocation = _invocation(repo)
        # HEAD as the first hook saw it.
        self.head: str | None = None
        self.operation: str | None = None
        self.picked = False
        self.reuses_head = False
        # Whether it was judged a new, ordinary commit with no cycle under way.
        self.is_ordinary = False
        # The lines that we put into the message, the file as we left it, and the index that we judged.
        self.added: list[str] = []
        self.written = b""
        self.index = index_stamp(repo)
        # HEAD once post-commit was done, so that running it again changes nothing.
        self.settled: tuple[str | None] | None = None

    @classmethod
    def load(cls, repo: Repo) -> Handover | None:
        saved = storage.load(repo.own_file(_FILE))
        if not saved or saved[0] != _FORMAT:
            return None
        handover = cls.__new__(cls)
        vars(handover).update(saved[1])
        return handover

    def save(self, repo: Repo) -> None:
        storage.save(repo.own_file(_FILE), (_FORMAT, vars(self)))

    def is_for_this_commit(self, repo: Repo) -> bool:
        return self.settled is None and self.invocation == _invocation(repo)


def index_stamp(repo: Repo) -> tuple[int, ...]:
    try:
        status = os.stat(repo.index_file)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _invocation(repo: Repo) -> list[str | None]:
    """Tells one `git commit` from another: git exports the author date to all three hooks."""
    names = ("GIT_AUTHOR_DATE", "GTD_ACTOR", ASIDE_REASON, LOOP_TURN, *AGENT_MARKERS)
    return [repo.environment.get(name) for name in names]
