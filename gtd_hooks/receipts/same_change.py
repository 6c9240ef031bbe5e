"""Whether a commit's change is the one that was approved, wherever it has been moved since.

Its change, merged back onto the approved base, must give the approved tree. And the approved change, merged
onto its parent, must give its own tree. A patch id would take the same hunk in another function for the same.
"""

from gtd_hooks.git.changes import changed_paths, changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sealed import merge_trees
from gtd_hooks.receipts.format import Statement
from gtd_hooks.receipts.known_trees import KnownTrees
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.support.terminal import few


def difference(
    known: KnownTrees, policy: Policy, approved: Statement, parent: str | None, change: tuple[str, str]
) -> Flaw | None:
    """`change` is two trees, of which the first rests on the commit `parent`."""
    view, (old, new) = known.view, change
    if (approved.old, approved.new) == change:
        return None
    if not known.has_base_of(approved, parent, old):
        gone = f"the base on which it was approved ({approved.base[:7]}) is not in this history"
        fix = "A commit under it was changed or dropped. A backport also needs main as a --trunk."
        return Flaw("base", gone, f"{fix} {APPROVE_AGAIN}")
    back = known.moved_back(old, approved.old, new)
    forward = merge_trees(view, approved.old, old, approved.new) if approved.new in known else None
    if back.is_clean and back.tree == approved.new and forward and forward.is_clean and forward.tree == new:
        signed, landed = changes_between(view, approved.old, approved.new), changes_between(view, old, new)
        if paths := known.renames.strayed(signed, landed, new):
            return Flaw(
                "changed", f"it was approved for another file, and lands in {few(paths)}", APPROVE_AGAIN
            )
        return moved_exemption(view, policy, [approved.old], old, new)

    if new == approved.new:
        undone = few(changed_paths(view, approved.old, old))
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
