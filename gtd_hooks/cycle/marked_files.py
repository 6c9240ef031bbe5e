"""The marks that people have added to the code in a cycle, and those that are still there."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gtd_hooks.cycle.foundation import foundation_of
from gtd_hooks.cycle.marks import Mark, as_bytes, bare, lines_of, marks_in, without
from gtd_hooks.cycle.rounds import written_by_people
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.blobs import file_at, file_on_disk, stored
from gtd_hooks.git.changes import paths_where_changed
from gtd_hooks.git.diffs import hunks_between
from gtd_hooks.git.index import IndexEntry, tree_entries, tree_with
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.workflow import MARK


class MarkedFile(NamedTuple):
    path: str
    lines: list[str]
    marks: list[Mark]

    @property
    def unmarked(self) -> bytes:
        return as_bytes(without(self.lines, self.marks))


def places_of(files: Iterable[MarkedFile]) -> list[str]:
    return [f"{file.path}:{mark.span.start + 1}" for file in files for mark in file.marks]


def new_marks(
    repo: Repo, old: str | None, files: dict[str, bytes], counts: Callable[[str], bool] = lambda line: True
) -> list[MarkedFile]:
    """Those that `files` have gained since `old`. An old one is not new for having moved."""
    found, gone = [], set[str]()
    for path, data in files.items():
        before, lines = lines_of(file_at(repo, old, path)), lines_of(data)
        hunks = hunks_between(repo, list(map(bare, before)), list(map(bare, lines)))
        gone |= {mark.text for mark in marks_in(path, before, {n for removed, _ in hunks for n in removed})}
        added = {n for _, added in hunks for n in added if counts(lines[n])}
        found.append(MarkedFile(path, lines, marks_in(path, lines, added)))
    found = [file._replace(marks=[m for m in file.marks if m.text not in gone]) for file in found]
    return [file for file in found if file.marks]


def _candidates(view: CycleView, old: str | None, content: str) -> dict[str, bytes]:
    paths = view.config.workflow.code_among(paths_where_changed(view.repo, MARK, old, content))
    return {path: file_at(view.repo, content, path) for path in paths}


def marks_between(view: CycleView, old: str | None, content: str) -> list[MarkedFile]:
    return new_marks(view.repo, old, _candidates(view, old, content))


def unsent_marks(view: CycleView) -> list[MarkedFile]:
    """Those that only the work tree has."""
    repo, head = view.repo, view.repo.head()
    paths = view.config.workflow.code_among(paths_where_changed(repo, MARK, head, None))
    return new_marks(repo, head, {path: file_on_disk(repo, path) for path in paths})


def marks_added_by(view: CycleView, commit: Commit) -> list[MarkedFile]:
    is_empty = commit.tree == view.repo.tree_of(commit.parent)
    return [] if is_empty else marks_between(view, commit.parent, commit.oid)


def marks_left(view: CycleView, content: str) -> list[MarkedFile]:
    """People's, in a commit, a tree or STAGED. An agent may have moved or reworded them."""
    base = foundation_of(view.repo, view.cycle).tree
    files = _candidates(view, base, content) if view.cycle.commits else {}
    theirs = (
        [file for commit in written_by_people(view) for file in marks_added_by(view, commit)] if files else []
    )
    if not theirs:
        return []
    paths, texts = {file.path for file in theirs}, tuple(mark.text for file in theirs for mark in file.marks)
    # An agent's own comment may stand right below one.
    lines = {file.lines[n].strip() for file in theirs for mark in file.marks for n in mark.span}
    found = new_marks(view.repo, base, files, lambda line: MARK in line or line.strip() in lines)
    found = [
        f._replace(marks=[m for m in f.marks if f.path in paths or m.text.startswith(texts)]) for f in found
    ]
    return [file for file in found if file.marks]


def unmarked_entries(
    repo: Repo, entries: dict[str, IndexEntry], files: list[MarkedFile]
) -> dict[str, IndexEntry]:
    """For those of `files` that are plain files in `entries`."""
    modes = {path: entry[0] for path, entry in entries.items() if entry and entry[0].startswith("100")}
    return {f.path: stored(repo, f.path, modes[f.path], f.unmarked) for f in files if f.path in modes}


def without_marks(view: CycleView, tree: str) -> str:
    repo, files = view.repo, marks_left(view, tree)
    if not files:
        return tree
    return tree_with(
        repo, tree, unmarked_entries(repo, tree_entries(repo, tree, [f.path for f in files]), files)
    )
