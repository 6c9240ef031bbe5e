"""Temporary directories. Each is locked while in use, so a later run can tell which ones a kill has left."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "gtd-scratch-"


@contextlib.contextmanager
def scratch_directory() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as directory, _opened(directory) as descriptor:
        # Where a directory cannot be locked, as on NFS, it is never taken for abandoned either.
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield directory


def remove_abandoned() -> None:
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), _opened(str(path)) as descriptor:
            # An empty one may be new, and about to be locked.
            if os.fstat(descriptor).st_uid == os.getuid() and os.listdir(descriptor):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path)


@contextlib.contextmanager
def _opened(directory: str) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
