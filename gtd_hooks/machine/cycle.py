"""Commits, turns and cycles, as the machine sees them."""

from __future__ import annotations

from gtd_hooks.machine import messages
from gtd_hooks.machine.workflow import ACCEPTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.machine.workflow import State, Workflow


class Commit:
    """A commit as the machine sees it. `cut_off` marks one whose parents a shallow clone left out."""

    __slots__ = ("author", "cut_off", "message", "oid", "parents", "time", "tree")

    def __init__(
        self,
        oid: str,
        parents: tuple[str, ...],
        message: str,
        tree: str = "",
        author: str = "",
        time: int = 0,
        cut_off: bool = False,
    ) -> None:
        self.oid = oid
        self.parents = parents
        self.message = message
        self.tree = tree
        self.author = author
        self.time = time
        self.cut_off = cut_off

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def subject(self) -> str:
        return messages.subject_of(self.message)

    @property
    def trailers(self) -> dict[str, str]:
        return messages.trailers_of(self.message)

    @property
    def label(self) -> str:
        return f"{self.oid[:7]} {self.subject}"

    @property
    def likeness(self) -> tuple[int, str, str]:
        """What a rebase or a cherry-pick leaves of it."""
        return self.time, self.author, self.message

    @property
    def is_aside(self) -> bool:
        return messages.ASIDE in self.trailers and not messages.parse_subject(self.subject)

    @property
    def is_marked(self) -> bool:
        """Whether it claims to be a turn or an aside."""
        return bool(messages.parse_subject(self.subject)) or self.is_aside

    @property
    def is_bare_merge(self) -> bool:
        """A merge that no hook of ours saw, such as a forge's. Within a cycle, it is an aside too."""
        return len(self.parents) > 1 and not (self.is_aside or messages.parse_subject(self.subject))


class Turn:
    """A commit by which `actor` entered `state`. `source` is the state that it left: see `follow`."""

    __slots__ = ("actor", "commit", "source", "state", "trailers")
    source: State

    def __init__(self, commit: Commit, actor: str, state: str) -> None:
        self.commit = commit
        self.actor = actor
        self.state = state
        self.trailers = commit.trailers

    def follow(self, workflow: Workflow, previous: Turn | None) -> None:
        """Place it in its cycle, after `previous` or as the first turn."""
        self.source = workflow.states[previous.state] if previous else workflow.initial

    @property
    def is_resume(self) -> bool:
        return messages.RESUME in self.trailers

    @property
    def follows_edge(self) -> bool:
        return messages.follows_edge(self.trailers)

    @property
    def is_persons(self) -> bool:
        """Whether the judge lets only a person take it."""
        is_awaited_person = self.source.awaits_person and self.actor == self.source.actor
        return not self.follows_edge or (is_awaited_person and not self.is_scripts)

    @property
    def script(self) -> str | None:
        """The state whose script it is the verdict of. That is the one it left, unless it is a recheck."""
        own = self.source.name if self.source.kind == "script" else None
        return self.trailers.get(messages.RECHECK, own) if self.follows_edge else None

    @property
    def is_scripts(self) -> bool:
        return self.script is not None

    @property
    def result(self) -> str | None:
        """How its script ended, if that was recorded."""
        return self.trailers.get(messages.CHECK)

    @property
    def is_green(self) -> bool:
        return self.result == messages.GREEN

    @property
    def old_failures(self) -> list[str]:
        return self.trailers.get(messages.OLD_FAILURES, "").split() if self.is_scripts else []

    @property
    def accepts_a_red_check(self) -> bool:
        edges = (edge for edge in self.source.edges if edge.pattern.literal_path == ACCEPTED)
        return self.follows_edge and self.is_persons and any(edge.target == self.state for edge in edges)

    @property
    def stays(self) -> bool:
        """Whether it only repeats the state that the cycle was in, as a resume or a green recheck does."""
        return self.is_resume or (messages.RECHECK in self.trailers and self.state == self.source.name)

    @property
    def note(self) -> str:
        return messages.note_of(self.commit.message)


class Tally:
    """What the judge must know of a cycle's past. It is kept up commit by commit, so a replay is linear.

    `unaccepted` is the first commit that has brought in rules which no person has accepted since.
    `test_files` are those that its turns have recorded.
    `old_failures` are those of its last check, and `accepted` all such that a person has accepted.
    """

    def __init__(self) -> None:
        self.test_files: set[str] = set()
        self.unaccepted: Commit | None = None
        self.old_failures: list[str] = []
        self.accepted: set[str] = set()
        self._entries: dict[str, int] = {}
        # For each state, the counts just before it was last entered.
        self._before_entering: dict[str, dict[str, int]] = {}

    def add(self, commit: Commit, turn: Turn | None) -> None:
        if messages.UNACCEPTED in (turn or commit).trailers:
            self.unaccepted = self.unaccepted or commit
        elif turn and turn.is_resume:
            self.unaccepted = None
        if turn and messages.TESTS in turn.trailers:
            self.test_files.update(messages.recorded_in(turn.trailers[messages.TESTS]))
        if turn and turn.result is not None:
            self.old_failures = turn.old_failures
        elif turn and self.old_failures and turn.accepts_a_red_check:
            self.accepted.update(self.old_failures)
        if turn and not turn.stays:
            self._before_entering[turn.state] = dict(self._entries)
            self._entries[turn.state] = self._entries.get(turn.state, 0) + 1

    def entries(self, state: State) -> int:
        """How many entries into `state` count toward its retry cap: those since the last reset."""
        resets = state.retry.reset if state.retry else ()
        forgiven = (self._before_entering.get(name, {}).get(state.name, 0) for name in resets)
        return self._entries.get(state.name, 0) - max(forgiven, default=0)


class Cycle:
    """The turns and asides that led to `state`, oldest first. It has none while no cycle is under way.

    `adopted` are the commits under its first turn that it has taken as its own work.
    """

    def __init__(
        self,
        state: State,
        turns: list[Turn],
        commits: list[Commit],
        warning: str | None = None,
        tally: Tally | None = None,
    ) -> None:
        self.state = state
        self.turns = turns
        self.commits = commits
        self.warning = warning
        self.adopted: list[Commit] = []
        self.tally = tally or tally_of(turns, commits)

    @property
    def under_way(self) -> bool:
        return not self.state.initial

    @property
    def base(self) -> str | None:
        """The commit before its work. None for a cycle that is empty or begins at the root commit."""
        return self.work[0].parent if self.commits else None

    @property
    def work(self) -> list[Commit]:
        """All that the squash replaces."""
        return [*self.adopted, *self.commits] if self.adopted else self.commits

    @property
    def reviews(self) -> list[Turn]:
        """The turns that people took where they could approve."""
        return [t for t in self.turns if t.source.takes_approval and t.is_persons and not t.is_resume]

    @property
    def last_review(self) -> Turn | None:
        return next(reversed(self.reviews), None)

    @property
    def already_failing(self) -> str:
        """What the check said before the cycle began, if it was red."""
        return self.turns[0].trailers.get(messages.FAILING, "") if self.turns else ""

    @property
    def check_with_old_failures(self) -> str | None:
        """The check that has just sent the agent back for failures which are all old, if one has."""
        last = self.last_turn
        is_sent_back = last and self.state.retry and not self.tally.accepted.issuperset(last.old_failures)
        return last.script if last and is_sent_back and self.state.kind == "prompt" else None

    @property
    def cut_off(self) -> bool:
        return bool(self.commits) and self.work[0].cut_off

    @property
    def asides(self) -> list[Commit]:
        turns = {turn.commit.oid for turn in self.turns}
        return [commit for commit in self.commits if commit.oid not in turns]

    def has_accepted(self, run: Turn) -> bool:
        """Whether a person has accepted each test that fails in this run of a check."""
        return bool(run.old_failures) and self.tally.accepted.issuperset(run.old_failures)

    @property
    def typed_asides(self) -> list[Commit]:
        """Those whose message a person wrote for the occasion."""
        not_typed = (None, messages.SETUP, *messages.OPERATIONS, *messages.FIXUP_KINDS)
        return [commit for commit in self.asides if commit.trailers.get(messages.ASIDE) not in not_typed]

    @property
    def peoples_commits(self) -> list[Commit]:
        """Their turns, and the asides."""
        others = {turn.commit.oid for turn in self.turns if not turn.is_persons}
        return [commit for commit in self.commits if commit.oid not in others]

    def runs_of(self, checks: set[str]) -> list[Turn]:
        return [turn for turn in self.turns if turn.script in checks and turn.result is not None]

    @property
    def last_turn(self) -> Turn | None:
        """A resume does not count: it only repeats the turn before."""
        return next((turn for turn in reversed(self.turns) if not turn.is_resume), None)


def tally_of(turns: list[Turn], commits: list[Commit]) -> Tally:
    tally, by_id = Tally(), {turn.commit.oid: turn for turn in turns}
    for commit in commits:
        tally.add(commit, by_id.get(commit.oid))
    return tally
