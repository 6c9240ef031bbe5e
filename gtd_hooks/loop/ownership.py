"""Telling the agent's work from what was there before its turn, also after a kill."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field

from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.heavy import kept
from gtd_hooks.git.heavy.index import IndexEntry, index_entries, set_index, staging, tree_entries
from gtd_hooks.git.heavy.revisions import first_parents_since
from gtd_hooks.git.heavy.writing import move_head
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.loop.agent import REFLOG_ACTION
from gtd_hooks.machine import messages
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, say

INCLUDE = "include"
LEAVE = "leave"

# Given the paths, it answers INCLUDE or LEAVE, or raises.
Chooser = Callable[[list[str]], str]

_FILE = "agent-turn"


@dataclass
class OpenTurn:
    """An agent's turn that began at `head`, and has not been committed yet."""

    head: str | None
    branch: str | None
    # The user's uncommitted files that stay out of the turn, as they were when it began.
    left_out: dict[str, IndexEntry] = field(default_factory=dict)
    # The same files as the index had them, since agents like to stage everything.
    staged: dict[str, IndexEntry] = field(default_factory=dict)
    # The agent's paths, once it has ended. None while it may still be writing.
    agents: list[str] | None = field(default_factory=list)
    # The messages of commits that the agent made for itself.
    notes: list[str] = field(default_factory=list)

    def save(self, repo: Repo) -> None:
        storage.save(repo.own_file(_FILE), asdict(self))


def recover(repo: Repo) -> OpenTurn | None:
    """The turn that an earlier run left open, unless someone has moved on from it since."""
    saved = storage.load(repo.own_file(_FILE))
    if saved is None:
        return None
    turn = OpenTurn(**saved)
    if repo.branch() == turn.branch:
        moves = repo.recent_moves(1)
        if turn.agents is None and moves and moves[0][1].startswith(REFLOG_ACTION):
            take_back_commits(repo, turn)
        if repo.head() == turn.head:
            return turn
    close(repo)
    return None


def begin(repo: Repo, setup_paths: Collection[str], choose: Chooser) -> OpenTurn:
    """Set-up files can be no part of an agent's turn, so there is nothing to ask about those."""
    turn = recover(repo) or OpenTurn(repo.head(), repo.branch())
    if turn.agents is not None:
        known = {*turn.agents, *turn.left_out}
        strangers = [entry.change.path for entry in pending_changes(repo) if entry.change.path not in known]
        optional = [path for path in strangers if path not in setup_paths]
        if optional and choose(optional) == INCLUDE:
            strangers = [path for path in strangers if path in setup_paths]
        if strangers:
            turn.left_out |= _as_they_are(repo, turn.head, strangers)
            turn.staged |= index_entries(repo, strangers)
    return turn


def agent_starts(repo: Repo, turn: OpenTurn) -> None:
    turn.agents = None
    turn.save(repo)


def agent_ended(repo: Repo, turn: OpenTurn) -> None:
    """Leave all that the agent did uncommitted, and note which paths those are."""
    if repo.branch() != turn.branch:
        was = (turn.branch or turn.head or "").removeprefix("refs/heads/")
        raise GtdError(
            f"the agent left {was}, so no turn was taken. Its work is where it put it.\n"
            f"Go back to {was}, and run the loop again."
        )
    take_back_commits(repo, turn)
    now = _as_they_are(repo, turn.head, turn.left_out)
    if edited := [path for path in turn.left_out if now[path] != turn.left_out[path]]:
        say(f"The agent also edited {', '.join(edited)}, so your uncommitted edits there join its turn.")
    turn.left_out = {path: entry for path, entry in turn.left_out.items() if path not in edited}
    if turn.left_out:
        set_index(repo, {path: turn.staged[path] for path in turn.left_out})
    turn.agents = [
        entry.change.path for entry in pending_changes(repo) if entry.change.path not in turn.left_out
    ]
    turn.save(repo)


def close(repo: Repo) -> None:
    storage.discard(repo.own_file(_FILE))


def take_back_commits(repo: Repo, turn: OpenTurn) -> None:
    """Whatever the agent's commits claim, their changes are judged as its one turn."""
    tip = repo.head()
    if tip == turn.head or tip is None:
        return
    require_no_operation(repo, "the agent's turn")
    oids = first_parents_since(repo, turn.head, tip)
    for commit in map(repo.objects.commit, oids):
        is_turn = messages.parse_subject(commit.subject)
        turn.notes.append(messages.note_of(commit.message) if is_turn else commit.message.strip())
    turn.save(repo)
    kept.keep(repo, kept.name_for(repo, kept.AGENT, turn.head), tip)
    move_head(repo, tip, turn.head, "judge the agent's commits as one turn")
    kept.forget_oldest(repo)
    say(
        f"The agent made {count(len(oids), 'commit')} of its own, up to {tip[:7]}. "
        "The changes count as its one turn."
    )


def _as_they_are(repo: Repo, head: str | None, paths: Collection[str]) -> dict[str, IndexEntry]:
    if not paths:
        return {}
    with staging(repo, head, paths) as index:
        return tree_entries(repo, index.write_tree(), paths)
