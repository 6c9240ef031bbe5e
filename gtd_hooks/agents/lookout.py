"""The process that holds each version of a file while an agent works.

It is a process of its own, since nothing of ours runs between the hooks of a session. It asks git what has
changed, which needs no watch on each directory, and obeys every rule for ignoring.

Its note has its process id, and then whatever went wrong. It holds a lock on that file while it lives.
"""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import BinaryIO

import psutil

from gtd_hooks.agents.ignored_data import IgnoredData
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.git.process import GitError
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import hidden_files, survey
from gtd_hooks.keeping.held import file_status
from gtd_hooks.keeping.versions import NEITHER_WAY, Versions
from gtd_hooks.support import storage
from gtd_hooks.support.terminal import few, inline

# So a version is held after two seconds at most, and the time that git takes.
_REST_SECONDS, _STANDING_SECONDS = 1, 0.5
_MOST_SECONDS = 24 * 3600
_MOST_FAILURES_IN_A_ROW = 3
_NOTE = "lookout"

Stamp = tuple[int, ...] | None


def start(repo: Repo, driver: int | None, branch: str | None, head: str | None) -> None:
    """It ends by itself when the process `driver` does. `branch` is at `head` now."""
    command = [
        sys.executable,
        "-P",
        "-Wignore",
        "-m",
        __name__,
        str(driver or ""),
        branch or "HEAD",
        head or "",
    ]
    with open(repo.own_file(_NOTE), "a+b", buffering=0) as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        process = subprocess.Popen(
            # A turn that is over at once starts no Python.
            ["sh", "-c", 'sleep 0.5; exec "$@"', "sh", *command],
            cwd=repo.root,
            env=repo.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=note,
            start_new_session=True,
        )
        note.write(b"%d\n" % process.pid)


def stop(repo: Repo) -> str | None:
    """Returns why it has missed something, if it has."""
    with contextlib.suppress(FileNotFoundError), open(repo.own_file(_NOTE), "rb") as note:
        storage.discard(note.name)
        pid, is_alive = note.readline().strip(), _is_locked(note)
        # From another container, the number may mean another process. Ours ends once its note has gone.
        with contextlib.suppress(OSError, ValueError, psutil.Error):
            if is_alive and os.path.samefile(psutil.Process(int(pid)).cwd(), repo.root):
                os.killpg(int(pid), signal.SIGKILL)
        deadline = time.monotonic() + 5
        while _is_locked(note) and time.monotonic() < deadline:
            time.sleep(0.002)
        if last_words := note.read().decode(errors="replace").strip():
            return inline(last_words.rpartition("\n")[2])
        return None if is_alive else "the process that keeps versions was killed."
    return None


def _is_locked(note: BinaryIO) -> bool:
    try:
        fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


class Lookout:
    def __init__(self, repo: Repo, branch: str, head: str | None) -> None:
        self._repo, self._branch, self._head = repo, branch, head
        self._versions, self._data = Versions(repo), IgnoredData(repo)
        self._hidden = hidden_files(repo)
        self._seen: dict[str, Stamp] = {}

    def look(self, let_stand: Callable[[], object]) -> list[str]:
        """Hold what is new, and still the same after `let_stand`. Returns what could not be held."""
        repo, found = self._repo, survey(self._repo)
        # The agent may commit a version before we see it, and then drop the commit.
        tip = repo.resolve(self._branch)
        committed = changed_paths(repo, self._head, tip) if tip and tip != self._head else []
        files = self._new([*found.uncommitted, *found.inner, *self._hidden, *committed], by=_stamp)
        data = self._new(self._data.files(found.ignored)[0], by=_inode)
        let_stand()
        files = {path: stamp for path, stamp in files.items() if stamp == _stamp(repo.path(path))}
        data = {path: inode for path, inode in data.items() if inode == _inode(repo.path(path))}
        self._seen |= files | data
        self._data.add(data)
        return self._versions.add(files) if files else []

    def _new(self, paths: Iterable[str], by: Callable[[str], Stamp]) -> dict[str, Stamp]:
        stamps = ((path, by(self._repo.path(path))) for path in paths)
        return {path: stamp for path, stamp in stamps if stamp and stamp != self._seen.get(path)}


def _stamp(path: str) -> Stamp:
    """Without the ctime, which our own links move."""
    status = file_status(path)
    return status and (status.st_ino, status.st_mtime_ns, status.st_size, status.st_mode)


def _inode(path: str) -> Stamp:
    return (status.st_ino,) if (status := file_status(path)) else None


def _main(driver: str, branch: str, head: str) -> None:
    with Repo() as repo:
        note, deadline = repo.own_file(_NOTE), time.monotonic() + _MOST_SECONDS

        def wait(seconds: float) -> None:
            time.sleep(seconds)
            if not ((status := file_status(note)) and os.path.samestat(status, os.fstat(2))):
                sys.exit()
            if time.monotonic() > deadline:
                sys.exit("the turn has been open for over a day.")

        lookout, failures = Lookout(repo, branch, head or None), 0
        while not driver or _is_running(int(driver)):
            try:
                if unheld := lookout.look(lambda: wait(_STANDING_SECONDS)):
                    print(f"{few(unheld)}: {NEITHER_WAY}.", file=sys.stderr, flush=True)
                failures = 0
            except (GitError, OSError) as error:
                # Git may stumble over what the agent is doing just now.
                failures += 1
                if failures == _MOST_FAILURES_IN_A_ROW:
                    print(inline(str(error)), file=sys.stderr, flush=True)
            wait(_REST_SECONDS)
        storage.discard(note)


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    _main(*sys.argv[1:])
