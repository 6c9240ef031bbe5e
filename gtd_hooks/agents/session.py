"""The loop, driven by a client's own hooks: the agent works between them, and only ever edits."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gtd_hooks.agents import ownership, tampering
from gtd_hooks.agents.budget import LimitReached
from gtd_hooks.agents.clients.client import text_at
from gtd_hooks.agents.clients.lifecycle import HOOK_SECONDS, START, STOP, Reply
from gtd_hooks.agents.handing_in import SentBack, hand_in
from gtd_hooks.agents.loop import ScriptDriver
from gtd_hooks.agents.ownership import LEAVE, Choices, OpenTurn
from gtd_hooks.agents.settings import resolve
from gtd_hooks.agents.stalls import StallDetector
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.operations import current_operation
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.revisions import first_parents_since, is_ancestor
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints, storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, harmless, say
from gtd_hooks.turns.lock import is_running, loop_lock

_FILE = "session"
_ONLY_EDIT = (
    "A hook takes your turn when you stop, runs the checks, and gives you the next prompt. "
    "So only edit files: run no git commit, gtd step or gtd run."
)


@dataclass
class _Memory:
    """Between two hooks. `told` is the session and the commit whose prompt was last given.

    `is_working` says that the agent has been set to work since the turn was opened, and `barred` names a
    commit at which none could be.
    """

    told: tuple[str, str | None] | None = None
    is_working: bool = False
    barred: str | None = None
    rounds: int = 0
    circles: dict[str, Any] = field(default_factory=dict)


def on_event(client: str, event: str, payload: Mapping[str, Any]) -> Reply:
    """It never raises: a fault of ours must not trap the agent."""
    said, for_agent = io.StringIO(), ""
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            with Repo() as repo:
                if not (repo.environment.get(LOOP_TURN) or is_running(repo) or current_operation(repo)):
                    for_agent = _Hook(repo, client, payload).run(event)
        except NotARepository:
            pass
        except Exception as error:
            say(f"gtd: {error}" if isinstance(error, GtdError) else f"gtd: internal error: {error!r}")
    return Reply(for_agent, harmless(said.getvalue()).strip())


class _Hook:
    def __init__(self, repo: Repo, client: str, payload: Mapping[str, Any]) -> None:
        self._repo, self._client, self._payload = repo, client, payload
        self._session = text_at(payload, "session_id") or text_at(payload, "sessionId")
        self._memory = _Memory(**(storage.load(repo.own_file(_FILE)) or {}))

    def run(self, event: str) -> str:
        with loop_lock(self._repo):
            try:
                return self._stop() if event == STOP else self._begin(is_start=event == START)
            finally:
                storage.save(self._repo.own_file(_FILE), asdict(self._memory))

    def _begin(self, *, is_start: bool) -> str:
        """A session starts, or the person has typed something. What is uncommitted by now is theirs."""
        position, memory = Position.at_head(self._repo), self._memory
        state = position.state
        if state.kind != "prompt":
            if not is_start:
                return ""
            if not position.cycle.under_way:
                return f"This repository has a gtd workflow, with no cycle under way. {_starting(position)}"
            whose = "It runs when you stop." if state.kind == "script" else "Do not take that turn."
            return f'The gtd cycle is at "{state.name}", which awaits {position.awaited}. {whose}'
        turn = self._turn_here()
        # After an interruption or a compaction, the agent's work is still lying there.
        if not (turn and memory.is_working and self._payload.get("source") != "startup"):
            memory.rounds, memory.circles = 0, {}
            self._open(position, turn if turn and turn.agents is not None else None)
            memory.is_working = not is_start
        elif not is_start and memory.told == (self._session, position.commit):
            return ""
        return self._prompt(position) if is_start or memory.told != (self._session, position.commit) else ""

    def _stop(self) -> str:
        repo, memory = self._repo, self._memory
        memory.is_working = False
        if self._payload.get("status") in ("aborted", "error"):
            memory.is_working = True
            return ""
        turn, has_moved = self._close_turn()
        position = Position.at_head(repo)
        if not position.cycle.under_way or memory.barred == position.commit:
            return ""
        # The client ends a hook at its own time limit, and would not say why.
        settings = resolve(position.config.loop, {}, repo.environment)
        settings = replace(settings, max_minutes=min(settings.max_minutes or HOOK_SECONDS, HOOK_SECONDS / 61))
        circles = StallDetector(**memory.circles)
        drive = ScriptDriver(repo, settings, circles)
        if position.state.kind == "prompt" and turn.agents:
            words = text_at(self._payload, "last_assistant_message") or text_at(
                self._payload, "prompt_response"
            )
            outcome = hand_in(position, turn, settings, words, {})
            if isinstance(outcome, SentBack):
                ownership.agent_starts(repo, turn)
                memory.is_working = True
                return self._prompt(position) + outcome.addition
            if outcome:
                drive.report(outcome)
            has_moved = outcome is not None
        if position.state.kind == "prompt" and not has_moved:
            say(f'gtd: nothing changed, so it is still the agent\'s turn at "{position.state.name}".')
            return ""
        reached = drive.to_next_prompt()
        memory.rounds, memory.circles = memory.rounds + 1, asdict(circles)
        if not isinstance(reached, Position):
            memory.rounds, memory.circles = 0, {}
            return ""
        if memory.rounds >= settings.max_turns:
            memory.rounds = 0
            raise LimitReached(f"{settings.max_turns} turns in a row (loop.maxTurns)", again=turn.again)
        if settings.agents.get(reached.state.name, self._client) != self._client:
            say(f'gtd: "{reached.state.name}" is for another agent. To go on: {hints.gtd("loop")}')
            return ""
        self._open(reached, None)
        memory.is_working = True
        return self._prompt(reached)

    def _turn_here(self) -> OpenTurn | None:
        turn = ownership.stored_turn(self._repo, in_session=True)
        return turn if turn and (turn.head, turn.branch) == (self._repo.head(), self._repo.branch()) else None

    def _open(self, position: Position, turn: OpenTurn | None) -> None:
        def leave(paths: list[str]) -> str:
            say(f"gtd: {few(paths)} was uncommitted before the agent's turn, and stays out of it.")
            return LEAVE

        repo = self._repo
        self._memory.barred = position.commit
        turn = turn or OpenTurn(position.commit, repo.branch(), position.state.actor, in_session=True)
        ownership.agent_starts(repo, ownership.begin(position, Choices(None, leave), turn))
        self._memory.barred = None

    def _close_turn(self) -> tuple[OpenTurn, bool]:
        """The agent's work as it lies here, and whether the cycle has gone on since its last prompt."""
        repo = self._repo
        turn = ownership.stored_turn(repo, in_session=True)
        if turn and turn.agents is None and turn.branch == repo.branch() and self._has_only_own_commits(turn):
            ownership.agent_ended(repo, turn)
            return turn, False
        was_open = turn is not None and turn.agents is None
        if turn:
            ownership.close(repo, turn)
            if was_open and turn.rules is not None and turn.branch == repo.branch():
                tampering.require_untampered(repo, turn.head, turn.rules, turn.again)
        # No hook saw this turn begin. What was the person's before stays theirs.
        position = Position.at_head(repo)
        persons = {*(turn.persons if turn else ()), *position.setup_paths}
        pending = [entry.change.path for entry in pending_changes(repo)]
        fresh = OpenTurn(position.commit, repo.branch(), position.state.actor, in_session=True)
        fresh.persons = {path: LEAVE for path in pending if path in persons}
        fresh.agents = dict.fromkeys(path for path in pending if path not in persons)
        fresh.store(repo)
        return fresh, was_open

    def _has_only_own_commits(self, turn: OpenTurn) -> bool:
        repo, head = self._repo, self._repo.head()
        if head == turn.head or not (head and turn.head and is_ancestor(repo, turn.head, head)):
            return head == turn.head
        commits = [repo.objects.commit(oid) for oid in first_parents_since(repo, turn.head, head)]
        return not any(commit.is_marked or commit.parents[1:] for commit in commits)

    def _prompt(self, position: Position) -> str:
        self._memory.told = self._session, position.commit
        where = f'The gtd cycle is at "{position.state.name}", and it is your turn.'
        return f"{where} {_ONLY_EDIT}\n\n{position.context().content()}"


def _starting(position: Position) -> str:
    return f"Only {position.awaited} starts one, with: {hints.gtd('start')} IDEA"
