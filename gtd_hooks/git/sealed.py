"""A scratch repository that borrows another's objects, and nothing else of it.

No config, attribute, replace ref or graft applies there, so it runs no filter or merge driver, and gives
every clone the same answers. What it writes goes away with it.
"""

import contextlib
import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.git.process import GitError, Process, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.scratch import scratch_directory

_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"


@dataclass(frozen=True)
class Merged:
    tree: str
    conflicts: list[str]
    is_clean: bool


@contextlib.contextmanager
def sealed_view(repo: Repo) -> Iterator[Repo]:
    with scratch_directory() as directory:
        environment = {
            "PATH": repo.environment.get("PATH", os.defpath),
            "HOME": directory,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            # In a pre-receive hook, `objects` holds only what is being pushed, and this names the rest.
            _ALTERNATES: repo.environment.get(_ALTERNATES, ""),
        }
        kind = repo.setting("extensions.objectformat") or "sha1"
        Process(
            directory, ["init", "-q", "--template=", f"--object-format={kind}", "r"], environment
        ).finish()
        borrow_objects(repo, os.path.join(directory, "r/.git"))
        with Repo(os.path.join(directory, "r"), environment) as view:
            yield view


def borrow_objects(repo: Repo, git_dir: str) -> None:
    objects = repo.git_once("rev-parse", "--path-format=absolute", "--git-path", "objects").text
    Path(git_dir, "objects/info/alternates").write_bytes(encode(_quoted(objects) + "\n"))


def merge_trees(view: Repo, base: str, ours: str, theirs: str, *, backwards: bool = False) -> Merged:
    """`ours`, with the change from `base` to `theirs`.

    `backwards` says that `ours` is older than `base`. A directory that is new in `base` has then not moved.
    """
    if base in (ours, theirs) or ours == theirs:
        return Merged(theirs if base == ours else ours, [], True)
    # git 2.39 cannot be given a merge base, so three commits stand in for the trees.
    root = throwaway_commit(view, base, [])
    sides = [throwaway_commit(view, tree, [root]) for tree in (ours, theirs)]
    return merge_commits(view, sides, ["-c", "merge.directoryRenames=false"] if backwards else [])


def merge_commits(view: Repo, commits: Sequence[str], settings: Sequence[str] = ()) -> Merged:
    """What git would make of them by itself."""
    so_far, merged = commits[0], Merged("", [], False)
    for commit in commits[1:]:
        options = ("--write-tree", "--no-messages", "--name-only", "-z", "--allow-unrelated-histories")
        result = view.git(*settings, "merge-tree", *options, so_far, commit, check=False)
        if result.status > 1 or not result.fields:
            raise GitError(f"git merge-tree failed: {result.transcript}")
        merged = Merged(result.fields[0], list(filter(None, result.fields[1:])), result.ok)
        if not result.ok or commit is commits[-1]:
            break
        so_far = throwaway_commit(view, merged.tree, [so_far, commit])
    return merged


def throwaway_commit(view: Repo, tree: str, parents: list[str]) -> str:
    """Written as a loose object: starting git for each would take most of a verification's time."""
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    body = "\n".join([*lines, "author gtd <> 0 +0000", "committer gtd <> 0 +0000", "", ""]).encode()
    raw = b"commit %d\0%s" % (len(body), body)
    oid = hashlib.new("sha1" if len(tree) == 40 else "sha256", raw).hexdigest()
    path = Path(view.git_dir, "objects", oid[:2], oid[2:])
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(zlib.compress(raw))
    return oid


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
