"""Counting toward retry caps as a cycle grows, so that `step` need not scan all of it for each turn."""

from __future__ import annotations

from collections import defaultdict

from gtd_hooks.machine.cycle import Turn, as_turn
from gtd_hooks.machine.workflow import Workflow


class RetryLedger:
    def __init__(self, workflow: Workflow, earlier: list[Turn]) -> None:
        self.shape = shape_of(workflow)
        self._caps = {name: state.retry.limit for name, state in workflow.states.items() if state.retry}
        self._resets: dict[str, list[str]] = defaultdict(list)
        for name, state in workflow.states.items():
            for other in state.retry.reset if state.retry else ():
                self._resets[other].append(name)
        self._counted: dict[str, list[tuple[int, Turn]]] = {}
        self._number = 0
        self._deciding: list[Turn] | None = None
        for turn in earlier:
            if as_turn(workflow, turn.commit) and turn.state != workflow.initial.name:
                self.add(turn)
            else:
                # A newer config has dropped one of its names, so the hooks read no further back.
                self._counted.clear()

    def add(self, turn: Turn) -> None:
        if turn.stays:
            return
        self._number += 1
        for name in self._resets.get(turn.state, ()):
            if self._counted.pop(name, None):
                self._deciding = None
        if len(self._counted.get(turn.state, ())) < self._caps.get(turn.state, 0):
            self._counted.setdefault(turn.state, []).append((self._number, turn))
            if len(self._counted[turn.state]) == self._caps[turn.state]:
                self._deciding = None

    def deciding_turns(self) -> list[Turn]:
        """The turns that fill a cap. From these alone, `step` redirects as it would from the whole cycle."""
        if self._deciding is None:
            full = (turns for name, turns in self._counted.items() if len(turns) == self._caps[name])
            self._deciding = [turn for _, turn in sorted(entry for turns in full for entry in turns)]
        return self._deciding


def shape_of(workflow: Workflow) -> object:
    """All that the counts depend on."""
    caps = [(name, s.retry and (s.retry.limit, s.retry.reset)) for name, s in workflow.states.items()]
    return workflow.initial.name, workflow.actors, caps
