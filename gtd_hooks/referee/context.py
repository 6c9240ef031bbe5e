"""Rendering a state's templates. Each name is computed only if a template uses it."""

from __future__ import annotations

import os

from gtd_hooks.support import hints
from gtd_hooks.templates.values import MAX_BYTES, RenderError, Vars, join_within_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.config.model import Config
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Cycle
    from gtd_hooks.machine.workflow import State, Template


class Context:
    """What the templates of `state` see when `cycle` ends at the commit `head`."""

    def __init__(self, repo: Repo, config: Config, cycle: Cycle, head: str | None, state: State) -> None:
        self._repo = repo
        self._config = config
        self._cycle = cycle
        self._head = head
        self._state = state
        self.vars = Vars(config.vars(repo.environment), self._detect_test_command)
        # The paths that `read()` has been asked for, from the repository's root.
        self.files_read: set[str] = set()

    def content(self) -> str:
        return self._render(self._state.content, self._state.kind)

    def model(self) -> str | None:
        return (self._state.model and self._render(self._state.model, "model").strip()) or None

    def file(self) -> str | None:
        return (self._state.file and self._render(self._state.file, "file").strip()) or None

    def _render(self, template: Template, key: str) -> str:
        try:
            return self._fill(template)
        except RenderError as error:
            raise RenderError(f'cannot render the {key} of "{self._state.name}": {error}') from None

    def _fill(self, template: Template) -> str:
        if template.parts is None:
            from gtd_hooks.templates.heavy.sandbox import render_jinja

            return render_jinja(template.source, self._lookup)
        return join_within_limit(
            self._text_of(part) if n % 2 else part for n, part in enumerate(template.parts)
        )

    def _text_of(self, name: str) -> str:
        var = name.removeprefix("vars.")
        value = self._lookup(name) if var == name else self.vars.get(var)
        if value is None:
            raise RenderError(f"'{name}' is undefined" if var == name else Vars.unset(var))
        return str(value)

    def _lookup(self, name: str) -> object:
        compute: dict[str, Callable[[], object]] = {
            "state": lambda: self._state.name,
            "actor": lambda: self._config.workflow.awaited(self._state),
            "vars": lambda: self.vars,
            "startCommit": lambda: self._base() or self._repo.empty_tree,
            "currentCommit": lambda: self._head or self._repo.empty_tree,
            "previousCommit": self._previous_commit,
            "processDiff": self._process_diff,
            "lastDiff": self._last_diff,
            "lastActor": lambda: next((t.actor for t in reversed(self._cycle.turns) if not t.is_resume), ""),
            "notes": self._notes,
            "read": lambda: self._read,
            "exists": lambda: self._exists,
            "gtd": hints.gtd,
            "weakenedTests": self._weakened_tests,
            "remarks": lambda: self._remarks,
            "reviewFeedback": lambda: self._review_feedback,
        }
        return compute[name]() if name in compute else None

    def _base(self) -> str | None:
        return self._cycle.base if self._cycle.commits else self._head

    def _previous_commit(self) -> str:
        return (self._head and self._repo.objects.commit(self._head).parent) or self._repo.empty_tree

    def _notes(self) -> list[dict[str, str]]:
        return [{"actor": t.actor, "state": t.state, "text": t.note} for t in self._cycle.turns if t.note]

    def _process_diff(self) -> str:
        from gtd_hooks.git.heavy.ancestry import foundation_of
        from gtd_hooks.git.heavy.diffs import diff_to_work_tree

        start = foundation_of(self._repo, self._cycle).tree if self._cycle.commits else self._head
        return diff_to_work_tree(self._repo, start)

    def _last_diff(self) -> str:
        from gtd_hooks.git.heavy.diffs import diff_between

        last = next((turn.commit for turn in reversed(self._cycle.turns) if not turn.is_resume), None)
        return diff_between(self._repo, last.parent, last.oid) if last else ""

    def _weakened_tests(self) -> str:
        from gtd_hooks.referee.heavy.weakened import weakened_tests

        return weakened_tests(self._repo, self._cycle)

    def _remarks(self, path: object) -> str:
        from gtd_hooks.referee.heavy.feedback import remarks

        return remarks(self._repo, self._config.workflow, self._cycle, self._relative(str(path)))

    def _review_feedback(self, path: object) -> str:
        from gtd_hooks.referee.heavy.feedback import review_feedback

        return review_feedback(self._repo, self._config.workflow, self._cycle, self._relative(str(path)))

    def _detect_test_command(self) -> str | None:
        from gtd_hooks.referee.heavy.detection import detect_test_command

        found = detect_test_command(self._repo, self._base())
        return found.command if found else None

    def _exists(self, path: object) -> bool:
        return os.path.exists(self._locate(str(path)))

    def _read(self, path: object) -> str:
        from gtd_hooks.support.text import decode_text

        located = self._locate(str(path))
        if not os.path.isfile(located):
            raise RenderError(
                f'read("{path}"): the file does not exist. Create or restore it. '
                f'If it is optional, the template should ask exists("{path}") first'
            )
        try:
            with open(located, "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise RenderError(f'read("{path}"): {error.strerror}') from None
        if len(data) > MAX_BYTES:
            raise RenderError(f'read("{path}"): the file is over the limit of 16 MiB')
        self.files_read.add(self._relative(str(path)))
        return decode_text(data, "replace")

    def _relative(self, path: str) -> str:
        self._locate(path)
        return os.path.relpath(self._repo.path(path), self._repo.root)

    def _locate(self, path: str) -> str:
        located = os.path.realpath(self._repo.path(path))
        steps = os.path.relpath(located, os.path.realpath(self._repo.root)).split(os.sep)
        if steps[0] == ".." or ".git" in map(str.lower, steps):
            raise RenderError(f'"{path}" is outside the work tree, which is all that templates may read')
        return located
