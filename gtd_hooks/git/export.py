"""Writing a commit's files into another directory, which gets a git directory of its own.

The clone's own git writes the files, so its filters apply, as for git-crypt. The new git directory borrows
the clone's objects and shares nothing else, so a commit or a tag that is made there stays there.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from gtd_hooks.git.commits import internal_commit
from gtd_hooks.git.index import IndexEntry, ScratchIndex
from gtd_hooks.git.process import Result, encode
from gtd_hooks.git.refs import open_worktree
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.sealed import borrow_objects
from gtd_hooks.support import storage

_SUBMODULE, _LINK = "160000", "120000"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:(\w{64})\n")
# What would leave files out, start a hook or a daemon, write into the clone, or download.
_SWITCHED_OFF = [
    *("core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false", "submodule.recurse=false"),
    *("core.fsmonitor=false", "core.untrackedCache=false", f"core.hooksPath={os.devnull}"),
    *("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.required=false"),
]
# As git itself does it.
_FETCH_BLOBS = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head"),
    *("--recurse-submodules=no", "--no-auto-gc", "--filter=blob:none", "--stdin"),
)
_CONFIG = """\
[core]
repositoryformatversion = 1
fsmonitor = false
[extensions]
objectformat = {}
[gc]
auto = 0
[maintenance]
auto = false
"""


def _rows(oids: Collection[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()


class Export(ScratchIndex):
    """`commit` of `repo`, with `replaced` laid over it, on its way into `directory`.

    `index` is kept from one export to the next, so that git need not read each file again.
    """

    def __init__(
        self, repo: Repo, commit: str, replaced: dict[str, IndexEntry], directory: str, index: str
    ) -> None:
        super().__init__(repo, index)
        self.repo, self.directory = repo, directory
        self._commit, self._is_mix, self._index = commit, bool(replaced), index
        storage.discard(f"{index}.lock")  # After a kill.
        self.git("read-tree", "-i", "--reset", commit)
        if replaced:
            self.put(replaced)
        rows = (row.partition("\t") for row in self.git("ls-files", "--stage", "-z").fields)
        entries = {path: tuple(details.split()[:2]) for details, _, path in rows}
        # Each file's mode and id, and each submodule's commit.
        self.files = {path: entry for path, entry in entries.items() if entry[0] != _SUBMODULE}
        self.submodules = {path: entry[1] for path, entry in entries.items() if entry[0] == _SUBMODULE}

    def git(self, *arguments: str, feed: bytes = b"", check: bool = True) -> Result:
        settings = [word for setting in _SWITCHED_OFF for word in ("-c", setting)]
        return super().git(*settings, *arguments, feed=feed, check=check)

    def _git_there(self, *arguments: str, paths: Collection[str] = (), check: bool = True) -> Result:
        place = ("-C", self.directory, f"--git-dir={self.repo.git_dir}", f"--work-tree={self.directory}")
        return self.git(*place, *arguments, feed=encode("".join(f"{p}\0" for p in paths)), check=check)

    def write(self, paths: Collection[str]) -> list[str]:
        """Returns those that stay pointers, since the clone lacks their LFS object."""
        for directory in (".", *self.submodules):
            Path(self.directory, directory).mkdir(parents=True, exist_ok=True)
        if not paths:
            return []
        self._fetch({self.files[path][1] for path in paths})
        self._git_there("checkout-index", "--index", "--force", "-z", "--stdin", paths=paths)
        if not self.repo.setting("filter.lfs.clean"):
            return []
        answers = self._git_there("check-attr", "-z", "--stdin", "filter", paths=paths).fields
        in_lfs = [path for path, value in zip(answers[::3], answers[2::3], strict=True) if value == "lfs"]
        self._git_there("update-index", "--assume-unchanged", "-z", "--stdin", paths=in_lfs)
        return [path for path in in_lfs if not self._fill_in(Path(self.directory, path))]

    def links(self) -> dict[str, str]:
        """The target of each symbolic link."""
        oids = {path: oid for path, (mode, oid) in self.files.items() if mode == _LINK}
        self._fetch(set(oids.values()))
        return {path: os.fsdecode(self.repo.objects.read(oid)) for path, oid in oids.items()}

    def redirect(self, links: Mapping[str, str]) -> None:
        """Gives other targets to links that were just written. To git, they are unchanged."""
        for path, target in links.items():
            if (link := Path(self.directory, path)).is_symlink():
                link.unlink()
                link.symlink_to(target)
        if links:
            self._git_there("update-index", "--assume-unchanged", "-z", "--stdin", paths=links)

    def _fetch(self, blobs: set[str]) -> None:
        """A partial clone would fetch each missing one on its own. If this fails, it still does."""
        if not (blobs and self.repo.is_partial):
            return
        listing = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")
        if missing := blobs - set(self.git(*listing, "--stdin", feed=_rows(blobs)).lines):
            remotes = (re.fullmatch(r"remote\.(.+)\.promisor", key) for key in self.repo.settings())
            remote = next((found[1] for found in remotes if found), "origin")
            self.git(*_FETCH_BLOBS, "--", remote, feed=_rows(missing), check=False)

    def _fill_in(self, file: Path) -> bool:
        """Git LFS itself would download what the clone lacks."""
        is_small = not file.is_symlink() and file.stat().st_size < 1024
        pointer = _LFS_POINTER.match(file.read_bytes()) if is_small else None
        if pointer is None:
            return True
        oid, store = pointer[1].decode(), self.repo.setting("lfs.storage") or "lfs"
        stored = Path(self.repo.common_dir, store, "objects", oid[:2], oid[2:4], oid)
        if stored.exists():
            shutil.copyfile(stored, file)
        return stored.exists()

    def edited(self) -> list[str]:
        """The files that are no longer as they were written."""
        self._git_there("update-index", "-q", "--ignore-submodules", "--refresh", check=False)
        return self._git_there("diff-files", "--name-only", "--ignore-submodules", "-z", check=False).fields

    def make_git_directory(self) -> None:
        """It has the clone's branches and tags, and no remote."""
        repo, place = self.repo, Path(self.directory, ".git")
        for name in ("objects/info", "refs", "info"):
            (place / name).mkdir(parents=True)
        (place / "config").write_text(_CONFIG.format(repo.setting("extensions.objectformat") or "sha1"))
        (place / "HEAD").write_text(f"{self._commit}\n")
        borrow_objects(repo, str(place))
        for name in ("shallow", "info/exclude", "info/attributes"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(Path(repo.common_dir, name), place / name)
        self._git_there("update-index", "-q", "--ignore-submodules", "--refresh", check=False)
        shutil.copy2(self._index, place / "index")
        head = self._commit_the_mix() if self._is_mix else self._commit
        listing = (
            "for-each-ref",
            "--format=%(refname) %(objectname)",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
        )
        refs = dict(row.split(" ") for row in repo.git(*listing).lines)
        if branch := repo.branch():
            refs[branch] = head
        (place / "packed-refs").write_bytes(encode("".join(f"{oid} {ref}\n" for ref, oid in refs.items())))
        (place / "HEAD").write_bytes(encode(f"ref: {branch}\n" if branch else f"{head}\n"))

    def _commit_the_mix(self) -> str:
        """A test that clones the project, or archives it, must get these very files."""
        with open_worktree(self.repo, self.directory) as there:
            tree = there.git("-c", f"core.hooksPath={os.devnull}", "write-tree", "--missing-ok").text
            time = self.repo.objects.commit(self._commit).time
            return internal_commit(there, tree, [self._commit], "A mix of old and new files", time)

    @contextlib.contextmanager
    def submodule(self, path: str, checked_out_at: str) -> Iterator[Repo | None]:
        """None if the clone lacks its commit. A new work tree has only the main one's submodules."""
        ask = ("config", "-z", "--blob", ":.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        rows = (row.partition("\n") for row in self.git(*ask, check=False).fields)
        names = {value: key.removeprefix("submodule.").removesuffix(".path") for key, _, value in rows}
        repo = self.repo
        stored = (os.path.join(d, "modules", names.get(path, path)) for d in (repo.git_dir, repo.common_dir))
        for git_dir in filter(os.path.exists, [os.path.join(checked_out_at, ".git"), *stored]):
            pointers = {"GIT_DIR": git_dir, "GIT_WORK_TREE": repo.root}
            environment = {
                name: value for name, value in repo.environment.items() if name != "GIT_COMMON_DIR"
            }
            try:
                inner = Repo(repo.root, environment | pointers)
            except NotARepository:
                continue
            with inner:
                if inner.resolve(f"{self.submodules[path]}^{{commit}}"):
                    yield inner
                    return
        yield None
