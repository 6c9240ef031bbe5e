"""Whether a merge, or the rebase that would land a branch, adds something that nobody approved."""

from collections.abc import Sequence

from gtd_hooks.git.changes import changed_paths, changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_to_rebase, merge_bases, single_parent_commits
from gtd_hooks.git.sealed import merge_commits, merge_trees, throwaway_commit
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import statements_of
from gtd_hooks.receipts.policy import Flaw, Policy
from gtd_hooks.receipts.same_change import Renames, moved_exemption, needs_a_driver
from gtd_hooks.support.terminal import few

_REBASE = "Rebase the branch, and have the result approved."


class Merges:
    """`is_a_series` says that the commits are about to be approved together."""

    def __init__(self, view: Repo, renames: Renames, policy: Policy, *, is_a_series: bool) -> None:
        self._view, self._renames, self._policy, self._is_a_series = view, renames, policy, is_a_series

    def flaw_in(self, commit: Commit) -> Flaw | None:
        merged = merge_commits(self._view, commit.parents)
        if not merged.is_clean:
            text = f"this merge resolves a conflict, which nobody approved: in {few(merged.conflicts)}"
            flaw = Flaw("conflict", text, "Rebase in place of merging, and have it approved again.")
            return needs_a_driver(self._view, commit.parents[0], merged) or flaw
        if merged.tree != commit.tree:
            edited = few(changed_paths(self._view, merged.tree, commit.tree))
            text = f"this merge holds an edit that git would not make by itself: in {edited}"
            return Flaw("merge", text, "Merge again without it, and have that edit approved on its own.")
        return self.carried_by_merging(commit.parents, merged.tree)

    def carried_by_merging(self, commits: Sequence[str], result: str | None = None) -> Flaw | None:
        """A merge follows renames, so one side's edit can land in a file that nobody approved it for.

        `result` is the tree of the whole merge, where the caller has it.
        """
        view, so_far = self._view, commits[0]
        # Two at a time, as git does it: a later parent could hide what an earlier one has carried.
        for other in commits[1:]:
            tree = result if result and len(commits) == 2 else merge_commits(view, [so_far, other]).tree
            bases = merge_bases(view, so_far, other)
            # Git first merges several bases with each other.
            flaw = (
                (self._crossed(so_far, other, tree) or self.carried_by_merging(bases)) if bases[1:] else None
            )
            for side, rest in ((so_far, other), (other, so_far)) if bases else ():
                flaw = flaw or self.carried(bases, side, rest, tree)
            if flaw:
                return flaw
            so_far = throwaway_commit(view, tree, [so_far, other])
        return None

    def _crossed(self, ours: str, theirs: str, merged: str) -> Flaw | None:
        """Merges that cross each other can keep the first commit of a series, and cancel the later ones."""
        commits = single_parent_commits(self._view, "--topo-order", "--reverse", theirs, f"^{ours}")
        if self._binds_a_series(ours, theirs) and self._picked_onto(ours, commits) != merged:
            return Flaw(
                "merge", "merges cross each other here, and cancel a part of what was approved", _REBASE
            )
        return None

    def dropped_by_rebasing(self, onto: str, tip: str, merged: str) -> Flaw | None:
        """A rebase leaves out a commit whose patch `onto` has ever had, even if that was reverted."""
        kept = commits_to_rebase(self._view, onto, tip)
        drops = len(kept) < len(single_parent_commits(self._view, tip, f"^{onto}"))
        if drops and self._binds_a_series(onto, tip) and self._picked_onto(onto, kept) not in (None, merged):
            return Flaw("series", "a rebase would drop a commit that was approved with the others", _REBASE)
        return None

    def _binds_a_series(self, one: str, other: str) -> bool:
        """Receipts of version 1 bind none, and a history that has only those keeps its verdict."""
        oids = single_parent_commits(self._view, f"{one}...{other}")
        return self._is_a_series or any(not s.check for oid in oids for s in statements_of(self._view, oid))

    def _picked_onto(self, onto: str, oids: Sequence[str]) -> str | None:
        """The tree with each commit's change, or None after a conflict."""
        view, tree = self._view, self._view.tree_of(onto)
        for commit in map(view.objects.commit, oids):
            picked = merge_trees(view, view.tree_of(commit.parent), tree, commit.tree)
            if not picked.is_clean:
                return None
            tree = picked.tree
        return tree

    def carried_by_rebasing(self, onto: str, tip: str) -> Flaw | None:
        """A rebase has another base for each commit, so it can see a rename that the merge does not."""
        view, tree = self._view, self._view.tree_of(onto)
        for commit in map(view.objects.commit, commits_to_rebase(view, onto, tip)):
            old = view.tree_of(commit.parent)
            picked = merge_trees(view, old, tree, commit.tree)
            if not picked.is_clean:
                break
            if old != tree and (flaw := self.carried([old], commit.tree, tree, picked.tree)):
                return flaw
            tree = picked.tree
        return None

    def carried(self, bases: list[str], side: str, before: str, after: str) -> Flaw | None:
        """What `side` has changed since `bases` takes `before` to `after`, by a merge or by a rebase."""
        if flaw := moved_exemption(self._view, self._policy, bases, side, after):
            return flaw
        made = [change for base in bases for change in changes_between(self._view, base, side)]
        landed, own = changes_between(self._view, before, after), {change.path for change in made}
        if paths := self._renames.strayed(made, landed, after):
            return Flaw(
                "merge",
                f"git carries another file's edit into {few(paths)}, which no commit renamed",
                _REBASE,
            )
        if paths := [c.path for c in landed if c.path not in own and self._policy.is_owned(c.path)]:
            return Flaw(
                "owner", f"a rename carries an edit into {few(paths)}, which an owner must approve", _REBASE
            )
        return None
