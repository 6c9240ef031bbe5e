"""Answering the judge's questions about one commit, from git."""

from __future__ import annotations

import os

from gtd_hooks.config.load import load_config, load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.config.templates.values import RenderError
from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.git.changes import changes_to, paths_where_changed
from gtd_hooks.machine import messages
from gtd_hooks.machine.facts import Unrendered
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.workflow import MARK
from gtd_hooks.support import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gtd_hooks.cycle.context import Context
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit
    from gtd_hooks.machine.facts import BrokenRules, Unchecked
    from gtd_hooks.machine.workflow import State

# Where `gtd undo` notes the workflow of a first turn that it takes back, with that turn's parent.
UNDONE_CHOICE = "undone-choice"
_FILE = "last-run"


class CommitFacts:
    """The facts of committing `content`, which is a commit, a tree or STAGED, on top of `parent`.

    `changes` and `before` save asking git, where the caller has them already. `choice` is the workflow that
    the commit chooses.
    """

    def __init__(
        self,
        repo: Repo,
        parent: str | None,
        content: str,
        changes: list[Change] | None = None,
        before: Position | BrokenRules | None = None,
        choice: str | None = None,
    ) -> None:
        self.repo = repo
        self.parent = parent
        self.content = content
        self.before = before or rules_at(repo, parent)
        self._changes = changes
        self._choice = choice
        self._after: Position | BrokenRules | None = None

    def changes(self) -> list[Change]:
        if self._changes is None:
            self._changes = changes_to(self.repo, self.parent, self.content)
        return self._changes

    def after(self) -> Position | BrokenRules:
        self._after = self._after or self._load_after()
        if self._choice and isinstance(self._after, Position) and self._choice in self._after.config.choices:
            return self._after.choosing(self._choice)
        return self._after

    def without(self, configs: list[str]) -> Position | BrokenRules:
        repo = self.repo
        sources = Sources(repo.root, repo.objects, self.parent, dict.fromkeys(map(repo.path, configs)))
        return rules_at(repo, self.parent, lambda: load_uncached(sources))

    def choosing(self, name: str) -> CommitFacts | None:
        at = self._position()
        if name not in at.config.choices:
            return None
        return self._under(at.choosing(name), name)

    def _under(self, before: Position, choice: str) -> CommitFacts:
        return CommitFacts(self.repo, self.parent, self.content, self._changes, before, choice)

    def file_faults(self) -> list[str] | Unrendered:
        from gtd_hooks.git.revisions import read_blob
        from gtd_hooks.steering.checking import MAX_BYTES, findings_in_data

        context = self._context()
        try:
            path = os.path.normpath(context.file() or "")
        except RenderError as error:
            return Unrendered(str(error))
        # Deleting the file is no fault, but never writing it is.
        if Change("D", path) in self.changes():
            return []
        data = read_blob(self.repo, self.content, path, MAX_BYTES)
        return findings_in_data(context.state.mode or "", path, data)

    def squash_message(self, finale: State) -> str | Unrendered:

        try:
            # The squash reads the work tree, so its message may lie in a file that is never committed.
            return self._context(finale, or_work_tree=True).content()
        except RenderError as error:
            return Unrendered(str(error))

    def has_files_of(self, other: Commit) -> bool:
        return not changes_to(self.repo, other.oid, self.content)

    def undone_choice(self) -> str | None:
        parent, name = storage.load(self.repo.own_file(UNDONE_CHOICE)) or (None, None)
        return name if parent == self.parent and name in self._position().config.choices else None

    def not_from_the_trunk(self, paths: list[str]) -> Iterable[str]:
        from gtd_hooks.cycle.from_trunk import not_from_the_trunk

        return not_from_the_trunk(self.repo, self.parent, self.content, paths) if self.parent else paths

    def last_run(self) -> dict[str, str]:
        trailers, at = run_at(self.repo, self.parent), self._position()
        is_green = trailers.get(messages.CHECK) == messages.GREEN
        # Green vouches only for the code that was run. Red holds whatever else the commit brings.
        return {} if is_green and at.workflow.code_among(c.path for c in self.changes()) else trailers

    def unchecked(self) -> Unchecked | None:
        from gtd_hooks.cycle.runs import find_unchecked

        at = self._position()
        return find_unchecked(self.repo, at.workflow, at.cycle, self.content)

    def marks_left(self, *, is_persons: bool) -> list[str]:
        if not paths_where_changed(self.repo, MARK, self._position().cycle.base, self.content):
            return []
        from gtd_hooks.cycle.marked_files import marks_between, marks_left, places_of

        context = self._context()
        own = marks_between(context, self.parent, self.content) if is_persons else []
        return places_of(marks_left(context, self.content) or own)

    def carries_feedback(self) -> bool:
        if self._position().state.mode != "review":
            return False
        from gtd_hooks.cycle.feedback import is_feedback
        from gtd_hooks.cycle.template_files import relative_path, text_if_any

        context = self._context()
        try:
            path = relative_path(context, context.file() or "")
            text = text_if_any(context, path)
        except RenderError:
            return False
        return is_feedback(context, self.changes(), path, text)

    def _position(self) -> Position:
        assert isinstance(self.before, Position)
        return self.before

    def _load_after(self) -> Position | BrokenRules:
        return rules_at(self.repo, self.parent, lambda: load_config(self.repo, self.content))

    def _context(self, state: State | None = None, *, or_work_tree: bool = False) -> Context:
        return self._position().context(state, self.content, or_work_tree=or_work_tree)


# How a built-in check last ended in this work tree, for a turn that someone else than `gtd run` commits.


def note_run(repo: Repo, head: str | None, trailers: dict[str, str]) -> None:
    storage.save(repo.own_file(_FILE), (head, trailers))


def run_at(repo: Repo, head: str | None) -> dict[str, str]:
    noted = storage.load(repo.own_file(_FILE))
    return noted[1] if noted and noted[0] == head else {}


def forget_run(repo: Repo) -> None:
    storage.discard(repo.own_file(_FILE))
