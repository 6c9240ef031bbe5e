"""The record of an agent's turn that is not committed yet. A work tree has one at most, whoever drives it."""

import contextlib
import enum
import os
import platform
from dataclasses import asdict, dataclass, field

import psutil

from gtd_hooks.agents.safekeeping import Before
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.held import Fingerprint
from gtd_hooks.support import hints, storage
from gtd_hooks.support.terminal import shell_quote

# What a person says to give a session the turn, with the work that has been done on it.
TAKE_OVER = "gtd take over"

_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh", "fish")
# A client writes its transcript a little after the deed.
_TRANSCRIPT_LAG_NS = 2 * 10**9
# What to do with a person's uncommitted file.
INCLUDE, LEAVE = "include", "leave"

_FILE = "turn"


# Who drives an agent's turn, and what can be known of them once they have fallen silent.


@dataclass(frozen=True)
class Holder:
    """`session` is None for the loop. `process` is the client's: its machine, its id and its name."""

    session: str | None = None
    process: tuple[str, int, str] | None = None
    transcript: str = ""

    @property
    def is_the_loop(self) -> bool:
        return self.session is None

    @property
    def pid(self) -> int | None:
        """Of the process that drives the turn. Only it, or its hook, may ask."""
        return os.getpid() if self.is_the_loop else self.process and self.process[1]

    @property
    def again(self) -> str:
        return "run the loop again" if self.is_the_loop else "tell the agent to go on"

    @property
    def has_ended(self) -> bool:
        """In doubt, a session is still there. We only ask while no loop runs."""
        if self.process is None or self.process[0] != platform.node():
            return self.is_the_loop
        try:
            process = psutil.Process(self.process[1])
            return process.name() != self.process[2] or process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)

    def last_worked_at(self, repo: Repo) -> int | None:
        """In nanoseconds, where we saw no end of its work. A file that changed later is not its agent's."""
        with contextlib.suppress(OSError, ValueError):
            if self.is_the_loop:
                return os.stat(death_note(repo)).st_ctime_ns
            return os.stat(self.transcript).st_mtime_ns + _TRANSCRIPT_LAG_NS
        return None


def death_note(repo: Repo) -> str:
    """The file that is written at the moment when the loop is killed."""
    return repo.own_file("killed")


def client_process() -> tuple[str, int, str] | None:
    """Our nearest ancestor that was not started just to run this hook."""
    with contextlib.suppress(psutil.Error):
        own = psutil.Process()
        for parent in own.parents():
            if parent.name() not in _SHELLS and parent.create_time() < own.create_time() - 1:
                return platform.node(), parent.pid, parent.name()
    return None


class Phase(enum.StrEnum):
    # The agent is not writing, and its files are known. All else that is uncommitted is a person's.
    RESTING = "resting"
    # A session has started, and the person has yet to send a message.
    OFFERED = "offered"
    # The agent may be writing.
    WORKING = "working"
    # The agent has stopped, but a subagent of its own may still be writing.
    PAUSED = "paused"
    # As RESTING, after a fault that a person must look at. Only a new message or a new run goes on.
    HALTED = "halted"


@dataclass
class OpenTurn:
    """A turn by `actor` that is to go on top of `head`."""

    head: str | None
    branch: str | None
    actor: str
    holder: Holder
    phase: Phase = Phase.RESTING
    # The session that has had the prompt for `head`.
    given_to: str | None = None
    refusals: int = 0
    # The person's uncommitted files, each with INCLUDE or LEAVE.
    persons_files: dict[str, str] = field(default_factory=dict)
    # The agent's files as it last left them, and as they were when its work was last cut short.
    agents_files: dict[str, Fingerprint] = field(default_factory=dict)
    unfinished_files: dict[str, Fingerprint] = field(default_factory=dict)
    # The work tree when the agent was last set to work.
    before: Before | None = None
    # What decided how the agent is judged, until that has been found unchanged.
    rules: dict[str, str] | None = None
    # The messages of commits that the agent made for itself.
    notes: list[str] = field(default_factory=list)

    @property
    def may_be_writing(self) -> bool:
        return self.phase in (Phase.WORKING, Phase.PAUSED)

    def chosen(self, choice: str) -> list[str]:
        return [path for path, chosen in self.persons_files.items() if chosen == choice]

    @property
    def paths(self) -> list[str] | None:
        """What to commit. None is everything."""
        return [*self.agents_files, *self.chosen(INCLUDE)] if self.chosen(LEAVE) else None

    @property
    def step_command(self) -> str:
        return f"{hints.gtd('step')} {shell_quote(self.actor)}"

    @property
    def how_to_include(self) -> str:
        """For making the person's files part of it."""
        if self.holder.is_the_loop:
            return f"run the loop with: --uncommitted {INCLUDE}"
        return f"run: {self.step_command}"

    def leave_unfinished(self) -> None:
        """A session that now only answers a question must not hand in half of the work."""
        self.unfinished_files = dict(self.agents_files)

    def store(self, repo: Repo, phase: Phase | None = None) -> None:
        self.phase = phase or self.phase
        storage.save(repo.own_file(_FILE), {**asdict(self), "phase": self.phase.value})


def stored_turn(repo: Repo) -> OpenTurn | None:
    stored = storage.load(repo.own_file(_FILE))
    if stored is None:
        return None
    holder, before = Holder(**stored["holder"]), stored["before"] and Before(**stored["before"])
    return OpenTurn(**{**stored, "holder": holder, "before": before, "phase": Phase(stored["phase"])})


def forget_turn(repo: Repo) -> None:
    storage.discard(repo.own_file(_FILE))
