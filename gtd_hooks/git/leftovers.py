"""Telling a pick, revert or squash that is staged from the message that one has left behind.

Git keeps no record of that. The operation counts while one staged file is exactly as it left it.
"""

import os
import re

from gtd_hooks.git.changes import changes_between, staged_changes
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.patterns import Change


def is_still_staged(repo: Repo, message_file: str, message: str) -> bool:
    head = repo.head() or repo.empty_tree
    staged = set(map(_outcome, staged_changes(repo, head)))
    for result in filter(None, [_merged_tree(repo, message_file), _named_commit(repo, message)]):
        left = set(map(_outcome, changes_between(repo, head, result)))
        if staged == left or staged & left:
            return True
    return False


def _merged_tree(repo: Repo, message_file: str) -> str | None:
    record = os.path.join(repo.git_dir, "AUTO_MERGE")
    # A later `git stash pop` writes this too.
    is_later = os.path.exists(record) and os.path.getmtime(record) > os.path.getmtime(message_file)
    return None if is_later else repo.resolve("AUTO_MERGE")


def _named_commit(repo: Repo, message: str) -> str | None:
    """For a squash that needed no merge, and a revert by another strategy than git's default."""
    named = re.search(r"^(This reverts )?commit ([0-9a-f]{7,})", message, re.MULTILINE)
    return repo.resolve(named[2] + ("^" if named[1] else "^{commit}")) if named else None


def _outcome(change: Change) -> tuple[str, ...]:
    """Its path, and its new mode and content."""
    return change.path, *change.raw.split()[1:4:2]
