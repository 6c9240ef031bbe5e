"""Diffs as text, in one format whatever the user's git config says."""

from __future__ import annotations

from gtd_hooks.git.heavy.index import scratch_index
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.process import Result
from gtd_hooks.git.repo import Repo

_PATCH = ("--patch", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")
_READABLE_PATHS = ("-c", "core.quotePath=false")


def diff_between(repo: Repo, old: str | None, new: str, *, without: str | None = None) -> str:
    paths = ["--", *([f":(exclude,literal){without}"] if without else [])]
    old = old or repo.empty_tree
    sides = (
        ("diff-index", "--cached", *_PATCH, old) if new == STAGED else ("diff-tree", "-r", *_PATCH, old, new)
    )
    return _text(repo.git(*_READABLE_PATHS, *sides, *paths))


def diff_to_work_tree(repo: Repo, old: str | None) -> str:
    """Untracked files are included. The real index is left alone."""
    with scratch_index(repo, copy=True) as index:
        index.git("add", "--all", "--intent-to-add", "--ignore-errors", check=False)
        return _text(index.git(*_READABLE_PATHS, "diff-index", *_PATCH, old or repo.empty_tree, "--"))


def patches_of(repo: Repo, commits: list[str], pathspecs: list[str]) -> list[str]:
    """The lines of each commit's patch, below a line with its id."""
    command = (*_READABLE_PATHS, "diff-tree", "--stdin", "--root", "-r", *_PATCH, "--unified=3")
    return repo.git(*command, "--", *pathspecs, feed="".join(f"{oid}\n" for oid in commits).encode()).lines


def _text(result: Result) -> str:
    return result.stdout.decode(errors="replace")
