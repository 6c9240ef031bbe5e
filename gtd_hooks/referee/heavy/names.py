"""The names in templates that read files or make diffs."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass

from gtd_hooks.git.heavy.ancestry import foundation_of
from gtd_hooks.git.heavy.blobs import holds, read_blob
from gtd_hooks.git.heavy.diffs import diff_between, diff_to_work_tree
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.heavy.detection import detect_test_command
from gtd_hooks.referee.heavy.feedback import remarks, review_feedback
from gtd_hooks.referee.heavy.weakened import weakened_tests
from gtd_hooks.support.text import decode_text
from gtd_hooks.templates.values import MAX_BYTES, RenderError


@dataclass(frozen=True)
class CostlyNames:
    context: Context

    def lookup(self, name: str) -> object:
        repo, cycle = self.context.repo, self.context.cycle
        compute: dict[str, Callable[[], object]] = {
            "processDiff": self._process_diff,
            "lastDiff": self._last_diff,
            "weakenedTests": lambda: weakened_tests(repo, cycle),
            "read": lambda: self._read,
            "exists": lambda: self._exists,
            "remarks": lambda: lambda path: remarks(repo, cycle, self._relative(path)),
            "reviewFeedback": lambda: self._review_feedback,
        }
        return compute[name]() if name in compute else None

    def test_command(self) -> str | None:
        found = detect_test_command(self.context.repo, self.context.base)
        return found.command if found else None

    def _process_diff(self) -> str:
        context, repo = self.context, self.context.repo
        start = foundation_of(repo, context.cycle).tree if context.cycle.commits else context.head
        return diff_between(repo, start, context.files) if context.files else diff_to_work_tree(repo, start)

    def _last_diff(self) -> str:
        last = self.context.cycle.last_turn
        return diff_between(self.context.repo, last.commit.parent, last.commit.oid) if last else ""

    def _review_feedback(self, path: object) -> str:
        data = self._bytes(self._relative(path))
        current = None if data is None else decode_text(data, "replace")
        return review_feedback(self.context.repo, self.context.cycle, self._relative(path), current)

    def _exists(self, path: object) -> bool:
        relative, repo = self._relative(path), self.context.repo
        commit = self._commit_for(relative)
        found = holds(repo, commit, relative) if commit else os.path.exists(repo.path(relative))
        if not found:
            self.context.files_missed.add(relative)
        return found

    def _read(self, path: object) -> str:
        relative = self._relative(path)
        try:
            data = self._bytes(relative)
        except OSError as error:
            raise RenderError(f'read("{path}"): {error.strerror}') from None
        if data is None:
            raise RenderError(
                f'read("{path}"): the file does not exist. Create or restore it. '
                f'If it is optional, the template should ask exists("{path}") first'
            )
        if len(data) > MAX_BYTES:
            raise RenderError(f'read("{path}"): the file is over the limit of 16 MiB')
        self.context.files_read.add(relative)
        return decode_text(data, "replace")

    def _bytes(self, relative: str) -> bytes | None:
        repo = self.context.repo
        if commit := self._commit_for(relative):
            return read_blob(repo, commit, relative, MAX_BYTES)
        if not os.path.isfile(repo.path(relative)):
            return None
        with open(repo.path(relative), "rb") as file:
            return file.read(MAX_BYTES + 1)

    def _commit_for(self, relative: str) -> str | None:
        """Where a path is read from. None is the work tree."""
        context = self.context
        commits = filter(None, (context.files, context.head))
        if context.or_work_tree and not any(holds(context.repo, commit, relative) for commit in commits):
            return None
        return context.files

    def _relative(self, path: object) -> str:
        repo, root = self.context.repo, os.path.realpath(self.context.repo.root)
        relative = os.path.relpath(repo.path(str(path)), repo.root)
        # A link on disk says nothing about a commit, where git follows none that leads out.
        on_disk = self.context.files is None or self.context.or_work_tree
        located = os.path.relpath(os.path.realpath(repo.path(relative)), root) if on_disk else relative
        steps = located.split(os.sep)
        if steps[0] == ".." or ".git" in map(str.lower, steps):
            raise RenderError(f'"{path}" is outside the work tree, which is all that templates may read')
        return relative
