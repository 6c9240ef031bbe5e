"""Telling an operation that is under way from the message that one has left behind."""

from __future__ import annotations

from gtd_hooks.git.changes import READABLE_PATHS, changes_between, staged_changes
from gtd_hooks.git.repo import Repo

_LINES = ("--patch", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")


def is_still_staged(repo: Repo, *, had_conflicts: bool) -> bool:
    """Whether the index holds any of what git's last merge, pick or revert brought."""
    head = repo.head() or repo.empty_tree
    staged = staged_changes(repo, head)
    # Its result, which only git's default strategy records.
    result = repo.resolve("AUTO_MERGE")
    if result is None:
        return bool(staged) or had_conflicts
    brought = changes_between(repo, head, result)
    if not brought:
        return not staged
    if {(c.path, c.raw) for c in brought} & {(c.path, c.raw) for c in staged}:
        return True
    shared = {change.path for change in brought} & {change.path for change in staged}
    if had_conflicts or not shared:
        return bool(shared)
    return bool(
        _changed_lines(repo, "diff-tree", "-r", head, result)
        & _changed_lines(repo, "diff-index", "--cached", head)
    )


def _changed_lines(repo: Repo, command: str, *arguments: str) -> set[tuple[str, str]]:
    """Each line that was added, with its file. Where a file only lost lines, those."""
    found: set[tuple[str, str]] = set()
    patch = repo.git(*READABLE_PATHS, command, *_LINES, *arguments, "--").text
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        file, hunks = part.partition("\n")[0], part.partition("\n@@")[2].split("\n")
        added, removed = ([line for line in hunks if line[:1] == sign and line[1:].strip()] for sign in "+-")
        found.update((file, line) for line in added or removed)
    return found
