"""Telling the agent's work from a person's, also after a failure or a kill."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from gtd_hooks.agents import own_commits, safekeeping, tampering
from gtd_hooks.agents.call import REFLOG_ACTION
from gtd_hooks.agents.safekeeping import Saved
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.index import IndexEntry, require_no_conflict, work_tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.support import hints, storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, inline, labelled, say, shell_quote
from gtd_hooks.turns.taking import require_no_inner_repository

INCLUDE = "include"
LEAVE = "leave"

# The turn of the loop, and that of an agent in a session of its own.
_FILES = {False: "open-turn", True: "session-turn"}
_DEATH_NOTE = "killed"


@dataclass(frozen=True)
class Choices:
    """`given` is `--uncommitted`. `ask` answers INCLUDE or LEAVE for some paths, or raises."""

    given: str | None
    ask: Callable[[list[str]], str]


@dataclass
class OpenTurn:
    """A turn by `actor` that began at `head`, and has not been committed yet."""

    head: str | None
    branch: str | None
    actor: str
    # Whether a client's hooks drive it, with a person at hand.
    in_session: bool = False
    refusals: int = 0
    # The person's uncommitted files, each with INCLUDE or LEAVE.
    persons: dict[str, str] = field(default_factory=dict)
    # The agent's files, as it left them. None while it may still be writing.
    agents: dict[str, IndexEntry] | None = field(default_factory=dict)
    # The work tree before the last call.
    saved: Saved | None = None
    # What decided how the agent is judged, before the last call.
    rules: tampering.Fingerprints | None = None
    # The messages of commits that the agent made for itself.
    notes: list[str] = field(default_factory=list)

    def chosen(self, choice: str) -> list[str]:
        return [path for path, chosen in self.persons.items() if chosen == choice]

    @property
    def paths(self) -> list[str] | None:
        """What to commit. None is everything."""
        return [*(self.agents or ()), *self.chosen(INCLUDE)] if self.chosen(LEAVE) else None

    @property
    def again(self) -> str:
        return "tell the agent to go on" if self.in_session else "run the loop again"

    @property
    def including(self) -> str:
        """How to make the person's files part of it."""
        if self.in_session:
            return f"run: {hints.gtd('step')} {shell_quote(self.actor)}"
        return f"run the loop with: --uncommitted {INCLUDE}"

    def store(self, repo: Repo) -> None:
        storage.save(repo.own_file(_FILES[self.in_session]), asdict(self))


def stored_turn(repo: Repo, *, in_session: bool) -> OpenTurn | None:
    stored = storage.load(repo.own_file(_FILES[in_session]))
    return OpenTurn(**{**stored, "saved": stored["saved"] and Saved(**stored["saved"])}) if stored else None


def death_note(repo: Repo) -> str:
    return repo.own_file(_DEATH_NOTE)


def begin(position: Position, choices: Choices, turn: OpenTurn | None) -> OpenTurn:
    """Sort the uncommitted files. `turn` is the one to go on with, if any."""
    repo = position.repo
    require_no_conflict(repo)
    turn = turn or OpenTurn(position.commit, repo.branch(), position.state.actor)
    turn.refusals = 0
    now = work_tree_entries(repo, turn.head, [entry.change.path for entry in pending_changes(repo)])
    # A file of the agent's that has changed since it ended has a person's edits in it.
    turn.agents = {path: entry for path, entry in now.items() if (turn.agents or {}).get(path, ()) == entry}
    earlier = {} if choices.given else turn.persons
    # Set-up files can be no part of an agent's turn, so there is nothing to ask about those.
    earlier |= dict.fromkeys(position.setup_paths, LEAVE)
    strangers = [path for path in now if path not in turn.agents]
    new = [path for path in strangers if path not in earlier]
    answer = choices.ask(new) if new else LEAVE
    turn.persons = {path: earlier.get(path, answer) for path in strangers}
    _require_room(position, turn)
    return turn


def _require_room(position: Position, turn: OpenTurn) -> None:
    """Stop before a call that is bound to end in a refusal, or in a person's work being undone."""
    repo, state = position.repo, position.state
    included = [p.change for p in pending_changes(repo) if turn.persons.get(p.change.path) == INCLUDE]
    if stray := state.disallowed(included):
        fact = f'"{state.name}" does not allow these in the agent\'s turn, so the agent was not called:'
        way_on = f"Commit or stash them, or run the loop with: --uncommitted {LEAVE}"
        raise GtdError("\n".join([fact, *labelled("yours", describe_changes(stray)), way_on]))
    file = position.context().file() if state.mode else None
    if file and turn.persons.get(file) == LEAVE:
        raise GtdError(
            f"{inline(file)} has your uncommitted edits, and is the file that the agent must write, "
            f"so it was not called.\nStash them, or {turn.including}"
        )
    require_no_inner_repository(repo, turn.paths)


def agent_starts(repo: Repo, turn: OpenTurn) -> Saved:
    earlier, saved = turn.saved, safekeeping.save(repo, turn.head)
    turn.persons = {path: choice for path, choice in turn.persons.items() if path in saved.on_disk}
    if turn.persons and not (earlier and earlier.ref == saved.ref):
        say(f"Your uncommitted work is saved. To get a file of it back: {saved.way_back()}")
    turn.saved, turn.agents, turn.rules = saved, None, tampering.fingerprints(repo, turn.head)
    storage.discard(death_note(repo))
    turn.store(repo)
    return saved


def agent_ended(repo: Repo, turn: OpenTurn, *, killed_at: int | None = None) -> None:
    """Leave all that the agent did uncommitted, give the person back what is theirs, and note which is which.

    After a kill, `killed_at` is its time. What was written since is not the agent's.
    """
    saved = turn.saved
    assert saved
    safekeeping.put_back_stashes(repo, saved)
    try:
        _return_to_the_start(repo, turn)
    except GtdError:
        safekeeping.name_copy(repo, turn.head, saved, turn.persons)
        raise
    edited = safekeeping.put_back(repo, turn.head, saved, turn.persons)
    safekeeping.name_copy(repo, turn.head, saved, edited)
    paths = [p.change.path for p in pending_changes(repo) if p.change.path not in turn.persons]
    now = work_tree_entries(repo, turn.head, paths)
    if exposed := _exposed(repo, turn, saved, now):
        say(f"{few(exposed)} stays out of the agent's turn: it holds what you had ignored or left out.")
        turn.persons |= dict.fromkeys(exposed, LEAVE)
    safekeeping.put_back_index(repo, saved, turn.chosen(LEAVE))
    turn.agents = {
        path: entry
        for path, entry in now.items()
        if path not in exposed and (killed_at is None or _changed_at(repo, path) < killed_at)
    }
    turn.store(repo)
    if turn.rules is not None:
        tampering.require_untampered(repo, turn.head, turn.rules, turn.again)
    shared = (
        [p.change.path for p in pending_changes(repo) if p.tracked and p.change.path in edited]
        if edited
        else []
    )
    if killed_at is None and (shared := [path for path in shared if turn.persons[path] == LEAVE]):
        raise GtdError(
            f"the agent's work and your uncommitted edits meet in {few(shared)}, so no turn was taken.\n"
            f"Both are still there. To make that part of its turn, {turn.including}"
        )


def _return_to_the_start(repo: Repo, turn: OpenTurn) -> None:
    if repo.branch() != turn.branch:
        was = (turn.branch or turn.head or "").removeprefix("refs/heads/")
        raise GtdError(
            f"the agent left {was}, so no turn was taken. Its work is where it put it.\n"
            f"Go back to {was}, and run the loop again."
        )
    made = own_commits.made_since(repo, turn.head, turn.actor)
    if turn.in_session:
        # We get here only if none of them is a turn or an aside, so all were made with hooks off.
        made = own_commits.NewCommits([*made.agents, *made.others], [])
    if not made.others:
        turn.notes += made.notes
        turn.store(repo)
        own_commits.take_back(repo, turn.head, made)
        return
    # Nothing that may be a person's becomes the agent's, and no turn that may be forged stands.
    lines = ["a commit that is not the agent's came in while it worked, so no turn was taken:"]
    lines += labelled("commits", [f"{commit.oid[:7]} {commit.subject}" for commit in made.others])
    if made.agents or not all(commit.is_aside for commit in made.others):
        ref = own_commits.take_back(repo, turn.head, None)
        lines.append(f"All that was committed is uncommitted again. To have it back: git reset --soft {ref}")
    close(repo, turn)
    raise GtdError("\n".join([*lines, "Look at that, then run the loop again."]))


def _exposed(repo: Repo, turn: OpenTurn, saved: Saved, now: dict[str, IndexEntry]) -> list[str]:
    """A person's files that the agent has moved or copied, or has stopped git from ignoring."""
    private = {
        entry[1]
        for path in turn.chosen(LEAVE)
        if (entry := saved.on_disk.get(path))
        and not saved.staged.get(path)
        and repo.objects.read(entry[1]).strip()
    }
    files, directories = set(saved.ignored), tuple(path for path in saved.ignored if path.endswith("/"))
    return [
        path
        for path, entry in now.items()
        if entry
        and (
            entry[1] in private
            or path in files
            or (path.startswith(directories) and os.lstat(repo.path(path)).st_mtime_ns < saved.time)
        )
    ]


def _changed_at(repo: Repo, path: str) -> int:
    """For a file that is gone, its directory tells."""
    while not os.path.lexists(repo.path(path)):
        path = os.path.dirname(path)
    return os.lstat(repo.path(path)).st_ctime_ns


def recover(repo: Repo) -> OpenTurn | None:
    """The turn that an earlier run left open, unless someone has moved on from it since."""
    turn = stored_turn(repo, in_session=False)
    if turn is None:
        return None
    is_here = repo.branch() == turn.branch
    if turn.agents is None and turn.saved:
        moves = repo.recent_moves(1)
        if is_here and (repo.head() == turn.head or (moves and moves[0][1].startswith(REFLOG_ACTION))):
            # With no note of the kill, as after a power cut, anything may be a person's.
            note = death_note(repo)
            agent_ended(repo, turn, killed_at=os.stat(note).st_ctime_ns if os.path.exists(note) else 0)
        else:
            safekeeping.name_copy(
                repo, turn.head, turn.saved, [p for p in turn.persons if p in turn.saved.on_disk]
            )
    if is_here and repo.head() == turn.head:
        return turn
    close(repo, turn)
    return None


def close(repo: Repo, turn: OpenTurn) -> None:
    storage.discard(repo.own_file(_FILES[turn.in_session]))
