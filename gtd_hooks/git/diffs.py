"""Diffs as text, in one format whatever the user's git config says."""

import contextlib
import os
import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from gtd_hooks.git.changes import PATCH, READABLE_PATHS
from gtd_hooks.git.index import scratch_index, tree_entries, tree_with
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.process import GitError, Process, Result, run_attached
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.scratch import scratch_directory

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def diff_between(repo: Repo, old: str | None, new: str, *, without: str | None = None) -> str:
    old = old or repo.empty_tree
    if new == STAGED:
        return _text(repo.git(*READABLE_PATHS, "diff-index", "--cached", *PATCH, old, *_all_but(without)))
    return _text(repo.unattributed(*READABLE_PATHS, "diff-tree", "-r", *PATCH, old, new, *_all_but(without)))


def diff_to_work_tree(repo: Repo, old: str | None, *, without: str | None = None) -> str:
    """Untracked files are included. The real index is left alone."""
    with scratch_index(repo, copy=True) as index:
        index.git("add", "--all", "--sparse", "--intent-to-add", "--ignore-errors", check=False)
        diff = _text(
            index.git(*READABLE_PATHS, "diff-index", *PATCH, old or repo.empty_tree, *_all_but(without))
        )
        if "\nBinary files " not in diff:
            return diff
        # An attribute may have called text binary, and only between trees can git do without those.
        index.git("add", "--all", "--sparse", "--ignore-errors", check=False)
        tree = index.git("write-tree", check=False).text
        return diff_between(repo, old, tree, without=without) if tree else diff


def diffstat(repo: Repo, old: str, new: str, left_out: list[str], *, most: int) -> list[str]:
    options = (
        "--find-renames",
        "--stat=78,50",
        "--stat-graph-width=24",
        f"--stat-count={most}",
        "--ignore-submodules=none",
    )
    return repo.unattributed(
        *READABLE_PATHS, "diff-tree", "-r", *options, old, new, *_all_but(*left_out)
    ).lines


def run_difftool(repo: Repo, arguments: list[str], paths: list[str], left_out: list[str]) -> int:
    with without_attributes(repo) as (here, environment):
        command = ["difftool", "--ignore-submodules=none", *arguments, *pathspecs(paths, left_out)]
        return min(max(run_attached(here, command, environment), 0), 1)


@contextlib.contextmanager
def without_attributes(repo: Repo) -> Iterator[tuple[str, dict[str, str]]]:
    """A directory and variables with which git has the user's settings, and none of the project's files."""
    with scratch_directory() as empty:
        # So that paths start from where the user stands.
        inside = os.path.relpath(os.getcwd(), repo.root)
        here = os.path.join(empty, "" if inside.startswith("..") else inside)
        os.makedirs(here, exist_ok=True)
        yield here, repo.with_no_files(os.path.realpath(empty))


def pathspecs(paths: Sequence[str], left_out: Sequence[str]) -> list[str]:
    return [*_all_but(*left_out), *(paths or [":/"])]


def inserted_lines(repo: Repo, old: list[str], new: list[str]) -> list[int]:
    """The indexes in `new` of the lines that `old` lacks there."""
    return [index for _, added in hunks_between(repo, old, new) for index in added]


def hunks_between(repo: Repo, old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """The indexes of the lines that each removes and adds. On repetitive text, difflib takes minutes."""
    if not (old and new) or old == new:
        return [] if old == new else [(range(len(old)), range(len(new)))]
    with scratch_directory() as directory:
        sides = [Path(directory, "old"), Path(directory, "new")]
        for path, lines in zip(sides, (old, new), strict=True):
            # As numbers, no text can be taken for a binary file, or be converted on the way.
            path.write_text("".join(f"{hash(line)}\n" for line in lines))
        # None of the user's settings has a say in this.
        sealed = {"PATH": repo.environment.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        sealed["GIT_CEILING_DIRECTORIES"] = os.path.dirname(directory)
        result = Process(directory, ["diff", "--no-index", "--unified=0", "old", "new"], sealed).finish(
            check=False
        )
    hunks = _HUNK.findall(result.text)
    if not hunks:
        raise GitError(f"git diff failed: {result.transcript}")
    return [(_indexes(*hunk[:2]), _indexes(*hunk[2:])) for hunk in hunks]


def _indexes(start: str, length: str) -> range:
    """For no lines, git names the one before their place."""
    first = int(start) - (length != "0")
    return range(first, first + int(length or 1))


def _all_but(*paths: str | None) -> list[str]:
    return ["--", *(f":(top,exclude,literal){path}" for path in paths if path)]


def _text(result: Result) -> str:
    return result.stdout.decode(errors="replace")


def unfiltered(repo: Repo, commit: str, paths: list[str]) -> str:
    """A tree like that of `commit`, with `paths` stored as they would be checked out."""
    if not paths:
        return commit
    entries = tree_entries(repo, commit, paths)
    for path, entry in entries.items():
        if entry and entry[0].startswith("100"):
            plain = repo.git("hash-object", "-w", "--stdin", feed=repo.read_file(entry[1], path))
            entries[path] = entry[0], plain.text
    return tree_with(repo, commit, entries)
