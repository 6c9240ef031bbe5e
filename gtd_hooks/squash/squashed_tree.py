"""The tree that a cycle's squash has."""

from collections.abc import Collection

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import tree_with
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import State


def squashed_tree(
    repo: Repo, base: str, tree: str, end: State, message_files: Collection[str]
) -> tuple[str, list[str]]:
    """`tree` without what a cycle that ends at `end` leaves out, and those paths."""
    new = [change.path for change in changes_between(repo, base, tree) if change.status == "A"]
    left_out = sorted({*end.drop.among(new), *set(message_files).intersection(new)})
    return tree_with(repo, tree, dict.fromkeys(left_out)) if left_out else tree, left_out
