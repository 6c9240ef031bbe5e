"""Where config files come from: a commit where it tracks them, and the disk otherwise."""

from __future__ import annotations

import os
import stat

from gtd_hooks.config.faults import FaultFound
from gtd_hooks.git.objects import STAGED
from gtd_hooks.machine.facts import CONFIG_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from gtd_hooks.git.objects import Blobs

    # An object id for a tracked file, the bytes of one on disk, or None for no file.
    Fingerprint = str | bytes | None

MAX_FILE_BYTES = 1 << 20


class Sources:
    """Notes a fingerprint of each file that it is asked about, so that a cache can check them all again.

    Without `objects` and a `revision`, it reads the disk alone. `unsaved` stands in for files on disk:
    an editor's buffers, or None to hide a file. `read_file` reads a blob through git's filters.
    """

    def __init__(
        self,
        root: str,
        objects: Blobs | None = None,
        revision: str | None = None,
        unsaved: Mapping[str, bytes | None] | None = None,
        read_file: Callable[[str, str], bytes] | None = None,
    ) -> None:
        self.root = root
        self.revision = revision
        self.seen: dict[str, Fingerprint] = {}
        self.warnings: list[str] = []
        self._objects = objects
        self._read_file = read_file
        self._unsaved = unsaved or {}

    def in_repository(self, path: str) -> str | None:
        prefix = os.path.join(self.root, "")
        return path[len(prefix) :] if path.startswith(prefix) else None

    def is_tracked(self, path: str) -> bool:
        return isinstance(self.fingerprint(path), str)

    def fingerprint(self, path: str) -> Fingerprint:
        if path not in self.seen:
            self.seen[path] = self._tracked_oid(path) or self._from_disk(path)
        return self.seen[path]

    def read(self, path: str) -> bytes | None:
        found = self.fingerprint(path)
        if isinstance(found, str):
            assert self._objects
            info = self._objects.info(found)
            _check_size(path, info.size if info else 0)
            relative = self.in_repository(path)
            return (
                self._read_file(found, relative)
                if self._read_file and relative
                else self._objects.read(found)
            )
        _check_size(path, len(found or b""))
        return found

    def config_files(self) -> list[list[str]]:
        """The config files in each directory that has any, outermost directory first."""
        found = [self._configs_in(directory) for directory in self._directories()]
        return [files for files in reversed(found) if files]

    def _directories(self) -> list[str]:
        home = os.path.realpath(os.path.expanduser("~"))
        directories = [self.root]
        while directories[-1] not in (home, "/"):
            directories.append(os.path.dirname(directories[-1]))
        return directories

    def _configs_in(self, directory: str) -> list[str]:
        paths = [os.path.join(directory, name) for name in CONFIG_NAMES]
        if directory != self.root:
            paths = [path for path in paths if self._is_users_own(path)]
        files = [path for path in paths if self.fingerprint(path) is not None]
        tracked = [path for path in files if self.is_tracked(path)]
        # A config that is being renamed keeps its old name until that is committed.
        return tracked if tracked and not any(map(os.path.exists, tracked)) else files

    def _is_users_own(self, path: str) -> bool:
        try:
            owners = {os.lstat(path).st_uid, os.stat(path).st_uid}
        except OSError:
            return False
        if owners != {os.geteuid()}:
            self.warnings.append(f"skipped {path}: another user owns it")
            return False
        return True

    def _tracked_oid(self, path: str) -> str | None:
        if not (self._objects and self.revision):
            return None
        # Git follows links in a commit for us, but not in the index.
        relative = self.in_repository(os.path.realpath(path) if self.revision == STAGED else path)
        info = self._objects.blob_info(self.revision, relative) if relative else None
        return info.oid if info else None

    def _from_disk(self, path: str) -> bytes | None:
        if path in self._unsaved:
            return self._unsaved[path]
        try:
            # Opening a pipe would block.
            if not stat.S_ISREG(os.stat(path).st_mode):
                return None
            with open(path, "rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError as error:
            raise FaultFound(path, 1, f"the file cannot be read: {error.strerror}") from None


def _check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FaultFound(path, 1, "the file is over the limit of 1 MiB")
