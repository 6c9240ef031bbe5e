"""Asking the machine what stands against finishing a cycle, with the facts from its repository."""

from collections.abc import Iterator

from gtd_hooks.git import kept
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.objects import commit_headers
from gtd_hooks.git.reader import CommandReader
from gtd_hooks.history.replay import Replay
from gtd_hooks.history.rulebooks import OneRulebook, Rulebooks
from gtd_hooks.history.trail import Entry
from gtd_hooks.machine import finishing
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.finishing import Objection, SideLine
from gtd_hooks.machine.messages import TREE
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

    def faults(self) -> Iterator[tuple[Commit, str]]:
        for entry in replay_cycle(self._position, self._cycle):
            yield from [(found.commit, found.text) for found in entry.findings if found.is_fault][:1]

    def was_rebased(self, commit: Commit) -> bool:
        """Its own dates tell, or a later check that now lies on other files than it saw."""
        repo, commits = self._repo, self._cycle.commits
        headers = dict(commit_headers(repo.objects.read(commit.oid)))
        is_redated = headers["author"].split()[-2] != headers["committer"].split()[-2]
        later = commits[[other.oid for other in commits].index(commit.oid) :]
        trees = ((other.trailers.get(TREE), repo.tree_of(other.parent)) for other in later)
        return is_redated or any(seen and seen != tree for seen, tree in trees)

    def side_lines(self) -> Iterator[SideLine]:
        return side_lines(self._repo, self._position.workflow, self._cycle, remotes=True)

    def is_empty(self, commit: Commit) -> bool:
        return not changes_between(self._repo, commit.parent, commit.oid)

    def was_undone(self, commit: Commit) -> bool:
        return any((tip.kind, tip.tip) == (kept.UNDO, commit.oid) for tip in kept.kept_tips(self._repo))
