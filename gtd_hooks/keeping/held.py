"""Holding work tree files in the git directory, for as long as a script or an agent might destroy them.

Under their own names, a test runner would find tests among them.
"""

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path

from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.copies import files_below, save
from gtd_hooks.support import storage

# A file's mode, and what tells its content from another's. None says that there is no file.
Fingerprint = tuple[int, str] | None

MOST_HELD_BYTES = 256 << 20
_HELD = ".held"


def fingerprint(path: str) -> Fingerprint:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return status.st_mode, os.readlink(path)
        if stat.S_ISDIR(status.st_mode):
            return stat.S_IFDIR, ""
        if stat.S_ISREG(status.st_mode) and status.st_size <= MOST_HELD_BYTES and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                return status.st_mode, hashlib.file_digest(file, "sha256").hexdigest()
        return status.st_mode, f"{status.st_size} bytes at {status.st_mtime_ns}"
    except (FileNotFoundError, NotADirectoryError):
        return None


def file_status(path: str) -> os.stat_result | None:
    """None for all but a file or a symbolic link."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def is_same_file(one: str, other: str) -> bool:
    first, second = file_status(one), file_status(other)
    return bool(first and second and os.path.samestat(first, second))


def are_alike(one: str, other: str) -> bool:
    first, second = file_status(one), file_status(other)
    if not (first and second and first.st_size == second.st_size):
        return False
    return os.path.samestat(first, second) or fingerprint(one) == fingerprint(other)


def content(path: str) -> bytes:
    return os.fsencode(os.readlink(path)) if os.path.islink(path) else Path(path).read_bytes()


class HeldFiles:
    """One copy or hard link at most for each path. A link costs no space, but shares every write."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self._directory = repo.own_file("holding", name)

    def hold(self, paths: Collection[str]) -> None:
        """Copy as many as there is room for, in the order given, in the place of all that was held."""
        # A run that was killed may have left the only copy of something.
        self.save(self.paths())
        self.release()
        room = MOST_HELD_BYTES
        for path in paths:
            status = file_status(self._repo.path(path))
            if status and status.st_size <= room and self.copy(path):
                room -= status.st_size

    def copy(self, path: str) -> bool:
        """False if it is gone or cannot be read. A kill leaves no half of a copy."""
        draft = os.path.join(os.path.dirname(self._directory), f"draft-{os.getpid()}")
        try:
            self._make_room_for(path)
            shutil.copy2(self._repo.path(path), draft, follow_symlinks=False)
            os.replace(draft, self.place_of(path))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
            return False
        finally:
            storage.discard(draft)
        return True

    def link(self, path: str) -> bool:
        """False for a file on another file system, or of another user. Some file systems have no links."""
        try:
            self._make_room_for(path)
            os.link(self._repo.path(path), self.place_of(path), follow_symlinks=False)
        except OSError:
            return False
        return True

    def paths(self) -> list[str]:
        start = len(self._directory) + 1
        return sorted(place[start:].removesuffix(_HELD) for place in files_below(self._directory))

    def has(self, path: str) -> bool:
        return file_status(self.place_of(path)) is not None

    def is_lost(self, path: str) -> bool:
        return self.has(path) and not is_within(self.place_of(path), self._repo.path(path))

    def put_back(self, path: str) -> None:
        _make_parents(self._directory, self._repo.root, path)
        Path(self._repo.path(path)).unlink(missing_ok=True)
        shutil.copy2(self.place_of(path), self._repo.path(path), follow_symlinks=False)

    def save(self, paths: Collection[str]) -> str:
        """Keep these copies for good. Returns how to get them back."""
        return save(self._repo, {path: self.place_of(path) for path in paths})

    def let_go(self, paths: Collection[str]) -> None:
        for path in filter(self.has, paths):
            os.unlink(self.place_of(path))

    def release(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def place_of(self, path: str) -> str:
        # A file's name may have 255 bytes.
        is_short = len(os.fsencode(os.path.basename(path))) < 250
        return f"{self._directory}/{path}{_HELD if is_short else ''}"

    def _make_room_for(self, path: str) -> None:
        if not os.path.isdir(os.path.dirname(self.place_of(path))):
            os.makedirs(self._directory, mode=stat.S_IRWXU, exist_ok=True)
            _make_parents(self._repo.root, self._directory, path)


def held_files(repo: Repo) -> HeldFiles:
    """A person's files, as they were when the agent began."""
    return HeldFiles(repo, "agent")


def is_within(old: str, new: str) -> bool:
    """Whether the file `new` has all that `old` says. Adding to a file loses nothing."""
    with contextlib.suppress(OSError):
        return are_alike(old, new) or (
            os.path.isfile(new)
            and max(os.lstat(old).st_size, os.path.getsize(new)) <= MOST_HELD_BYTES
            and content(old).strip() in Path(new).read_bytes()
        )
    return False


def _make_parents(source: str, target: str, path: str) -> None:
    """A directory that must be made gets the mode of its original."""
    for parent in reversed(Path(path).parents[:-1]):
        if not Path(target, parent).is_dir():
            Path(target, parent).mkdir()
            Path(target, parent).chmod(stat.S_IMODE(Path(source, parent).stat().st_mode) | stat.S_IRWXU)
