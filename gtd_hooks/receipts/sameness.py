"""Whether a commit's change is the one that was approved, wherever it has been moved since.

Its change, merged back onto the approved base, must give the approved tree. And the approved change, merged
onto its parent, must give its own tree. A patch id would take the same hunk in another function for the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.heavy.sealed import merge_trees
from gtd_hooks.git.repo import Repo
from gtd_hooks.receipts.format import BadReceipt, Statement, parse_receipt, receipt_texts
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw
from gtd_hooks.support.terminal import few

# How many commits of one branch may lie under a commit whose base is gone.
_DEEPEST = 100
_MOST_REBUILDS = 200


def difference(view: Repo, approved: Statement, parent: str | None, old: str, new: str) -> Flaw | None:
    """`view` is sealed. The change is from the tree `old`, which rests on the commit `parent`, to `new`."""
    if (approved.old, approved.new) == (old, new):
        return None
    if not (_has(view, approved.old) or _rebuild_base(view, approved, parent, old)):
        gone = f"the base on which it was approved ({approved.base[:7]}) is gone, and cannot be rebuilt"
        return Flaw(
            "base", gone, f"If a commit under it was changed or dropped, so was its base. {APPROVE_AGAIN}"
        )
    back = merge_trees(view, old, approved.old, new)
    forward = merge_trees(view, approved.old, old, approved.new) if _has(view, approved.new) else None
    if back.is_clean and back.tree == approved.new and forward and forward.is_clean and forward.tree == new:
        return None

    if new == approved.new:
        undone = few([change.path for change in changes_between(view, approved.old, old)])
        text = f"it is the approved tree on another parent, so it undoes that parent's work in {undone}"
        return Flaw("undoes", text, "Rebase the approved commit in its place, or have this approved.")
    if conflicted := next((merged for merged in (forward, back) if merged and not merged.is_clean), None):
        where = few(conflicted.conflicts) or "a directory that moved"
        text = f"a conflict was resolved, or the change was edited, after the approval: in {where}"
        return Flaw("conflict", text, APPROVE_AGAIN)
    if forward is None:
        how = "a line, a file or a mode was added, left out or changed, or the receipt is another change's"
    elif differing := changes_between(view, forward.tree, new):
        how = f"it differs in {few([change.path for change in differing])}"
    else:
        how = "its parent has part of that already"
    return Flaw(
        "changed",
        f"its change is not the approved one: {how}",
        "Restore what was approved, or have this approved.",
    )


def _has(view: Repo, tree: str) -> bool:
    info = view.objects.info(tree)
    return tree == view.empty_tree or (info is not None and info.kind == "tree")


def _rebuild_base(view: Repo, approved: Statement, parent: str | None, old: str) -> bool:
    """A rebase has moved the commits under it too. Move them back, until the signed id comes out."""
    return any(
        merge_trees(view, now, before, old).tree == approved.old
        for now, before in islice(_moves(view, approved, parent), _MOST_REBUILDS)
    )


def _moves(view: Repo, approved: Statement, parent: str | None) -> Iterator[tuple[str, str]]:
    """Guesses at the tree that the branch stands on now, and the one that it stood on."""
    fork = view.resolve(f"{approved.fork}^{{tree}}") if len(approved.fork) == len(approved.old) else None
    for commit in islice(view.objects.history(parent), _DEEPEST):
        if commit.parent is None:
            return
        now = view.objects.commit(commit.parent).tree
        try:
            bases = [parse_receipt(text).statement.old for text in receipt_texts(commit.message)[:2]]
        except BadReceipt:
            bases = []
        yield from ((now, tree) for tree in dict.fromkeys([*bases, fork]) if tree and _has(view, tree))
