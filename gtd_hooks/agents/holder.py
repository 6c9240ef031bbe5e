"""Who drives an agent's turn, and what can be known of them once they have fallen silent."""

import contextlib
import os
import platform
from dataclasses import dataclass

import psutil

from gtd_hooks.git.repo import Repo

# What a person says to give a session the turn, with the work that has been done on it.
TAKE_OVER = "gtd take over"

_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh", "fish")
# A client writes its transcript a little after the deed.
_TRANSCRIPT_LAG_NS = 2 * 10**9


@dataclass(frozen=True)
class Holder:
    """`session` is None for the loop. `process` is the client's: its machine, its id and its name."""

    session: str | None = None
    process: tuple[str, int, str] | None = None
    transcript: str = ""

    @property
    def is_the_loop(self) -> bool:
        return self.session is None

    @property
    def again(self) -> str:
        return "run the loop again" if self.is_the_loop else "tell the agent to go on"

    @property
    def has_ended(self) -> bool:
        """In doubt, a session is still there. We only ask while no loop runs."""
        if self.process is None or self.process[0] != platform.node():
            return self.is_the_loop
        try:
            process = psutil.Process(self.process[1])
            return process.name() != self.process[2] or process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)

    def last_worked_at(self, repo: Repo) -> int | None:
        """In nanoseconds, where we saw no end of its work. A file that changed later is not its agent's."""
        with contextlib.suppress(OSError, ValueError):
            if self.is_the_loop:
                return os.stat(death_note(repo)).st_ctime_ns
            return os.stat(self.transcript).st_mtime_ns + _TRANSCRIPT_LAG_NS
        return None


def death_note(repo: Repo) -> str:
    """The file that is written at the moment when the loop is killed."""
    return repo.own_file("killed")


def client_process() -> tuple[str, int, str] | None:
    """Our nearest ancestor that was not started just to run this hook."""
    with contextlib.suppress(psutil.Error):
        own = psutil.Process()
        for parent in own.parents():
            if parent.name() not in _SHELLS and parent.create_time() < own.create_time() - 1:
                return platform.node(), parent.pid, parent.name()
    return None
