"""Copies of files that no commit holds, with their bytes and their modes.

They lie in the git directory. As git's objects they would pass through its filters, and a ref that kept them
alive would leave with `git push --mirror`. Under their own names, a test runner would find tests among them.
"""

import contextlib
import hashlib
import os
import shutil
import stat
import tarfile
import tempfile
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index, tree_entries
from gtd_hooks.git.refs import delete_refs, refs_matching
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since
from gtd_hooks.keeping.kept import kept_tips
from gtd_hooks.support.terminal import inline, shell_quote

# A file's mode, and what tells its content from another's. None says that there is no file.
Fingerprint = tuple[int, str] | None

MOST_HELD_BYTES = 256 << 20
# Large copies are counted apart, so that they push out no small one.
_MOST_SAVED, _MOST_LARGE, _LARGE_BYTES, _MOST_SAVED_DAYS = 100, 5, 4 << 20, 30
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


class HeldFiles:
    """Copies of work tree files, for as long as a script or an agent might destroy the originals."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self._directory = repo.own_file("holding", name)

    def hold(self, paths: Collection[str]) -> None:
        """As many as there is room for, in the order given. Directories and unreadable files are left out."""
        # A run that was killed may have left the only copy of something.
        self.save(
            [os.path.relpath(p, self._directory).removesuffix(_HELD) for p in _files_below(self._directory)]
        )
        self.release()
        room = MOST_HELD_BYTES
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                status = os.lstat(self._repo.path(path))
                if (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)) and status.st_size <= room:
                    os.makedirs(self._directory, mode=stat.S_IRWXU, exist_ok=True)
                    _make_parents(self._repo.root, self._directory, path)
                    shutil.copy2(self._repo.path(path), self._copy_of(path), follow_symlinks=False)
                    room -= status.st_size

    def has(self, path: str) -> bool:
        return os.path.islink(self._copy_of(path)) or os.path.isfile(self._copy_of(path))

    def read(self, path: str) -> bytes:
        copy = Path(self._copy_of(path))
        return os.fsencode(os.readlink(copy)) if copy.is_symlink() else copy.read_bytes()

    def is_lost(self, path: str) -> bool:
        """Whether the work tree no longer has what the copy says. Adding to a file loses nothing."""
        now = Path(self._repo.path(path))
        if not self.has(path) or fingerprint(str(now)) == fingerprint(self._copy_of(path)):
            return False
        return not (now.is_file() and self.read(path).strip() in now.read_bytes())

    def put_back(self, path: str) -> None:
        _make_parents(self._directory, self._repo.root, path)
        Path(self._repo.path(path)).unlink(missing_ok=True)
        shutil.copy2(self._copy_of(path), self._repo.path(path), follow_symlinks=False)

    def save(self, paths: Collection[str]) -> str:
        """Keep these copies for good. Returns how to get them back."""
        return save(self._repo, {path: self._copy_of(path) for path in paths})

    def let_go(self, paths: Collection[str]) -> None:
        for path in filter(self.has, paths):
            os.unlink(self._copy_of(path))

    def release(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def _copy_of(self, path: str) -> str:
        # A file's name may have 255 bytes.
        directory, name = os.path.split(path)
        return os.path.join(
            self._directory, directory, name + (_HELD if len(os.fsencode(name)) < 250 else "")
        )


def save(repo: Repo, files: Mapping[str, str]) -> str:
    """`files` has where each lies now, by its path in the work tree. Returns how to get them back."""
    if not files:
        return ""
    archive, them = _new_archive(saved_directory(repo)), "it" if len(files) == 1 else "them"
    write_archive(archive, files)
    _forget_oldest(saved_directory(repo))
    if any(_is_in_the_way(repo, path) for path in files):
        return f"To get {them} back, unpack this somewhere else: {inline(archive)}"
    return f"To get {them} back: tar -xpf {shell_quote(archive)} -C {shell_quote(repo.root)}"


def write_archive(path: str, files: Mapping[str, str]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, source in files.items():
            archive.add(source, name, recursive=False)


def saved_directory(repo: Repo) -> str:
    """All work trees share it, so that removing one of them removes no copy."""
    return os.path.join(repo.common_dir, "gtd", "saved")


def bytes_kept(repo: Repo) -> int:
    return sum(map(_size_of, (saved_directory(repo), repo.own_file("holding"))))


def _make_parents(source: str, target: str, path: str) -> None:
    """A directory that must be made gets the mode of its original."""
    for parent in reversed(Path(path).parents[:-1]):
        if not Path(target, parent).is_dir():
            Path(target, parent).mkdir()
            Path(target, parent).chmod(stat.S_IMODE(Path(source, parent).stat().st_mode) | stat.S_IRWXU)


def _is_in_the_way(repo: Repo, path: str) -> bool:
    """Whether a file has become a directory, or a directory a file."""
    target = Path(repo.path(path))
    return target.is_dir() or any(parent.is_file() for parent in target.parents)


def _copies_in(directory: str) -> dict[int, str]:
    """By number. Format 3 has a directory in the place of each archive."""
    numbers = {name: name.removesuffix(".tar") for name in os.listdir(directory)}
    return {
        int(number): os.path.join(directory, name) for name, number in numbers.items() if number.isdecimal()
    }


def _new_archive(directory: str) -> str:
    os.makedirs(directory, mode=stat.S_IRWXU, exist_ok=True)
    while True:
        archive = os.path.join(directory, f"{max(_copies_in(directory), default=0) + 1}.tar")
        # A loop in another work tree may take the number first.
        with contextlib.suppress(FileExistsError):
            Path(archive).touch(exist_ok=False)
            return archive


def _forget_oldest(directory: str) -> None:
    room, oldest = {False: _MOST_SAVED, True: _MOST_LARGE}, time.time() - _MOST_SAVED_DAYS * 24 * 3600
    for _, copy in sorted(_copies_in(directory).items(), reverse=True):
        with contextlib.suppress(FileNotFoundError):
            is_large = _size_of(copy) > _LARGE_BYTES
            room[is_large] -= 1
            if room[is_large] < 0 or os.path.getmtime(copy) < oldest:
                (shutil.rmtree if os.path.isdir(copy) else os.unlink)(copy)


def _files_below(directory: str) -> list[str]:
    return [str(path) for path in Path(directory).rglob("*") if path.is_symlink() or path.is_file()]


def _size_of(top: str) -> int:
    return sum(os.lstat(path).st_size for path in ([top] if os.path.isfile(top) else _files_below(top)))


# Format 2 kept refs that may hold a person's uncommitted files, which `git push --mirror` would publish.
#
# The tree of `refs/gtd/saved/<number>` is the work tree. Its parents are HEAD, if any, and the index.
# `refs/gtd/kept/*-agent-*` are commits that an agent made for itself.


def old_snapshots(repo: Repo) -> list[str]:
    return list(refs_matching(repo, "refs/gtd/saved/", "refs/gtd/kept/*-agent-*"))


def move_old_snapshots(repo: Repo) -> str | None:
    """Turn each into archives, which we never delete. Returns what to tell the user."""
    refs, directory = old_snapshots(repo), os.path.join(saved_directory(repo), "from-0.2")
    if not refs:
        return None
    for place in (saved_directory(repo), directory):
        os.makedirs(place, mode=0o700, exist_ok=True)
    agents = {tip.ref: tip for tip in kept_tips(repo)}
    for ref in refs:
        if tip := agents.get(ref):
            base = tip.replaced_by and repo.resolve(tip.replaced_by)
            for commit in map(repo.objects.commit, first_parents_since(repo, base, tip.tip)):
                _write_out(repo, commit.parent, commit.oid, f"{directory}/agent-{commit.oid[:12]}.tar")
        else:
            snapshot, name = repo.objects.commit(repo.resolve(ref) or ref), ref.rpartition("/")[2]
            head, index = [None, None, *snapshot.parents][-2:]
            _write_out(repo, head, snapshot.oid, f"{directory}/{name}.tar")
            _write_out(repo, head, index or head, f"{directory}/{name}-staged.tar")
        delete_refs(repo, [ref])
    return f"The copies of your work under refs/gtd/ could be pushed, so they are now in {directory}"


def _write_out(repo: Repo, old: str | None, commit: str | None, archive: str) -> None:
    if paths := [change.path for change in changes_between(repo, old, commit) if change.status != "D"]:
        with scratch_index(repo) as index, tempfile.TemporaryDirectory(prefix="gtd-") as scratch:
            index.put(tree_entries(repo, commit, paths))
            index.write_files_to(scratch)
            write_archive(archive, {path: f"{scratch}/{path}" for path in paths})
