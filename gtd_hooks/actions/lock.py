"""One loop per work tree. The lock is the operating system's, so it ends with its process."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.errors import GtdError

_FILE = "loop.lock"
_TRIES = 10


@contextlib.contextmanager
def loop_lock(repo: Repo) -> Iterator[None]:
    os.makedirs(repo.own_file(), exist_ok=True)
    with open(repo.own_file(_FILE), "ab") as file:
        # `is_running` holds the lock for a moment, which must not pass for a loop.
        for _ in range(_TRIES):
            if _acquire(file.fileno(), fcntl.LOCK_EX):
                yield
                return
            time.sleep(0.02)
    raise GtdError("a loop is already running in this work tree. Wait for it, or stop it with Ctrl-C.")


def is_running(repo: Repo) -> bool:
    try:
        with open(repo.own_file(_FILE), "rb") as file:
            return not _acquire(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _acquire(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
