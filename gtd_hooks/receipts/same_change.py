"""Whether a commit's change is the one that was approved, wherever it has been moved since.

Its change, merged back onto the approved base, must give the approved tree. And the approved change, merged
onto its parent, must give its own tree. A patch id would take the same hunk in another function for the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sealed import merge_trees
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import BadReceipt, Statement, receipts_in
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.support.terminal import few

# How many commits of one branch may lie under a commit whose base is gone.
_DEEPEST = 100
_MOST_REBUILDS = 400


def difference(
    view: Repo,
    policy: Policy,
    approved: Statement,
    parent: str | None,
    change: tuple[str, str],
    landed: Mapping[str, str],
) -> Flaw | None:
    """`change` is two trees, of which the first rests on the commit `parent`. `view` is sealed.

    `landed` has earlier commits, each under the tree that its receipt approves.
    """
    old, new = change
    if (approved.old, approved.new) == change:
        return None
    if not (_recreate(view, approved.old, landed) or _rebuild_base(view, approved, parent, old)):
        gone = f"the base on which it was approved ({approved.base[:7]}) is gone, and cannot be rebuilt"
        return Flaw("base", gone, f"A commit under it was changed or dropped. {APPROVE_AGAIN}")
    back = merge_trees(view, old, approved.old, new, backwards=True)
    forward = merge_trees(view, approved.old, old, approved.new) if _has(view, approved.new) else None
    if back.is_clean and back.tree == approved.new and forward and forward.is_clean and forward.tree == new:
        return moved_exemption(view, policy, [approved.old], old, new)

    if new == approved.new:
        undone = few([change.path for change in changes_between(view, approved.old, old)])
        text = f"it is the approved tree on another parent, so it undoes that parent's work in {undone}"
        return Flaw("undoes", text, "Rebase the approved commit in its place.")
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
        APPROVE_AGAIN,
    )


def moved_exemption(view: Repo, policy: Policy, bases: list[str], side: str, result: str) -> Flaw | None:
    """A merge follows renames, so it can carry an edit that nobody approved out of the exempt paths.

    Git's own account of where a file went can be misled, so any such edit whose path is gone counts.
    """
    changes = changes_between(view, side, result) if policy.has_exemptions else []
    gone = {change.path for change in changes if change.status == "D" and policy.is_exempt(change.path)}
    edited = (change.path for base in bases if gone for change in changes_between(view, base, side))
    if moved := sorted(gone.intersection(edited)):
        text = f"an edit of the exempt {few(moved)} is carried into another path by a rename"
        return Flaw("merge", text, "Rebase, and have the result approved.")
    return None


def _recreate(view: Repo, tree: str, landed: Mapping[str, str]) -> bool:
    """A tree that an earlier commit was approved as comes back when its change is put on its own base."""
    chain: list[tuple[str, str, str]] = []
    wanted = tree
    while not _has(view, wanted) and wanted in landed and len(chain) < _DEEPEST:
        commit = view.objects.commit(landed[wanted])
        statement = next((s for s in _statements(commit) if s.new == wanted), None)
        if statement is None or commit.parent is None:
            return False
        chain.append((view.objects.commit(commit.parent).tree, statement.old, commit.tree))
        wanted = statement.old
    for now, before, changed in reversed(chain):
        if _has(view, before):
            merge_trees(view, now, before, changed, backwards=True)
    return _has(view, tree)


def _statements(commit: Commit) -> list[Statement]:
    try:
        return [receipt.statement for receipt in receipts_in(commit.message)]
    except BadReceipt:
        return []


def _has(view: Repo, tree: str) -> bool:
    info = view.objects.info(tree)
    return tree == view.empty_tree or (info is not None and info.kind == "tree")


def _rebuild_base(view: Repo, approved: Statement, parent: str | None, old: str) -> bool:
    """A rebase has moved the commits under it too. Move them back, until the signed id comes out."""
    guesses = islice(_moves(view, approved, parent, old), _MOST_REBUILDS)
    return any(merge_trees(view, *trees, backwards=True).tree == approved.old for trees in guesses)


def _moves(view: Repo, approved: Statement, parent: str | None, old: str) -> Iterator[tuple[str, str, str]]:
    """Guesses at the tree that those commits stand on now, the one that they stood on, and their last."""
    fork = view.resolve(f"{approved.fork}^{{tree}}") if len(approved.fork) == len(approved.old) else None
    for commit in islice(view.objects.history(parent), _DEEPEST):
        if commit.parent is None:
            return
        now = view.objects.commit(commit.parent).tree
        for before in dict.fromkeys([*(statement.old for statement in _statements(commit)), fork]):
            if before and _has(view, before):
                yield from ((now, before, last) for last in dict.fromkeys([old, commit.tree]))
