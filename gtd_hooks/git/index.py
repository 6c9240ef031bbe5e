"""Building trees in a scratch index, and setting single paths in the real one."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator

from gtd_hooks.git.changes import ignored_paths, staged_changes
from gtd_hooks.git.process import Result, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.patterns import Change
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.scratch import scratch_directory
from gtd_hooks.support.terminal import inline

# A path's mode and object id. None says that the path is absent.
IndexEntry = tuple[str, str] | None

_STAGING_TRIES = 5


class ScratchIndex:
    def __init__(self, repo: Repo, path: str) -> None:
        self._repo = repo
        # `git add` asks each submodule for its status, which would write that one's real index.
        self.env = {"GIT_INDEX_FILE": path, "GIT_OPTIONAL_LOCKS": "0"}

    def git(self, *arguments: str, feed: bytes = b"", check: bool = True) -> Result:
        # A split scratch index would leave shared files behind in the git directory.
        return self._repo.git("-c", "core.splitIndex=false", *arguments, feed=feed, env=self.env, check=check)

    def put(self, entries: dict[str, IndexEntry]) -> None:
        self.git("update-index", "-z", "--index-info", feed=_index_info(self._repo, entries))

    def add(self, paths: Collection[str], *options: str) -> None:
        """Stage `paths` as the work tree has them, even if they are ignored."""
        feed = b"".join(encode(f"{path}\0") for path in paths)
        self._stage("update-index", "--add", "--remove", "--replace", *options, "-z", "--stdin", feed=feed)

    def add_all(self) -> None:
        self._stage("add", "--all", "--sparse")
        if inner := self._repo.inner_work_trees():
            self.put(dict.fromkeys(inner))

    def add_tracked(self) -> None:
        """As `git commit -a` does."""
        self._stage("add", "--update")

    def _stage(self, *command: str, feed: bytes = b"") -> None:
        """Git fails if a file vanishes between being listed and being read, as a build's may."""
        for _ in range(_STAGING_TRIES):
            result = self.git(*command, feed=feed, check=False)
            if result.ok:
                return
        raise GtdError(
            f"git could not stage the changes, in {_STAGING_TRIES} tries:\n{result.transcript}\n"
            "Nothing was changed. If files come and go here, have git ignore them, or stop what writes them."
        )

    def changes(self, parent: str | None) -> list[Change]:
        return staged_changes(self._repo, parent, self.env)

    def write_files_to(self, directory: str) -> None:
        self.git("checkout-index", "--all", "--force", f"--prefix={directory}/")

    def write_tree(self) -> str:
        return self.git("write-tree").text


@contextlib.contextmanager
def scratch_index(repo: Repo, *, copy: bool = False) -> Iterator[ScratchIndex]:
    """A throwaway index: empty, or with `copy` the same as the real one."""
    with scratch_directory() as directory:
        path = os.path.join(directory, "index")
        if copy and os.path.exists(repo.index_file):
            # The timestamp matters: git compares it with each file's, to know which ones to read again.
            shutil.copy2(repo.index_file, path)
        yield ScratchIndex(repo, path)


@contextlib.contextmanager
def staging(repo: Repo, head: str | None, only: Collection[str] | None = None) -> Iterator[ScratchIndex]:
    """A scratch index with all of the work tree staged, or with `only` those paths on top of `head`."""
    with scratch_index(repo, copy=True) as index:
        require_no_conflict(repo)
        if only is None:
            index.add_all()
        else:
            staged = index.changes(head)
            if others := {change.path for change in staged} - set(only):
                index.put(tree_entries(repo, head, others))
            # As with `git add`, a file that was removed from the index, and is ignored, stays out.
            removed = [change.path for change in staged if change.status == "D"]
            ignored = set(ignored_paths(repo, removed) if removed else ())
            index.add([path for path in only if path not in ignored])
        yield index


def require_no_conflict(repo: Repo) -> None:
    if unmerged := repo.git("ls-files", "--unmerged", "-z").fields:
        path = unmerged[0].partition("\t")[2]
        raise GtdError(f"{inline(path)} has an unresolved conflict. Resolve it, and mark it with: git add")


@contextlib.contextmanager
def index_restored_on_error(repo: Repo, head: str | None) -> Iterator[None]:
    """Put the index back, byte for byte, if the block fails with HEAD still at `head`."""
    # Beside the index, so that putting it back is a rename, which works on a full disk too.
    backup = f"{repo.index_file}.gtd-{os.getpid()}"
    try:
        storage.discard(backup)
        had_index = _duplicate(repo.index_file, backup)
        try:
            yield
        except BaseException:
            # After Ctrl-C the process that reads objects is gone.
            repo.close()
            if repo.head() == head and not os.path.exists(f"{repo.index_file}.lock"):
                if had_index:
                    os.replace(backup, repo.index_file)
                else:
                    storage.discard(repo.index_file)
            raise
    finally:
        storage.discard(backup)


def _duplicate(source: str, target: str) -> bool:
    """Git never writes into an index, so a link to one is as good as a copy."""
    if not os.path.exists(source):
        return False
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
    return True


def work_tree_entries(repo: Repo, head: str | None, paths: Collection[str]) -> dict[str, IndexEntry]:
    """`paths` as the work tree has them, whatever the index holds. A directory counts as no file.

    Their content is not stored, so these entries are only for comparing.
    """
    files = [path for path in paths if os.path.isfile(repo.path(path)) or os.path.islink(repo.path(path))]
    # Git takes no path that leads through a link.
    root = os.path.realpath(repo.root)
    files = [
        p
        for p in files
        if os.path.realpath(repo.path(os.path.dirname(p))) == os.path.normpath(f"{root}/{p}/..")
    ]
    if not files:
        return dict.fromkeys(paths)
    with scratch_index(repo) as index:
        # Where the file system has no modes, git keeps those that it knows.
        index.put({path: entry for path, entry in tree_entries(repo, head, files).items() if entry})
        index.add(files, "--info-only")
        return _select(index.git("ls-files", "--stage", "-z"), paths, oid_field=1)


def tree_entries(repo: Repo, tree: str | None, paths: Collection[str]) -> dict[str, IndexEntry]:
    return _select(repo.git("ls-tree", "-r", "-z", tree or repo.empty_tree), paths, oid_field=2)


def index_entries(repo: Repo, paths: Collection[str]) -> dict[str, IndexEntry]:
    return _select(repo.git("ls-files", "--stage", "-z"), paths, oid_field=1)


def tree_with(repo: Repo, tree: str | None, entries: dict[str, IndexEntry]) -> str:
    """`tree`, with `entries` put in or taken out."""
    with scratch_index(repo) as index:
        index.git("read-tree", tree or repo.empty_tree)
        index.put(entries)
        return index.write_tree()


def set_index(repo: Repo, entries: dict[str, IndexEntry]) -> None:
    """Set these paths in the real index, and leave all others as they are."""
    current = index_entries(repo, entries)
    differing = {path: entry for path, entry in entries.items() if entry != current[path]}
    if differing:
        repo.git("update-index", "-z", "--index-info", feed=_index_info(repo, differing))
        repo.git("update-index", "-q", "--refresh", check=False)


def _select(listing: Result, paths: Collection[str], oid_field: int) -> dict[str, IndexEntry]:
    entries: dict[str, IndexEntry] = dict.fromkeys(paths)
    for line in listing.fields:
        details, _, path = line.partition("\t")
        if path in entries:
            fields = details.split()
            entries[path] = (fields[0], fields[oid_field])
    return entries


def _index_info(repo: Repo, entries: dict[str, IndexEntry]) -> bytes:
    removal = ("0", "0" * len(repo.empty_tree))
    # Removals go first, in case a file gives way to a directory of the same name.
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    return b"".join(encode(f"{' '.join(entry or removal)}\t{path}\0") for path, entry in ordered)


# Bringing single paths of the work tree in line with a commit, without losing an edit.


def check_out_paths(
    repo: Repo, old: str | None, new: str | None, paths: Collection[str], spare: Collection[str] = ()
) -> list[str]:
    """Take `paths` from how `old` has them to how `new` does, in the index and the work tree.

    A path with edits of its own in either place keeps them there, as do those in `spare` in the work tree.
    Returns the paths that did. Running this again changes nothing more.
    """
    if not paths:
        return []
    before, after = tree_entries(repo, old, paths), tree_entries(repo, new, paths)
    unedited = _as_in_work_tree(repo, before) - set(spare)
    write_work_tree(repo, {path: after[path] for path in unedited})
    staged = index_entries(repo, paths)
    set_index(repo, {path: after[path] for path in paths if staged[path] == before[path]})
    arrived = _as_in_work_tree(repo, after)
    return [path for path in paths if path not in arrived or staged[path] not in (before[path], after[path])]


def _as_in_work_tree(repo: Repo, entries: dict[str, IndexEntry]) -> set[str]:
    """The paths that the work tree has exactly as `entries` says."""
    present: dict[str, IndexEntry] = {path: entry for path, entry in entries.items() if entry}
    with scratch_index(repo) as index:
        index.put(present)
        index.git("update-index", "-q", "--refresh", check=False)
        differing = index.git("diff-files", "--name-only", "-z").fields
    absent = {path for path in entries if path not in present and is_free(repo, path)}
    return (present.keys() - differing) | absent


def is_free(repo: Repo, path: str) -> bool:
    """Whether a file could be made at `path` without replacing anything."""
    if os.path.lexists(repo.path(path)):
        return False
    while path := os.path.dirname(path):
        parent = repo.path(path)
        if os.path.islink(parent) or (os.path.exists(parent) and not os.path.isdir(parent)):
            return False
    return True


def write_work_tree(repo: Repo, entries: dict[str, IndexEntry]) -> None:
    for path, entry in entries.items():
        if entry is None:
            # A submodule is a directory, which stays; so does a parent that still holds something.
            with contextlib.suppress(OSError):
                os.unlink(repo.path(path))
                while path := os.path.dirname(path):
                    os.rmdir(repo.path(path))
    if any(entries.values()):
        with scratch_index(repo) as index:
            index.put({path: entry for path, entry in entries.items() if entry})
            index.git("checkout-index", "--all", "--force")
