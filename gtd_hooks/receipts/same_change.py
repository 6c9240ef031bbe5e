"""Whether a commit's change is the one that was approved, wherever it has been moved since.

Its change, merged back onto the approved base, must give the approved tree. And the approved change, merged
onto its parent, must give its own tree. A patch id would take the same hunk in another function for the same.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

from gtd_hooks.git.changes import changed_paths, changes_between, renames_between
from gtd_hooks.git.merge_drivers import merge_drivers
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_adding, root_trees
from gtd_hooks.git.sealed import Merged, merge_trees
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.patterns import Change
from gtd_hooks.receipts.format import Statement, readable_receipts
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.support.terminal import few, inline

# How many commits of one branch may lie under a commit whose base is gone.
_DEEPEST = 100
_MOST_REBUILDS = 400


# Whether an edit has stayed in its file.
#
# Git infers a rename between any two trees, where one file is gone and a like one is new. Someone who
# chooses those trees can steer an edit into any file. So an edit may follow only a rename that a commit made.


class Renames:
    """Those in the history of `tips`, and those on the `trunks` that a backport goes against."""

    def __init__(self, view: Repo, tips: Sequence[str], trunks: Sequence[str]) -> None:
        self._view, self._ours = view, tuple(tips)
        self._only_on_a_trunk = (*trunks, *(f"^{tip}" for tip in tips))
        self._made_by = cache(lambda commit: renames_between(view, commit.parent, commit.oid))
        self._renamed_to = cache(self._find_renamed_to)

    def strayed(self, made: list[Change], landed: list[Change], result: str) -> list[str]:
        """The paths in which `made` has landed with no right. `result` is the tree that has it."""
        own, touched = ({change.path for change in changes} for changes in (made, landed))
        carried, left = sorted(touched - own), own - touched
        if not carried:
            return []
        if unexplained := [path for path in carried if not any(self._link(old, path) for old in left)]:
            return unexplained
        # One true rename must not cover for another file's edit.
        edited = (change.path for change in made if change.status == "M" and change.path in left)
        gone = (path for path in edited if not self._view.objects.info(f"{result}:{path}"))
        return [] if all(any(self._link(old, path) for path in carried) for old in gone) else carried

    def _link(self, old: str, new: str) -> bool:
        return old in self._earlier_names(new, self._ours) or new in self._earlier_names(
            old, self._only_on_a_trunk
        )

    def _earlier_names(self, path: str, history: tuple[str, ...]) -> set[str]:
        names, waiting = set[str](), [path]
        while waiting:
            new = self._renamed_to(waiting.pop(), history) - names
            names |= new
            waiting += new
        return names

    def _find_renamed_to(self, path: str, history: tuple[str, ...]) -> set[str]:
        commits = map(self._view.objects.commit, commits_adding(self._view, history, path))
        renames = (self._made_by(commit) for commit in commits if commit.parent)
        return {old for pairs in renames for old, new in pairs.items() if new == path}


# The trees on which an approval may rest: those of the history under judgement, and what follows from them.
#
# A tree on any other branch must not count. Nobody has approved it, and a rename in it could carry a signed
# edit into another file.


class KnownTrees:
    """`view` is sealed. With `takes_any`, each of its trees counts. That does for advice, not a verdict."""

    def __init__(
        self, view: Repo, tips: Sequence[str], trunks: Sequence[str] = (), *, takes_any: bool = False
    ) -> None:
        self.view, self._tips, self._takes_any = view, [*tips, *trunks], takes_any
        self.renames = Renames(view, tips, trunks)
        # Earlier commits, each under the tree that its receipt approves.
        self.landed: dict[str, str] = {}

    @cached_property
    def _of_commits(self) -> dict[str, str]:
        return {} if self._takes_any else root_trees(self.view, self._tips)

    @cached_property
    def _trees(self) -> set[str]:
        return {self.view.empty_tree, *self._of_commits.values()}

    def __contains__(self, tree: str) -> bool:
        info = self.view.objects.info(tree) if self._takes_any else None
        return tree in self._trees or (info is not None and info.kind == "tree")

    def moved_back(self, now: str, before: str, changed: str) -> Merged:
        """The tree `before`, with the change from `now` to `changed`. A clean result becomes known."""
        merged = merge_trees(self.view, now, before, changed, backwards=True)
        if merged.is_clean:
            self._trees.add(merged.tree)
        return merged

    def has_base_of(self, approved: Statement, parent: str | None, old: str) -> bool:
        """`parent` is the commit on which the change rests now, and `old` is its tree."""
        if self._recreate(approved.old):
            return True
        # A rebase has moved the commits under it too. Move them back, until the signed id comes out.
        guesses = islice(self._moves(approved, parent, old), _MOST_REBUILDS)
        return any(self.moved_back(*trees).tree == approved.old for trees in guesses)

    def _recreate(self, tree: str) -> bool:
        """A tree that an earlier commit was approved as comes back when its change is put on its own base."""
        chain: list[tuple[str, str, str]] = []
        wanted, objects = tree, self.view.objects
        while wanted not in self and wanted in self.landed and len(chain) < _DEEPEST:
            commit = objects.commit(self.landed[wanted])
            statement = next((s for s in _statements(commit) if s.new == wanted), None)
            if statement is None or commit.parent is None:
                return False
            chain.append((objects.commit(commit.parent).tree, statement.old, commit.tree))
            wanted = statement.old
        for now, before, changed in reversed(chain):
            if before in self:
                self.moved_back(now, before, changed)
        return tree in self

    def _moves(self, approved: Statement, parent: str | None, old: str) -> Iterator[tuple[str, str, str]]:
        """Guesses at the tree that those commits stand on now, the one that they stood on, and their last."""
        view = self.view
        fork = (
            view.resolve(f"{approved.fork}^{{tree}}")
            if self._takes_any
            else self._of_commits.get(approved.fork)
        )
        for commit in islice(view.objects.history(parent), _DEEPEST):
            if commit.parent is None:
                return
            now = view.tree_of(commit.parent)
            for before in dict.fromkeys([*(statement.old for statement in _statements(commit)), fork]):
                if before and before in self:
                    yield from ((now, before, last) for last in dict.fromkeys([old, commit.tree]))


def _statements(commit: Commit) -> list[Statement]:
    return [receipt.statement for receipt in readable_receipts(commit.message)]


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
    return _how_it_differs(view, approved, change, forward, back)


def _how_it_differs(
    view: Repo, approved: Statement, change: tuple[str, str], forward: Merged | None, back: Merged
) -> Flaw:
    old, new = change
    if new == approved.new:
        undone = few(changed_paths(view, approved.old, old))
        text = f"it is the approved tree on another parent, so it undoes that parent's work in {undone}"
        return Flaw("undoes", text, "Rebase the approved commit in its place.")
    if conflicted := next((merged for merged in (forward, back) if merged and not merged.is_clean), None):
        where = few(conflicted.conflicts) or "a directory that moved"
        text = f"a conflict was resolved, or the change was edited, after the approval: in {where}"
        return needs_a_driver(view, old, conflicted) or Flaw("conflict", text, APPROVE_AGAIN)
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


def needs_a_driver(view: Repo, ours: str, merged: Merged) -> Flaw | None:
    """Where git reports no conflict, and we do. Even `union` is unsafe: it undoes the removal of a line."""
    drivers = merge_drivers(view, ours, merged.conflicts)
    if not drivers or drivers.keys() != set(merged.conflicts):
        return None
    text = (
        f"both sides changed {few(list(drivers))}, which git merges by merge={inline(min(drivers.values()))} "
        "in .gitattributes. The gate uses no merge driver, since one can bring back a removed line"
    )
    return Flaw("conflict", text, f"Rebase the branch onto the trunk, unless that is done. {APPROVE_AGAIN}")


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
