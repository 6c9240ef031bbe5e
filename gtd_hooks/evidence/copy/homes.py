"""Where the copies lie: one home for each work tree, in the user's cache directory or home directory.

Beside each home is a lock file, which holds the path of its work tree.
"""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Collection, Iterator
from io import FileIO
from pathlib import Path

import platformdirs

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import inline

# With this, backup programs leave a directory out.
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# gtd-hooks runs tests in these copies.\n"


def places_of_homes() -> list[Path]:
    """The second is for JavaScript, whose tools take a file below `.cache` for hidden.

    It is not in /tmp, since node looks for packages in each directory above, where anyone could put one.
    """
    cache = platformdirs.user_cache_path("gtd-hooks").resolve()
    return [cache / "copies", Path.home().resolve() / "gtd-hooks-copies"]


def _place_for(root: str, has_javascript: bool) -> Path:
    usual, visible = places_of_homes()
    is_possible = os.access(visible.parent, os.W_OK) and not visible.is_relative_to(root)
    if has_javascript and "/." in str(usual) and "/." not in str(visible) and is_possible:
        return visible
    if usual.is_relative_to(root):
        raise GtdError(
            f"tests run in a copy under {inline(str(usual))}, and that lies inside this work tree.",
            "Set XDG_CACHE_HOME to a directory outside it.",
        )
    return usual


@contextlib.contextmanager
def home_of(root: str, has_javascript: bool, output: Output) -> Iterator[Path]:
    """It is ours alone within the block. The lock is the operating system's, so it ends with a kill."""
    homes = _place_for(root, has_javascript)
    homes.mkdir(parents=True, exist_ok=True)
    homes.chmod(0o700)
    if not (homes / "CACHEDIR.TAG").exists():
        (homes / "CACHEDIR.TAG").write_text(_CACHE_TAG)
    home = homes / hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    remove_orphans(former=[place / home.name for place in places_of_homes() if place != homes])
    with open(home.with_suffix(".lock"), "a+b", buffering=0) as lock:
        if not _acquire(lock):
            output.tell("waiting for another run of this work tree's tests")
        while not _acquire(lock):
            output.tick()
            time.sleep(0.1)
        lock.truncate(0)
        lock.write(os.fsencode(root))
        home.mkdir(exist_ok=True)
        try:
            yield home
        finally:
            _take_back(home)


def note_lent(home: Path, paths: Collection[str]) -> None:
    """Call it before these ignored files are written. They may hold secrets, so they do not stay."""
    lent = storage.load(f"{home}/lent") or set()
    if not lent.issuperset(paths):
        storage.save(f"{home}/lent", lent.union(paths))


def _take_back(home: Path) -> None:
    for path in storage.load(f"{home}/lent") or ():
        # A test may have put a link to anywhere in the place of a directory.
        if os.path.realpath(os.path.dirname(path)) == os.path.dirname(path):
            with contextlib.suppress(OSError):
                os.unlink(path)
    storage.discard(f"{home}/lent")


def remove_orphans(former: Collection[Path] = ()) -> None:
    """The copies whose work tree is gone, the `former` homes, and the files that a killed run was lent.

    One that cannot be removed must not stop this check.
    """
    for path in (path for place in places_of_homes() for path in place.glob("*.lock")):
        with contextlib.suppress(OSError, GtdError), open(path, "rb", buffering=0) as lock:
            root, home = os.fsdecode(lock.readall()), path.with_suffix("")
            if (home / "lent").exists() and _acquire(lock):
                _take_back(home)
            is_orphan = root and not os.path.lexists(os.path.join(root, ".git"))
            if (is_orphan or home in former) and _acquire(lock):
                remove(str(home))
                path.unlink()


def bytes_in_copies() -> int:
    size = 0
    for directory, _, names in (found for place in places_of_homes() for found in os.walk(place)):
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
