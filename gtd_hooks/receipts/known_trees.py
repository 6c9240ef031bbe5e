"""The trees on which an approval may rest: those of the history under judgement, and what follows from them.

A tree on any other branch must not count. Nobody has approved it, and a rename in it could carry a signed
edit into another file.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import root_trees
from gtd_hooks.git.sealed import Merged, merge_trees
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import Statement, readable_receipts
from gtd_hooks.receipts.renames import Renames

# How many commits of one branch may lie under a commit whose base is gone.
_DEEPEST = 100
_MOST_REBUILDS = 400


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
