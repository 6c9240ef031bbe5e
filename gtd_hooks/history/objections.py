"""Asking the machine what stands against finishing a cycle, with the facts from its repository."""

from collections.abc import Iterator

from gtd_hooks.git import kept
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.reader import CommandReader
from gtd_hooks.history.replay import Replay
from gtd_hooks.history.rulebooks import OneRulebook, Rulebooks
from gtd_hooks.history.trail import Entry
from gtd_hooks.machine import finishing
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.finishing import Objection, SideLine
from gtd_hooks.referee.position import Position
from gtd_hooks.review.side_lines import side_lines


def objections(position: Position, cycle: Cycle) -> list[Objection]:
    return finishing.objections(position.workflow, cycle, _EndFacts(position, cycle))


def replay_cycle(position: Position, cycle: Cycle) -> list[Entry]:
    repo, config = position.repo, position.config
    reader = CommandReader(repo)
    # Compiling a config takes longer than replaying most cycles.
    rulebooks = Rulebooks(repo, reader)
    changed = {change.path for changes in reader.changes(cycle.commits) for change in changes}
    if changed.isdisjoint(config.setup_paths) and (
        not config.files or rulebooks.tracks_config(cycle.commits[0].parent)
    ):
        rulebooks = OneRulebook(repo, reader, config)
    replay = Replay(repo, reader, rulebooks, cycle.commits, ()).run()
    return [entry for trail in replay.trails for entry in trail.entries]


class _EndFacts:
    def __init__(self, position: Position, cycle: Cycle) -> None:
        self._position, self._repo, self._cycle = position, position.repo, cycle

    def first_fault(self) -> tuple[Commit, str] | None:
        findings = (found for entry in replay_cycle(self._position, self._cycle) for found in entry.findings)
        return next(((found.commit, found.text) for found in findings if found.is_fault), None)

    def side_lines(self) -> Iterator[SideLine]:
        return side_lines(self._repo, self._position.workflow, self._cycle, remotes=True)

    def is_empty(self, commit: Commit) -> bool:
        return not changes_between(self._repo, commit.parent, commit.oid)

    def was_undone(self, commit: Commit) -> bool:
        return any((tip.kind, tip.tip) == (kept.UNDO, commit.oid) for tip in kept.kept_tips(self._repo))
