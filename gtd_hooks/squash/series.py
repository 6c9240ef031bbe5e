"""Telling a cycle's work apart, for `gtd-squash --split`: adopted commits, asides, and each task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from gtd_hooks.cycle.foundation import Foundation, on_foundation, picked
from gtd_hooks.cycle.marked_files import without_marks
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.remarks import changes_file, text_at
from gtd_hooks.git.changes import changed_paths, touched_by
from gtd_hooks.git.index import tree_entries, tree_with
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.machine.cycle import Commit

# It names the file of the task that is being built.
_NEXT = ".gtd/NEXT.md"


@dataclass(frozen=True)
class Task:
    """`path` is empty for work that belongs to no task. `round` counts the reviews before it."""

    round: int = 0
    path: str = ""
    title: str = field(default="", compare=False)


@dataclass(frozen=True)
class Part:
    """One commit of the series. It is made from turns, unless it has an `original`."""

    tree: str
    original: Commit | None = None
    task: Task = Task()


@dataclass
class Parts:
    """`untouched` are adopted commits that keep their ids. `joined` could not be told from the turns."""

    untouched: list[Commit] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    joined: list[Commit] = field(default_factory=list)


class Splitter:
    """`tree` is that of the plain squash, which leaves `left_out` out."""

    def __init__(self, position: Position, foundation: Foundation, tree: str, left_out: list[str]) -> None:
        self._position, self._repo, self._cycle = position, position.repo, position.cycle
        self._foundation, self._tree, self._left_out = foundation, tree, left_out
        self._turns = {turn.commit: turn for turn in self._cycle.turns}
        self._series = Parts()

    def split(self) -> Parts:
        series, work = self._series, self._cycle.work
        if self._foundation.conflicted:
            return Parts([], [Part(self._tree)], list(filter(self._stands_alone, work)))
        series.untouched = self._untouched()
        # Commits that conflict with what was merged in later. The merge has the resolution.
        waiting: list[Commit] = []
        for commit, task in list(self._with_tasks())[len(series.untouched) :]:
            tree = self._tree_after(commit)
            if tree is None:
                waiting.append(commit)
            elif tree != self._tree_under(len(series.parts)):
                if self._stands_alone(commit) and not waiting:
                    series.parts.append(Part(tree, commit))
                else:
                    series.joined += filter(self._stands_alone, [*waiting, commit])
                    self._add_work(tree, task)
                waiting = []
        if self._tree != self._tree_under(len(series.parts)):
            self._add_work(
                self._tree, next((p.task for p in reversed(series.parts) if not p.original), Task())
            )
        series.parts = [p for n, p in enumerate(series.parts) if p.tree != self._tree_under(n)]
        return series

    def _untouched(self) -> list[Commit]:
        def is_clean(commit: Commit) -> bool:
            paths = touched_by(self._repo, commit)
            return bool(commit.parents[1:]) or bool(paths and not (commit.is_marked or self._steering(paths)))

        clean = list(takewhile(is_clean, self._cycle.adopted))
        holds_all = clean and all(
            is_ancestor(self._repo, tip, clean[-1].oid) for tip in self._foundation.tips
        )
        return clean if holds_all else []

    def _add_work(self, tree: str, task: Task) -> None:
        """If it goes on with the last work, the asides in between move below that."""
        parts = self._series.parts
        last = next((number for number in reversed(range(len(parts))) if not parts[number].original), None)
        if last is None or parts[last].task not in (task, Task(task.round)):
            parts.append(Part(tree, task=task))
            return
        below, moved = self._tree_under(last), []
        for before, aside in zip(parts[last:], parts[last + 1 :], strict=False):
            assert aside.original
            if (result := picked(self._repo, before.tree, aside.tree, below)) in (None, below):
                self._series.joined.append(aside.original)
            else:
                below = result or below
                moved.append(replace(aside, tree=below))
        parts[last:] = [*moved, Part(tree, task=task)]

    def _tree_under(self, number: int) -> str:
        series = self._series
        if number:
            return series.parts[number - 1].tree
        return series.untouched[-1].tree if series.untouched else self._foundation.tree

    def _stands_alone(self, commit: Commit) -> bool:
        """A fixup of a turn, and a turn that was picked from elsewhere, are work like any other."""
        return not (commit.parents[1:] or re.search(r"(^|[!:] )gtd\([^()]+\): ", commit.subject))

    def _tree_after(self, commit: Commit) -> str | None:
        """With all that was merged in, and no steering file or reviewer's comment. None if that conflicts."""
        repo, base = self._repo, self._foundation.tree
        paths = touched_by(repo, commit)
        if not commit.parents[1:] and len(self._steering(paths)) == len(paths):
            return self._tree_under(len(self._series.parts))
        merged = on_foundation(repo, commit.oid, self._foundation)
        if merged.conflicted:
            return None
        steering = self._steering(changed_paths(repo, base, merged.tree))
        tree = without_marks(self._position.context(), merged.tree)
        return tree_with(repo, tree, tree_entries(repo, base, steering)) if steering else tree

    def _steering(self, paths: list[str]) -> list[str]:
        workflow, objects = self._position.workflow, self._repo.objects
        code = set(workflow.code_among(paths))

        def is_passing(path: str) -> bool:
            is_the_workflows = workflow.routes_on(path) or self._cycle.state.drop.includes(path)
            return is_the_workflows and not any(
                objects.blob_info(t, path) for t in (self._foundation.tree, self._tree)
            )

        return [path for path in paths if path not in code or path in self._left_out or is_passing(path)]

    def _with_tasks(self) -> Iterator[tuple[Commit, Task]]:
        repo, rounds, titles = self._repo, 0, dict[str, str]()
        has_tasks = any(changes_file(repo, commit, _NEXT) for commit in self._cycle.commits)
        for commit in self._cycle.work:
            turn = self._turns.get(commit)
            rounds += bool(
                has_tasks and turn and turn.is_persons and turn.source.takes_approval and not turn.stays
            )
            path = text_at(repo, commit.parent, _NEXT).partition("\n")[0] if has_tasks else ""
            if path and (text := text_at(repo, commit.parent, path).strip()):
                titles[path] = text.partition("\n")[0].lstrip("# \t")
            yield commit, Task(rounds, path, titles.get(path, path.rpartition("/")[2]))
