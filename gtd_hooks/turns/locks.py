"""What every command that writes does first."""

import contextlib
import fcntl
import math
import os
import time
from collections.abc import Iterator
from io import FileIO

from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.processes import ancestors
from gtd_hooks.support.text import read_text
from gtd_hooks.turns.sparse import take_in_steering_files

_FILE = "loop.lock"


@contextlib.contextmanager
def repo_to_write(action: str, *, dry_run: bool = False) -> Iterator[Repo]:
    with Repo() as repo, contextlib.nullcontext() if dry_run else no_loop_beside(repo, action):
        if not dry_run:
            take_in_steering_files(repo)
        yield repo


# One loop per work tree, and no command that writes beside it.
#
# The lock is the kernel's, so it ends with its process. A loop holds it alone, and commands share it.


@contextlib.contextmanager
def loop_lock(repo: Repo, *, patiently: bool = False) -> Iterator[None]:
    # `is_running` holds the lock for a moment, which must not pass for a loop.
    with _alone(repo, seconds=math.inf if patiently else 0.2) as is_ours:
        if not is_ours and is_running(repo):
            raise GtdError(f"a loop is already running in this work tree.\n{_how_to_stop(repo)}")
        if not is_ours:
            raise GtdError("another gtd command is at work in this work tree. Wait for it to end.")
        yield


def hook_lock(repo: Repo) -> contextlib.AbstractContextManager[bool]:
    """For the hook of an agent's session. It waits a little, since another session's hook soon ends."""
    return _alone(repo, seconds=5)


@contextlib.contextmanager
def _alone(repo: Repo, *, seconds: float) -> Iterator[bool]:
    """Gives whether it got the lock."""
    deadline = time.monotonic() + seconds
    with _open(repo) as file:
        while not (is_ours := _acquire(file.fileno(), fcntl.LOCK_EX)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if is_ours:
            file.truncate(0)
            file.write(b"%d" % os.getpid())
        yield is_ours


@contextlib.contextmanager
def no_loop_beside(repo: Repo, action: str) -> Iterator[None]:
    """The loop's own agents and scripts may go ahead: it judges what they did."""
    with _open(repo) as file:
        if not (
            _acquire(file.fileno(), fcntl.LOCK_SH)
            or repo.environment.get(LOOP_TURN)
            or _holder(repo) in (str(parent.pid) for parent in ancestors())
        ):
            raise GtdError(
                f"{action} is refused while a loop is running in this work tree.\n{_how_to_stop(repo)}"
            )
        yield


def is_running(repo: Repo) -> bool:
    try:
        with open(repo.own_file(_FILE), "rb") as file:
            return not _acquire(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _open(repo: Repo) -> FileIO:
    os.makedirs(repo.own_file(), exist_ok=True)
    return open(repo.own_file(_FILE), "a+b", buffering=0)


def _holder(repo: Repo) -> str:
    return read_text(repo.own_file(_FILE))


def _how_to_stop(repo: Repo) -> str:
    pid = _holder(repo)
    return "Wait for it, or stop it with Ctrl-C in its terminal" + (
        f", or with: kill {pid}" if pid.isdecimal() else "."
    )


def _acquire(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
