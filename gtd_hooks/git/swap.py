"""Putting old versions of files into the work tree for a test run, and taking them out again.

Only a swap in place is sure to run the old code: an editable install, a linked package or a build's cache
leads a second work tree back to this one. Three things make it safe.

- HEAD is detached at a commit that holds the old files, so no commit of them can land on the branch.
- The person's files are moved aside and back, so their bytes and modes stay.
- A record is written first, from which `put_back` finishes after a kill at any step.
"""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from gtd_hooks.git import copies
from gtd_hooks.git.checkout import is_free
from gtd_hooks.git.copies import Fingerprint, fingerprint
from gtd_hooks.git.index import IndexEntry, scratch_index, set_index, tree_entries, tree_with
from gtd_hooks.git.process import GitError
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.writing import internal_commit
from gtd_hooks.machine import messages
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, inline, warn

_RECORD, _SUBMODULE = "swap-record", "160000"
_OWN, _OLD, _FOUND = "own", "old", "found"


class CannotSwap(GtdError):
    pass


@dataclass
class _Record:
    """For each path: the file that was there, and the one that we put in its place."""

    head: str
    branch: str | None
    stand_in: str
    files: dict[str, tuple[Fingerprint, Fingerprint]]


@contextlib.contextmanager
def swapped(repo: Repo, tree: str, paths: Collection[str]) -> Iterator[None]:
    """Within the block, `paths` are as `tree` has them. If someone disturbs that, it ends in an error."""
    with _lock(repo):
        _put_back(repo)
        try:
            _put_in(repo, tree, paths)
            yield
        except KeyboardInterrupt:
            repo.close()  # The process that reads objects is gone.
            raise
        finally:
            is_undisturbed = _put_back(repo)
    if not is_undisturbed:
        raise CannotSwap("files were changed while the tests ran on old code")


def put_back(repo: Repo) -> None:
    """Finish for a run that was killed."""
    if os.path.exists(repo.own_file(_RECORD)):
        with _lock(repo):
            if os.path.exists(repo.own_file(_RECORD)):
                _put_back(repo)
                warn("gtd: a test run on old code was cut short. Your own code is back.")


@contextlib.contextmanager
def _lock(repo: Repo) -> Iterator[None]:
    os.makedirs(repo.own_file(), exist_ok=True)
    with open(repo.own_file("swap.lock"), "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GtdError("tests are running on old code in this work tree. Wait for them to end.") from None
        yield


def _put_in(repo: Repo, tree: str, paths: Collection[str]) -> None:
    head = repo.head()
    assert head
    entries = _entries(repo, head, tree, paths)
    shutil.rmtree(_place(repo), ignore_errors=True)
    _place(repo).mkdir(mode=0o700)
    with scratch_index(repo) as index:
        index.put({path: entry for path, entry in entries.items() if entry})
        index.git("checkout-index", "--all", f"--prefix={_place(repo, _OLD)}/")
    files = {p: (fingerprint(repo.path(p)), fingerprint(str(_place(repo, _OLD, p)))) for p in entries}
    message = f"{messages.OLD_CODE}\n\n{messages.ASIDE}: test run"
    stand_in = internal_commit(repo, tree_with(repo, head, entries), [head], message, int(time.time()))
    storage.save(repo.own_file(_RECORD), asdict(_Record(head, repo.branch(), stand_in, files)))
    repo.git("update-ref", "--no-deref", "-m", "gtd: run tests on old code", "HEAD", stand_in, head)
    _patiently(lambda: set_index(repo, entries))
    for path, (own, old) in files.items():
        if own:
            _move(Path(repo.path(path)), _place(repo, _OWN, path))
        if old:
            _move_in(_place(repo, _OLD, path), Path(repo.path(path)), replacing=_place(repo, _OWN, path))


def _entries(repo: Repo, head: str, tree: str, paths: Collection[str]) -> dict[str, IndexEntry]:
    old, new = tree_entries(repo, tree, paths), tree_entries(repo, head, paths)
    # Git shows these with a flag other than H: files outside a sparse checkout, and edits that it overlooks.
    hidden = {row[2:] for row in repo.git("ls-files", "-v", "-z").fields if row[0] != "H"}
    if repo.is_enabled("core.ignorecase") and len({path.casefold() for path in paths}) < len(paths):
        raise CannotSwap("a file's name has changed only in its letter case")
    for path in paths:
        if any(entry and entry[0] == _SUBMODULE for entry in (old[path], new[path])):
            raise CannotSwap(f"the submodule {inline(path)} has changed")
        file = Path(repo.path(path))
        parents = (Path(repo.path(str(parent))) for parent in Path(path).parents[:-1])
        if (file.is_dir() and not file.is_symlink()) or any(p.is_symlink() or p.is_file() for p in parents):
            raise CannotSwap(f"a file and a directory have traded places, at {inline(path)}")
    return {path: entry for path, entry in old.items() if path not in hidden}


def _put_back(repo: Repo) -> bool:
    """Returns whether all was as we had left it. Each step can be run again."""
    stored = storage.load(repo.own_file(_RECORD))
    if stored is None:
        return True
    record, head = _Record(**stored), repo.head()
    is_ours = repo.branch() is None and head is not None and is_ancestor(repo, record.stand_in, head)
    if is_ours:
        for path, (own, _) in record.files.items():
            _restore(repo, path, own)
    else:
        # A person has checked out something else. What git has written stays, but it knows no untracked file.
        for path, entry in tree_entries(repo, record.head, record.files).items():
            if entry is None and record.files[path][0] and is_free(repo, path):
                _restore(repo, path, record.files[path][0])
    found = [
        path
        for path, (_, old) in record.files.items()
        if fingerprint(str(_place(repo, _FOUND, path))) not in (None, old)
    ]
    aside = [path for path in record.files if os.path.lexists(_place(repo, _OWN, path))]
    aside = [
        path for path in aside if fingerprint(repo.path(path)) != fingerprint(str(_place(repo, _OWN, path)))
    ]
    for name, paths in ((_FOUND, found), (_OWN, aside)):
        if paths:
            way_back = copies.save(repo, str(_place(repo, name)), paths)
            whose = "That version is saved" if name == _FOUND else "Your earlier version is saved"
            warn(f"gtd: warning: {few(paths)} was changed while tests ran on old code. {whose}. {way_back}")
    if is_ours:
        _patiently(lambda: set_index(repo, tree_entries(repo, record.head, record.files)))
        _return_to(repo, record, head or "")
    storage.discard(repo.own_file(_RECORD))
    shutil.rmtree(_place(repo), ignore_errors=True)
    return head == record.stand_in and is_ours and not found


def _restore(repo: Repo, path: str, own: Fingerprint) -> None:
    file, aside, found = Path(repo.path(path)), _place(repo, _OWN, path), _place(repo, _FOUND, path)
    if not (os.path.lexists(aside) if own else not os.path.lexists(_place(repo, _OLD, path))):
        return  # It was never swapped, or is back already.
    if own and fingerprint(str(file)) == own:
        return
    # What is there is moved first and looked at later, so that an edit cannot fall between the two.
    if os.path.lexists(file) and not (file.is_dir() and not file.is_symlink()):
        _move(file, found)
    if own:
        _move_in(aside, file, replacing=found)
    else:
        with contextlib.suppress(OSError):
            os.removedirs(file.parent)


def _return_to(repo: Repo, record: _Record, head: str) -> None:
    if head != record.stand_in:
        warn(f"gtd: warning: {head[:12]} was committed on top of the old code, and is on no branch.")
    reason = ("-m", "gtd: back from old code")
    if record.branch:
        repo.git("symbolic-ref", *reason, "HEAD", record.branch)
    else:
        repo.git("update-ref", "--no-deref", *reason, "HEAD", record.head)


def _move_in(source: Path, target: Path, *, replacing: Path) -> None:
    """Caches go by a file's time, and Python's by its size and the whole second."""
    stamp = time.time()
    if os.path.lexists(replacing) and replacing.lstat().st_size == source.lstat().st_size:
        stamp = max(stamp, int(replacing.lstat().st_mtime) + 1)
    os.utime(source, (stamp, stamp), follow_symlinks=False)
    _move(source, target)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def _patiently(write_index: Callable[[], None]) -> None:
    """An editor's `git status` takes the index's lock just when files change."""
    for _ in range(10):
        with contextlib.suppress(GitError):
            return write_index()
        time.sleep(0.1)
    return write_index()


def _place(repo: Repo, *names: str) -> Path:
    return Path(repo.own_file("swap", *names))
