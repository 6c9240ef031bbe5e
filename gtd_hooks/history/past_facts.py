"""The facts of a commit that exists already, from history alone and never from the work tree."""

from __future__ import annotations

from gtd_hooks.history.rulebooks import Rulebooks
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.facts import CONFIG_NAMES, BrokenRules, Unrendered
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.workflow import State
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.position import Position, rules_at
from gtd_hooks.templates.values import RenderError


class PastFacts(CommitFacts):
    def __init__(self, rulebooks: Rulebooks, before: Position, commit: Commit, changes: list[Change]) -> None:
        super().__init__(before.repo, commit.parent, commit.oid, changes, before)
        self._rulebooks = rulebooks

    def without(self, configs: list[str]) -> Position | BrokenRules:
        return super().without(list(CONFIG_NAMES))

    def squash_message(self, finale: State) -> str | Unrendered:
        context = self._context(finale)
        try:
            message = context.content()
        except RenderError as error:
            return Unrendered(str(error))
        if context.files_missed and not message.strip():
            return Unrendered(f"its squash message is empty, unless {min(context.files_missed)} was on disk")
        return message

    def last_run(self) -> dict[str, str]:
        return {}

    def _load_after(self) -> Position | BrokenRules:
        rulebook = self._rulebooks.tracked(self.content)
        return rules_at(self.repo, self.parent, rulebook.loaded) if rulebook else self.before
