"""Where the copies lie: one home for each work tree, in the user's cache directory.

Beside each home is a lock file, which holds the path of its work tree.
"""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

import platformdirs

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import inline


def all_homes() -> Path:
    return platformdirs.user_cache_path("gtd-hooks").resolve() / "copies"


@contextlib.contextmanager
def home_of(root: str, output: Output) -> Iterator[Path]:
    """It is ours alone within the block. The lock is the operating system's, so it ends with a kill."""
    homes = all_homes()
    if homes.is_relative_to(root):
        raise GtdError(
            f"tests run in a copy under {inline(str(homes))}, and that lies inside this work tree.",
            "Set XDG_CACHE_HOME to a directory outside it.",
        )
    homes.mkdir(parents=True, exist_ok=True)
    homes.chmod(0o700)
    remove_orphans()
    home = homes / hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    with open(home.with_suffix(".lock"), "a+b", buffering=0) as lock:
        if not _acquire(lock):
            output.tell("waiting for another run of this work tree's tests")
        while not _acquire(lock):
            output.tick()
            time.sleep(0.1)
        lock.truncate(0)
        lock.write(os.fsencode(root))
        home.mkdir(exist_ok=True)
        yield home


def remove_orphans() -> None:
    """The copies whose work tree is gone. One that cannot be removed must not stop this check."""
    for path in all_homes().glob("*.lock"):
        with contextlib.suppress(OSError, GtdError), open(path, "rb", buffering=0) as lock:
            root = os.fsdecode(lock.readall())
            if root and not os.path.lexists(os.path.join(root, ".git")) and _acquire(lock):
                remove(str(path.with_suffix("")))
                path.unlink()


def bytes_in_copies() -> int:
    size = 0
    for directory, _, names in os.walk(all_homes()):
        for name in names:
            with contextlib.suppress(OSError):
                size += os.lstat(os.path.join(directory, name)).st_size
    return size


def _acquire(lock: FileIO) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
