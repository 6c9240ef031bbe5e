"""Noticing that the loop is going round in a circle. Only trees count, never what the agent says."""

from __future__ import annotations

from dataclasses import dataclass, field

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import tree_with
from gtd_hooks.machine.workflow import State
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import shell_quote


class NoProgress(GtdError):
    def __init__(self, state: State, why: str) -> None:
        super().__init__(
            f"no progress at '{state.name}': {why}\n"
            f'To try again with a hint: {hints.gtd("aside")} --allow-empty --only -m "Your hint"\n'
            f"To take the turn yourself, edit and run: {hints.gtd('step')} {shell_quote(state.actor)}"
        )


@dataclass
class StallDetector:
    """Remembers where one run has been, in plain sets that can be stored."""

    seen: set[object] = field(default_factory=set)
    verdict_files: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)

    def visit(self, position: Position) -> None:
        """Raises NoProgress if the run has been here before, with the same files."""
        repo, state = position.repo, position.state
        if position.commit is None:
            return
        commit = repo.objects.commit(position.commit)
        # A green recheck changes nothing, and another check may be due after it.
        places: set[object] = {(state.name, commit.tree)} if state.kind != "message" else set()
        changed = {change.path for change in changes_between(repo, commit.parent, commit.oid)}
        last = position.cycle.last_turn
        if last and last.is_scripts and last.commit.oid == commit.oid:
            self.verdict_files |= changed
        elif self.seen:
            self.others |= changed
        # A check's report may differ each time while the agent only flips between two tries.
        # That is no circle while a retry cap is being used up, since the cap will end it.
        reports = self.verdict_files - self.others
        if state.kind == "prompt" and reports and self.others:
            caps = tuple(
                position.cycle.tally.entries(s) for s in position.workflow.states.values() if s.retry
            )
            places.add((state.name, tree_with(repo, commit.tree, dict.fromkeys(reports)), caps))
        if not self.seen.isdisjoint(places):
            raise NoProgress(
                state, "the loop has been here before with the same files, so it is going in a circle"
            )
        self.seen |= places
