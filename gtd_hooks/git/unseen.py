"""What lies in the work tree without `git status` showing it, and what a sparse checkout leaves out."""

import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from gtd_hooks.git.changes import STATUS, pending_paths
from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.refs import open_worktree
from gtd_hooks.git.repo import NotARepository, Repo


def ignored_entries(repo: Repo) -> list[str]:
    """Ignored files, and ignored directories with a trailing slash. What is in those is not listed."""
    rows = repo.git(*STATUS, "--porcelain", "--ignored=matching").fields
    return [row[3:] for row in rows if row.startswith("!! ")]


def untracked_entries(repo: Repo) -> list[str]:
    """Files and whole directories that are not tracked, whether git ignores them or not."""
    return [row.removesuffix("/") for row in repo.git("ls-files", "-z", "--others", "--directory").fields]


def ignored_matching(repo: Repo, globs: Collection[str]) -> list[str]:
    """Each ignored file that one of `globs` names, or whose directory it names. `!glob` excludes."""
    if not any(glob[0] != "!" for glob in globs):
        return []
    plain = (re.sub(r"[?[\\]", r"\\\g<0>", glob) for glob in globs)
    pathspecs = [f":(exclude,glob){glob[1:]}" if glob[0] == "!" else f":(glob){glob}" for glob in plain]
    rows = repo.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *pathspecs).fields
    return [row.removesuffix("/") for row in rows]


def hidden_files(repo: Repo) -> list[str]:
    """Tracked files on disk whose edits git is told to overlook, by skip-worktree or assume-unchanged."""
    marked = (row[2:] for row in repo.git("ls-files", "-v", "-z").fields if row[0] == "S" or row[0].islower())
    return [path for path in marked if os.path.lexists(repo.path(path))]


class Survey(NamedTuple):
    """`inner` are the uncommitted files in submodules, and in other repositories inside this one."""

    uncommitted: list[str]
    inner: list[str]
    ignored: list[str]


def survey(repo: Repo) -> Survey:
    """All that no commit holds, in one pass over the work tree. `ignored` is as in `ignored_entries`."""
    rows = repo.git(*STATUS, "--porcelain", "--ignored=matching", "--ignore-submodules=none").fields
    changed = {row[3:].removesuffix("/") for row in rows if not row.startswith("!! ")}
    found = Survey(sorted(changed - repo.inner_work_trees()), [], [row[3:] for row in rows if row[0] == "!"])
    for path in repositories_among(repo, found.uncommitted):
        try:
            with open_worktree(repo, repo.path(path)) as inner:
                found.inner.extend(os.path.join(path, name) for name in pending_paths(inner))
        except NotARepository:
            continue
    return found


def repositories_among(repo: Repo, paths: Iterable[str]) -> list[str]:
    return [p for p in paths if os.path.lexists(repo.path(f"{p}/.git")) and not os.path.islink(repo.path(p))]


def declared_submodules(repo: Repo) -> set[str]:
    ask = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {row.partition("\n")[2] for row in repo.git(*ask, check=False).fields}


def files_not_ignored(repo: Repo) -> list[str]:
    return repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").fields


# A sparse checkout: which paths it leaves out, and taking them in.


def outside_checkout(repo: Repo, paths: Collection[str]) -> list[str]:
    if not (paths and repo.is_enabled("core.sparsecheckout")):
        return []
    # Git before 2.41 cannot be asked. But `git rm` passes over such paths, and names the others.
    blob = repo.git("hash-object", "-w", "--stdin").text
    with scratch_index(repo) as index:
        index.put(dict.fromkeys(paths, ("100644", blob)))
        index.git("rm", "--quiet", "--cached", "--force", "-r", "--", ".", check=False)
        return index.git("ls-files", "-z").fields


def widening(repo: Repo, paths: Collection[str]) -> list[str]:
    """What `git sparse-checkout add` needs to take in the directories of `paths`."""
    if repo.is_enabled("core.sparsecheckoutcone"):
        return sorted({os.path.dirname(path) for path in paths})
    return sorted({f"/{os.path.dirname(path)}/" if "/" in path else f"/{path}" for path in paths})


def widen_checkout(repo: Repo, places: list[str]) -> None:
    repo.git("sparse-checkout", "add", "--", *places)
