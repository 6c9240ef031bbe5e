"""`gtd list --prune`: removing the finished work trees that `gtd start` made."""

import os
from collections.abc import Iterator

from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.evidence.copy.belongings import is_made_by_tools
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.operations import current_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import ignored_entries
from gtd_hooks.git.worktrees import Worktree, open_worktree, remove_worktree, worktrees
from gtd_hooks.keeping.copies import fingerprint
from gtd_hooks.support.terminal import few
from gtd_hooks.turns.lock import is_running
from gtd_hooks.turns.start import STARTED_MARK


def prune(repo: Repo) -> Iterator[tuple[str, str | None]]:
    """Yields each such work tree, and why it was kept if it was."""
    for tree in [tree for tree in worktrees(repo) if tree.is_there]:
        with open_worktree(repo, tree.path) as other:
            if not os.path.exists(other.own_file(STARTED_MARK)):
                continue
            reason = (
                "you are in it"
                if other.root == repo.root
                else _reason_to_keep(other, tree) or _only_copies(other, repo)
            )
        yield tree.path, reason or remove_worktree(repo, tree.path)


def _reason_to_keep(repo: Repo, tree: Worktree) -> str | None:
    rules = rules_at(repo, tree.head)
    reasons = {
        "it is locked": tree.locked,
        "a loop is running": is_running(repo),
        "a cycle is under way": rules.mid_cycle or (isinstance(rules, Position) and rules.broken_off()),
        "it has uncommitted changes": pending_changes(repo) or current_operation(repo),
        "no branch holds its commits": tree.branch is None,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _only_copies(repo: Repo, other: Repo) -> str | None:
    """Git would delete the ignored files too. Tools can make theirs again, and `other` may have the same."""
    entries = (entry for entry in ignored_entries(repo) if not is_made_by_tools(entry))
    own = [
        entry
        for entry in entries
        if not os.path.exists(repo.path(f"{entry}/pyvenv.cfg"))
        and (entry.endswith("/") or fingerprint(repo.path(entry)) != fingerprint(other.path(entry)))
    ]
    return f"it has ignored files of its own: {few(own)}" if own else None
