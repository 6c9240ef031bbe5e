"""Making a directory hold exactly the files that are wanted, and writing only those that differ.

A record says what each file was made from, and has its stamp. A file that the record does not vouch for is
removed. So whatever a test has done, and wherever a kill has struck, the next run starts clean.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import file_stamp
from gtd_hooks.support.terminal import inline

# The start of 2000. Zip files hold no time before 1980.
_LONG_AGO = 946_684_800


class Loan(NamedTuple):
    """A file that no commit holds. It is a copy of `source`, a `link`, or has `content`.

    One that `may_be_stale` is dated long ago, so that make builds it again.
    """

    source: str = ""
    stamp: tuple[int, ...] | None = None
    link: str = ""
    content: bytes | None = None
    mode: int = 0o644
    may_be_stale: bool = False

    @property
    def origin(self) -> object:
        """For the record, which must hold no secret."""
        if self.content is not None:
            return hashlib.sha256(self.content).digest(), self.mode
        return self.link or (self.source, self.stamp)

    def write(self, path: str) -> None:
        if self.link:
            os.symlink(self.link, path)
            return
        if self.content is None:
            shutil.copyfile(self.source, path)
        else:
            with open(path, "wb") as file:
                file.write(self.content)
        os.chmod(path, self.mode)
        if self.may_be_stale:
            os.utime(path, (_LONG_AGO, _LONG_AGO))


class Files:
    """The files below `top`, by their absolute paths. `record` is a file outside it."""

    def __init__(self, top: str, record: str) -> None:
        self._top, self._path = top, record
        self._record: dict[str, tuple[object, tuple[int, ...] | None]] = storage.load(record) or {}

    def keep_only(self, origins: Mapping[str, object], stays: Callable[[str], bool]) -> set[str]:
        """Returns the paths that must be written. What `stays` is left as it is, with all that is in it."""
        kept = set()

        def is_wanted(path: str) -> bool:
            if path in origins and self._record.get(path) == (origins[path], file_stamp(path)):
                kept.add(path)
                return True
            return False

        _sweep(self._top, is_wanted, stays, directories_of(origins))
        self._record = {path: self._record[path] for path in kept}
        return origins.keys() - kept

    def note(self, written: Mapping[str, object]) -> None:
        if not written:
            return
        new = {path: (origin, file_stamp(path)) for path, origin in written.items()}
        self._record |= new
        storage.save(self._path, self._record)
        # Where times come in whole seconds, a test's write within this second would not show.
        if all(stamp and stamp[0] % 10**9 == 0 for _, stamp in new.values()):
            time.sleep(1)


def write_loans(loans: Mapping[str, Loan]) -> None:
    for directory in sorted(directories_of(loans)):
        if not os.path.isdir(directory):
            os.mkdir(directory)
    for path, loan in loans.items():
        # The person may remove the original at any time.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            loan.write(path)


def directories_of(paths: Iterable[str]) -> set[str]:
    """All that lie above these paths."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def remove(top: str, keep: Callable[[str], bool] = lambda path: False) -> None:
    _sweep(top, keep, lambda path: False, ())


def _sweep(
    top: str, is_wanted: Callable[[str], bool], stays: Callable[[str], bool], directories: Collection[str]
) -> None:
    """It follows no link, and opens each directory that a test has locked."""
    if os.path.islink(top) or os.path.isfile(top):
        os.unlink(top)
    visited = [top] if os.path.isdir(top) else []
    try:
        for directory in visited:
            if os.lstat(directory).st_mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(directory, 0o755)
            for entry in list(os.scandir(directory)):
                if entry.is_dir(follow_symlinks=False):
                    visited += [] if stays(entry.path) else [entry.path]
                elif not (is_wanted(entry.path) or stays(entry.path)):
                    os.unlink(entry.path)
        for directory in reversed(visited):
            if directory not in directories and not os.listdir(directory):
                os.rmdir(directory)
    except PermissionError as error:
        raise GtdError(
            f"the last run of the tests left {inline(error.filename)}, which you may not remove.",
            "Remove it with sudo. If a container wrote it, run that as your own user, "
            'or give the check "inPlace: true".',
        ) from None
