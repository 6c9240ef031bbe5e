"""Copies of files that no commit holds, with their bytes and their modes.

They are plain files in the git directory. As git's objects they would pass through its filters, and a ref
that kept them alive would leave with `git push --mirror`.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Collection
from pathlib import Path

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import inline, shell_quote

# A file's mode, and what tells its content from another's. None says that there is no file.
Fingerprint = tuple[int, str] | None

MOST_HELD_BYTES = 256 << 20
_MOST_SAVED, _MOST_SAVED_BYTES, _MOST_SAVED_DAYS = 100, 64 << 20, 30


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


class HeldFiles:
    """Copies of work tree files, for as long as a script or an agent might destroy the originals."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self._directory = repo.own_file("held", name)

    def hold(self, paths: Collection[str]) -> None:
        """As many as there is room for, in the order given. Directories and unreadable files are left out."""
        # A run that was killed may have left the only copy of something.
        self.save([os.path.relpath(path, self._directory) for path in _files_below(self._directory)])
        self.release()
        room = MOST_HELD_BYTES
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                status = os.lstat(self._repo.path(path))
                if (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)) and status.st_size <= room:
                    _make_private(self._directory)
                    _copy(self._repo.root, self._directory, path)
                    room -= status.st_size

    def has(self, path: str) -> bool:
        copy = os.path.join(self._directory, path)
        return os.path.islink(copy) or os.path.isfile(copy)

    def read(self, path: str) -> bytes:
        copy = Path(self._directory, path)
        return os.fsencode(os.readlink(copy)) if copy.is_symlink() else copy.read_bytes()

    def is_lost(self, path: str) -> bool:
        """Whether the work tree no longer has what the copy says. Adding to a file loses nothing."""
        now = Path(self._repo.path(path))
        if not self.has(path) or fingerprint(str(now)) == fingerprint(os.path.join(self._directory, path)):
            return False
        return not (now.is_file() and self.read(path).strip() in now.read_bytes())

    def put_back(self, path: str) -> None:
        _copy(self._directory, self._repo.root, path)

    def save(self, paths: Collection[str]) -> str:
        """Keep these copies for good. Returns how to get them back."""
        return save(self._repo, self._directory, paths)

    def let_go(self, paths: Collection[str]) -> None:
        for path in filter(self.has, paths):
            Path(self._directory, path).unlink()

    def release(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)


def save(repo: Repo, source: str, paths: Collection[str]) -> str:
    """Keep a copy of these files of the directory `source`. Returns how to get them back."""
    if not paths:
        return ""
    directory = _new_directory(saved_directory(repo))
    for path in paths:
        _copy(source, directory, path)
    _forget_oldest(saved_directory(repo))
    if len(paths) > 3 or any(_is_in_the_way(repo, path) for path in paths):
        return f"{'It is' if len(paths) == 1 else 'They are'} kept in {inline(directory)}"
    commands = []
    for path in paths:
        if not os.path.isdir(parent := os.path.dirname(repo.path(path))):
            commands.append(f"mkdir -p {shell_quote(parent)}")
        commands.append(f"cp -Pp {shell_quote(os.path.join(directory, path))} {shell_quote(repo.path(path))}")
    return f"To get {'it' if len(paths) == 1 else 'them'} back: {' && '.join(dict.fromkeys(commands))}"


def saved_directory(repo: Repo) -> str:
    """All work trees share it, so that removing one of them removes no copy."""
    return os.path.join(repo.common_dir, "gtd", "saved")


def bytes_kept(repo: Repo) -> int:
    return sum(map(_size_of, (saved_directory(repo), repo.own_file("held"), repo.own_file("overwritten"))))


def _copy(source: str, target: str, path: str) -> None:
    """A directory that must be made gets the mode of its original."""
    for parent in reversed(Path(path).parents[:-1]):
        if not Path(target, parent).is_dir():
            Path(target, parent).mkdir()
            Path(target, parent).chmod(stat.S_IMODE(Path(source, parent).stat().st_mode) | stat.S_IRWXU)
    Path(target, path).unlink(missing_ok=True)
    shutil.copy2(Path(source, path), Path(target, path), follow_symlinks=False)


def _is_in_the_way(repo: Repo, path: str) -> bool:
    """Whether `cp` would miss, since a file has become a directory or a link, or a directory a file."""
    target = Path(repo.path(path))
    return target.is_dir() or target.is_symlink() or any(parent.is_file() for parent in target.parents)


def _make_private(directory: str) -> None:
    os.makedirs(directory, mode=stat.S_IRWXU, exist_ok=True)


def _numbers_in(directory: str) -> list[int]:
    return sorted(int(name) for name in os.listdir(directory) if name.isdecimal())


def _new_directory(parent: str) -> str:
    _make_private(parent)
    while True:
        directory = os.path.join(parent, str(max(_numbers_in(parent), default=0) + 1))
        # A loop in another work tree may take the number first.
        with contextlib.suppress(FileExistsError):
            os.mkdir(directory)
            return directory


def _forget_oldest(parent: str) -> None:
    """The newest always stays."""
    size, oldest = 0, time.time() - _MOST_SAVED_DAYS * 24 * 3600
    for place, number in enumerate(reversed(_numbers_in(parent))):
        directory = os.path.join(parent, str(number))
        with contextlib.suppress(FileNotFoundError):
            size += _size_of(directory)
            if place and (
                place >= _MOST_SAVED or size > _MOST_SAVED_BYTES or os.path.getmtime(directory) < oldest
            ):
                shutil.rmtree(directory)


def _files_below(directory: str) -> list[str]:
    return [str(path) for path in Path(directory).rglob("*") if path.is_symlink() or path.is_file()]


def _size_of(directory: str) -> int:
    return sum(os.lstat(path).st_size for path in _files_below(directory))
