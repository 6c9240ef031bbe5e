"""Telling a pick, revert or squash that is staged from the message that one has left behind.

Git keeps no record of that. So we look for what the commit brought, in what is staged now.
"""

import os
import re
from collections.abc import Iterator

from gtd_hooks.git.changes import READABLE_PATHS, changes_between, staged_changes
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.messages import subject_of
from gtd_hooks.machine.patterns import Change

_LINES = ("--patch", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")
_MOST_ALIKE = 20


def is_still_staged(repo: Repo, message_file: str, message: str) -> bool:
    head = repo.head() or repo.empty_tree
    staged = staged_changes(repo, head)
    if _is_just_as_git_left_it(repo, message_file):
        return True
    sources = list(_sources(repo, message))
    if not (staged and sources):
        return bool(staged)
    ours = _words_by_file(repo, "diff-index", "--cached", head)
    paths, results = {change.path for change in staged}, set(map(_result, staged))
    for old, new in sources:
        theirs = _words_by_file(repo, "diff-tree", "-r", old, new)
        for change in changes_between(repo, old, new):
            # It may have been edited since, merged by hand, or applied to a file that we have renamed.
            is_renamed = change.status == "M" and not repo.objects.blob_info(head, change.path)
            held = set().union(*ours.values()) if is_renamed else ours.get(change.path, set())
            words = theirs.get(change.path, set())
            words = {word for word in words if word[0] == "+"} or words
            is_there = 2 * len(words & held) >= len(words) if words else change.path in paths
            if is_there or _result(change) in results:
                return True
    return False


def _is_just_as_git_left_it(repo: Repo, message_file: str) -> bool:
    result, record = repo.resolve("AUTO_MERGE"), os.path.join(repo.git_dir, "AUTO_MERGE")
    # A `git stash pop` writes this too.
    is_later = os.path.exists(record) and os.path.getmtime(record) > os.path.getmtime(message_file)
    return bool(result) and not is_later and not staged_changes(repo, result)


def _sources(repo: Repo, message: str) -> Iterator[tuple[str, str]]:
    """The changes that `message` may be of, each from one commit to another."""
    if named := re.search(r"^(This reverts )?commit ([0-9a-f]{7,})", message, re.MULTILINE):
        oid = repo.resolve(f"{named[2]}^{{commit}}")
        if oid and named[1]:
            yield oid, repo.objects.commit(oid).parent or repo.empty_tree
        elif oid:
            yield repo.git("merge-base", "HEAD", oid, check=False).text or repo.empty_tree, oid
        return
    search = ("--fixed-strings", f"--grep={subject_of(message)}", f"--max-count={_MOST_ALIKE}")
    for oid in repo.git("rev-list", "--all", "--reflog", *search, check=False).lines:
        commit = repo.objects.commit(oid)
        if message.startswith(commit.message.strip()):
            yield commit.parent or repo.empty_tree, oid


def _result(change: Change) -> tuple[str, ...]:
    """Its path, and its new mode and content."""
    return change.path, *change.raw.split()[1:4:2]


def _words_by_file(repo: Repo, command: str, *arguments: str) -> dict[str, set[str]]:
    """The words that each file gained or lost, each behind its sign."""
    found = {}
    patch = repo.git(*READABLE_PATHS, command, *_LINES, *arguments, "--").text
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        lines = part.partition("\n@@")[2].split("\n")
        added, removed = (
            {word for line in lines if line[:1] == sign for word in re.findall(r"\w+", line)} for sign in "+-"
        )
        gained, lost = {f"+{word}" for word in added - removed}, {f"-{word}" for word in removed - added}
        names = part.partition("\n")[0]  # "a/PATH b/PATH"
        found[names[2 : len(names) // 2]] = gained | lost
    return found
