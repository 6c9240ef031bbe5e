"""Edits that are put away: by `git stash`, or by pre-commit or prek while it runs us."""

import glob
import os

from gtd_hooks.git.changes import changed_paths
from gtd_hooks.git.index import IndexEntry, tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.processes import ancestors

_APPLY = ("apply", "--whitespace=nowarn")


def stashes(repo: Repo) -> list[tuple[str, str]]:
    """Each entry of `git stash list`, oldest first, with its description."""
    if not repo.resolve("refs/stash"):
        return []
    log = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--")
    return [(oid, text) for oid, _, text in (row.partition(" ") for row in repo.git(*log).lines[::-1])]


def stashed_files(repo: Repo, stash: str) -> dict[str, IndexEntry]:
    """Its untracked files are in its third parent."""
    base, _, *untracked = repo.objects.commit(stash).parents
    files = tree_entries(repo, stash, changed_paths(repo, base, stash))
    for commit in untracked:
        files |= tree_entries(repo, commit, changed_paths(repo, None, commit))
    return files


def store_stash(repo: Repo, oid: str, description: str) -> bool:
    return repo.git("stash", "store", "--quiet", "--message", description, oid, check=False).ok


def stashed_paths(repo: Repo) -> list[str]:
    """A runner's. If we change one, it cannot put the edits back, and all of them leave the work tree."""
    environment = repo.environment
    if not environment.get("PRE_COMMIT"):
        return []
    cache = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    pre_commit_home = environment.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit")
    prek_home = environment.get("PREK_HOME") or os.path.join(cache, "prek")
    found = []
    for runner in ancestors():
        # Both name the patch after their own process.
        for patch in [
            *glob.glob(os.path.join(glob.escape(pre_commit_home), f"patch*-{runner.pid}")),
            *glob.glob(os.path.join(glob.escape(prek_home), "patches", f"*-{runner.pid}.patch")),
        ]:
            # An old run's, with the same process id, rarely still applies.
            if runner.has_written(patch, repo.root) or repo.git(*_APPLY, "--check", patch, check=False).ok:
                rows = repo.git(*_APPLY, "--numstat", "-z", patch, check=False).fields
                found += [row.split("\t", 2)[2] for row in rows]
    return found
