"""What lies in the work tree without `git status` showing it."""

import os
from collections.abc import Iterable

from gtd_hooks.git.changes import STATUS, pending_paths
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.worktrees import open_worktree


def ignored_entries(repo: Repo) -> list[str]:
    """Ignored files, and ignored directories with a trailing slash. What is in those is not listed."""
    rows = repo.git(*STATUS, "--porcelain", "--ignored=matching").fields
    return [row[3:] for row in rows if row.startswith("!! ")]


def hidden_files(repo: Repo) -> list[str]:
    """Tracked files on disk whose edits git is told to overlook, by skip-worktree or assume-unchanged."""
    marked = (row[2:] for row in repo.git("ls-files", "-v", "-z").fields if row[0] == "S" or row[0].islower())
    return [path for path in marked if os.path.lexists(repo.path(path))]


def inner_edits(repo: Repo) -> list[str]:
    """The uncommitted files in submodules, and in other repositories inside this one."""
    found = []
    rows = repo.git(*STATUS, "--porcelain", "--ignore-submodules=none").fields
    changed = {row[3:].removesuffix("/") for row in rows}
    for path in repositories_among(repo, sorted(changed - repo.inner_work_trees())):
        try:
            with open_worktree(repo, repo.path(path)) as inner:
                found += [os.path.join(path, name) for name in pending_paths(inner)]
        except NotARepository:
            continue
    return found


def repositories_among(repo: Repo, paths: Iterable[str]) -> list[str]:
    return [p for p in paths if os.path.lexists(repo.path(f"{p}/.git")) and not os.path.islink(repo.path(p))]


def declared_submodules(repo: Repo) -> set[str]:
    ask = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {row.partition("\n")[2] for row in repo.git(*ask, check=False).fields}
