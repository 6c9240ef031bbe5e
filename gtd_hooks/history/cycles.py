"""Finding cycles: in a range of commits, at a commit, or behind a squash."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from gtd_hooks.config.model import Config
from gtd_hooks.git.reader import first_parents, open_reader
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_in, find_commit
from gtd_hooks.history.replay import Replay
from gtd_hooks.history.rulebooks import Rulebooks
from gtd_hooks.history.trail import ABANDONED, SQUASHED, Trail
from gtd_hooks.keeping import kept
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.reading import ASIDE, END, ORDINARY, TURN, walk
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError


@dataclass(frozen=True)
class Line:
    """First parents, oldest first. `lead_in` comes before `own`, back to where its cycle began.

    `merged` says that the line ends in a merge into another one.
    """

    lead_in: list[Commit]
    own: list[Commit]
    merged: bool = False

    def __len__(self) -> int:
        return len(self.lead_in) + len(self.own)


class History:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.reader = open_reader(repo)
        self.rulebooks = Rulebooks(repo, self.reader)

    def replay(self, line: Line, tick: Callable[[], None] = lambda: None) -> Replay:
        squashed = {self.end_of(tip) for tip in self._kept if tip.kind == kept.SQUASH}
        return Replay(self.repo, self.reader, self.rulebooks, [*line.lead_in, *line.own], squashed).run(tick)

    def resolve(self, revision: str) -> str:
        found = find_commit(self.repo, revision)
        if found is None:
            raise GtdError(f'"{revision}" names no commit here. To find one: git log --oneline')
        return found

    def commits_in(self, revisions: Sequence[str]) -> list[str]:
        """As `git log` reads `revisions`: children before their parents."""
        listing = commits_in(self.repo, revisions)
        if listing is None:
            raise GtdError(
                f'"{" ".join(revisions)}" is not a range of commits here. Write one as for git log, such as '
                "origin/main..HEAD.\nIf it names a branch that this clone lacks: git fetch"
            )
        return listing

    def lines_through(self, oids: list[str]) -> list[Line]:
        """Cover `oids`, children first, with lines of first parents."""
        left = set(oids)
        merged_in = {parent for oid in oids for parent in self.reader.commit(oid).parents[1:]}
        lines = []
        for tip in oids:
            own = []
            for commit in first_parents(self.reader, tip):
                if commit.oid not in left:
                    break
                left.remove(commit.oid)
                own.append(commit)
            merged = tip in merged_in
            if own and (not merged or any(commit.is_marked for commit in own)):
                lines.append(self._line(own[::-1], merged=merged))
        return lines

    def latest(self, tip: str | None) -> Line | kept.KeptTip | None:
        """The newest cycle behind `tip` with all that came after it, or its kept tip if it was squashed."""
        walked = []
        for commit in first_parents(self.reader, tip):
            walked.append(commit)
            if messages.parse_subject(commit.subject):
                line = self._line(walked[::-1])
                return Line([], [*line.lead_in, *line.own])
            if squashed := self._squashes.get(commit.oid) or self._squashes.get(commit.likeness):
                return squashed
        return None

    def trail_at(self, revision: str | None) -> Trail:
        """The cycle at `revision`, or else the latest one before it."""
        tip = self.resolve(revision) if revision else self.repo.head()
        if revision:
            found = next((old for old in self._kept if self.end_of(old) == tip), None) or self.latest(tip)
        else:
            found = self._just_abandoned(tip) or self.latest(tip)
        trail = self._kept_trail(found) if isinstance(found, kept.KeptTip) else self._last_trail(found)
        if trail is None:
            raise GtdError(
                f"there is no cycle at or before {revision or 'HEAD'}. A squashed one can be opened only "
                f"in the clone that squashed it.\nTo see how to start one: {hints.gtd('next')}"
            )
        return trail

    def kept_trails(self) -> Iterator[Trail]:
        """The squashed and the abandoned cycles, newest first."""
        return filter(None, map(self._kept_trail, self._kept))

    @cached_property
    def _kept(self) -> list[kept.KeptTip]:
        return [tip for tip in kept.kept_tips(self.repo) if tip.kind in (kept.SQUASH, kept.ABANDON)]

    @cached_property
    def _squashes(self) -> dict[object, kept.KeptTip]:
        found: dict[object, kept.KeptTip] = {}
        for tip in reversed(self._kept):
            for squash in self._series_of(tip):
                found[squash.oid] = found[squash.likeness] = tip
        return found

    def _just_abandoned(self, head: str | None) -> kept.KeptTip | None:
        here = (kept.ABANDON, kept.current_place(self.repo), head)
        return next((tip for tip in self._kept if (tip.kind, tip.place, tip.replaced_by) == here), None)

    def end_of(self, tip: kept.KeptTip) -> str:
        """The last commit of its cycle."""
        return (
            next(islice(first_parents(self.reader, tip.tip), tip.later, None)).oid if tip.later else tip.tip
        )

    def _series_of(self, tip: kept.KeptTip) -> list[Commit]:
        """The commits that have replaced its cycle, newest first."""
        oid = tip.replaced_by if tip.kind == kept.SQUASH else None
        commits = first_parents(self.reader, oid if oid and self.reader.info(oid) else None)
        return list(islice(commits, tip.later, tip.later + tip.length))

    def _last_trail(self, line: Line | None) -> Trail | None:
        if not line:
            return None
        replay = self.replay(line)
        if replay.trails:
            return replay.trails[-1]
        why = next(stray for stray in reversed(replay.strays) if not stray.commit.is_aside)
        raise GtdError(f"the last turn, {why.commit.oid[:7]}, cannot be read: {why.text}", *why.details)

    def _kept_trail(self, tip: kept.KeptTip) -> Trail | None:
        line = self.latest(self.end_of(tip))
        trails = self.replay(line).trails if isinstance(line, Line) else []
        if not trails:
            return None
        trails[-1].outcome = SQUASHED if tip.kind == kept.SQUASH else ABANDONED
        trails[-1].ended_by = next(iter(self._series_of(tip)), None)
        return trails[-1]

    def _line(self, own: list[Commit], *, merged: bool = False) -> Line:
        first_turn = next((commit for commit in own if messages.parse_subject(commit.subject)), None)
        is_resumed = first_turn is not None and messages.RESUME in first_turn.trailers
        walked = walk(first_parents(self.reader, own[0].parent), self._role_of, resuming=is_resumed)
        return Line([commit for commit, role in walked if role in (TURN, ASIDE)][::-1], own, merged)

    def _role_of(self, commit: Commit) -> str:
        named = messages.parse_subject(commit.subject)
        return ORDINARY if named is None else END if self._is_initial(commit, named[1]) else TURN

    def _is_initial(self, commit: Commit, state: str) -> bool:
        rules = self.rulebooks.tracked(commit.oid) or self.rulebooks.stand_in(commit, None)
        return isinstance(rules.config, Config) and state in rules.config.workflow.ends
