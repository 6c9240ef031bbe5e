"""An agent's turns, driven by its client's own hooks. The agent works between them, and only ever edits.

A stop takes a turn only for the session that was given that turn, once its work is over, and takes nothing
that was there before.
"""

import re
import sys
from dataclasses import asdict, replace

from gtd_hooks.agents import lifecycle
from gtd_hooks.agents.clients.hooks import HOOK_SECONDS, PROMPT, START, STOP
from gtd_hooks.agents.events import Event
from gtd_hooks.agents.handing_in import SentBack, hand_in
from gtd_hooks.agents.limits import LimitReached, StallDetector
from gtd_hooks.agents.loop import ScriptDriver, report_turn
from gtd_hooks.agents.own_commits import is_still_due
from gtd_hooks.agents.safekeeping import fingerprints
from gtd_hooks.agents.settings import Settings, resolve
from gtd_hooks.agents.turn import INCLUDE, LEAVE, TAKE_OVER, Holder, OpenTurn, Phase, stored_turn
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import pending_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.review.content import content_of
from gtd_hooks.support import hints, storage
from gtd_hooks.support.terminal import few, say

# The turns that stops have taken since the person's last message, and where they have led.
_RUN_FILE = "session-run"
_ONLY_EDIT = (
    "A hook takes your turn when you stop, runs the checks, and gives you the next prompt. "
    "So only edit files: run no git commit, gtd step or gtd run."
)


class Session:
    """One event of one session."""

    def __init__(self, repo: Repo, event: Event) -> None:
        self._repo, self._event, self._id = repo, event, event.holder.session
        self._takes_over = (
            event.kind == PROMPT and re.search(rf"(?i)\b{TAKE_OVER}\b", event.message) is not None
        )

    def answer(self) -> str:
        """What to tell the agent."""
        turn = stored_turn(self._repo)
        if turn and self._is_anothers(turn):
            return self._stand_by()
        return self._at_a_stop(turn) if self._event.kind == STOP else self._at_a_message(turn)

    # Whose turn it is

    def _is_anothers(self, turn: OpenTurn) -> bool:
        """Whether another session has begun the work, and may come back to it."""
        holder, repo = turn.holder, self._repo
        if holder.is_the_loop or holder.session == self._id or self._takes_over:
            return False
        if not ((turn.may_be_writing or turn.agents_files) and is_still_due(repo, turn)):
            return False
        is_replaced = self._event.replaces_a_session and holder.process == self._event.holder.process
        if not (holder.has_ended or is_replaced):
            return True
        # Unless we know when it ended, only the person can say that what lies here is its work.
        return turn.may_be_writing and holder.last_worked_at(repo) is None and self._has_changed(turn)

    def _stand_by(self) -> str:
        way_on = f'To go on with its work in this session, send the message "{TAKE_OVER}".'
        say(f"gtd: another session has the agent's turn, so this one takes none. {way_on}")
        if self._event.kind == STOP:
            return ""
        return f"Another session has the gtd cycle's turn, so edit no file. Tell the person: {way_on}"

    def _has_changed(self, turn: OpenTurn) -> bool:
        """Whether the work tree has more than the turn knows of."""
        paths = set(pending_paths(self._repo)).difference(turn.persons_files)
        return self._repo.head() != turn.head or fingerprints(self._repo, paths) != turn.agents_files

    def _recover(self) -> OpenTurn | None:
        def ended_at(holder: Holder) -> int:
            return holder.last_worked_at(self._repo) or (0 if holder.is_the_loop else sys.maxsize)

        return lifecycle.recover(self._repo, ended_at)

    # A session starts, or the person sends a message

    def _at_a_message(self, turn: OpenTurn | None) -> str:
        event = self._event
        if turn and self._is_still_at_work(turn):
            is_due = event.kind == START and self._repo.head() == turn.head
            return self._prompt(Position.at_head(self._repo), turn) if is_due else ""
        was_interrupted = turn is not None and turn.may_be_writing
        if not was_interrupted:
            storage.discard(self._repo.own_file(_RUN_FILE))
        turn = self._recover()
        if turn and was_interrupted:
            turn.leave_unfinished()
        position = Position.at_head(self._repo)
        if position.state.kind != "prompt":
            return _where_it_stands(position) if event.kind == START else ""
        return self._give(position, turn, Phase.OFFERED if event.kind == START else Phase.WORKING)

    def _is_still_at_work(self, turn: OpenTurn) -> bool:
        """As after a compaction, or while a subagent runs. Any other message follows an interruption."""
        if turn.holder.session != self._id or not turn.may_be_writing or turn.holder.has_ended:
            return False
        return turn.phase == Phase.PAUSED or self._event.kind == START or self._event.is_from_a_subagent

    def _give(self, position: Position, earlier: OpenTurn | None, phase: Phase) -> str:
        """Set this session to work. What is uncommitted and not the agent's by now is the person's."""

        def leave(paths: list[str]) -> str:
            say(f"gtd: {few(paths)} was uncommitted before the agent's turn, and stays out of it.")
            return LEAVE

        event, state = self._event, position.state
        if self._settings(position).agents.get(state.name, event.client.name) != event.client.name:
            say(f'gtd: "{state.name}" is for another agent. To go on: {hints.gtd("loop")}')
            return ""
        is_new_here = earlier is not None and earlier.holder.session != self._id
        turn = lifecycle.open_turn(
            position, event.holder, lifecycle.Choices(None, leave, self._takes_over), earlier
        )
        if is_new_here and turn.agents_files:
            say(f"gtd: this session goes on with the earlier work in {few(list(turn.agents_files), 10)}.")
        if self._takes_over:
            turn.unfinished_files = {}
        lifecycle.start_work(self._repo, turn, phase)
        has_it = turn.given_to == self._id and event.kind == PROMPT
        return "" if has_it else self._prompt(position, turn)

    def _prompt(self, position: Position, turn: OpenTurn) -> str:
        text = content_of(position.context())
        if begun := few(list(turn.agents_files), 10):
            text = f"Work on it has begun, in {begun}. Finish that. If it is done, just stop.\n\n{text}"
        if self._event.kind != PROMPT or self._event.client.hears_at_a_message:
            turn.given_to = self._id
            turn.store(self._repo)
        return f'The gtd cycle is at "{position.state.name}", and it is your turn. {_ONLY_EDIT}\n\n{text}'

    # The agent stops

    def _at_a_stop(self, turn: OpenTurn | None) -> str:
        repo, event = self._repo, self._event
        is_ours = turn is not None and turn.holder.session == self._id
        if event.is_pause or (event.is_interruption and not is_ours):
            if turn and is_ours and turn.phase not in (Phase.RESTING, Phase.HALTED):
                turn.store(repo, Phase.PAUSED)
                say("gtd: the agent's turn waits until its subagent has ended.")
            return ""
        if not (turn and is_ours):
            return self._go_on(self._recover())
        if not self._has_begun(turn):
            say(
                f"gtd: no turn was taken, since the agent was not set to work. To go on, {turn.holder.again}."
            )
            return ""
        lifecycle.end_work(repo, turn)
        if event.is_interruption:
            turn.leave_unfinished()
            turn.store(repo)
            return ""
        lifecycle.require_untampered(repo, turn)
        lifecycle.require_apart(repo, turn)
        return self._hand_in(turn) if turn.given_to == self._id else self._go_on(turn)

    def _has_begun(self, turn: OpenTurn) -> bool:
        """Whether all that has changed since our last hook is the agent's doing."""
        if turn.phase == Phase.HALTED or turn.before is None:
            return False
        return turn.phase != Phase.RESTING or self._event.follows_a_stop or not self._has_changed(turn)

    def _hand_in(self, turn: OpenTurn) -> str:
        position, outcome = Position.at_head(self._repo), None
        has_worked = turn.agents_files and turn.agents_files != turn.unfinished_files
        if (
            turn.chosen(INCLUDE)
            or has_worked
            or (position.cycle.check_with_old_failures and not turn.agents_files)
        ):
            outcome = hand_in(position, turn, self._settings(position), self._event.words, {})
        if isinstance(outcome, SentBack):
            lifecycle.start_work(self._repo, turn)
            return self._prompt(position, turn) + outcome.addition
        if outcome is None:
            say(f'gtd: nothing changed, so it is still the agent\'s turn at "{position.state.name}".')
            if turn.agents_files or position.state.edge_fired_by([]):
                say(f"To take the turn as it is: {turn.step_command}")
            return ""
        report_turn(outcome)
        return self._go_on(None)

    def _go_on(self, turn: OpenTurn | None) -> str:
        """Run the checks that are due, and give this session the next prompt."""
        repo, position = self._repo, Position.at_head(self._repo)
        if turn:
            return self._give(position, turn, Phase.WORKING)
        if not position.cycle.under_way:
            return ""
        settings, (turns, seen) = self._settings(position), storage.load(repo.own_file(_RUN_FILE)) or (0, {})
        storage.discard(repo.own_file(_RUN_FILE))
        stalls = StallDetector(**seen)
        reached = ScriptDriver(repo, settings, stalls).to_next_prompt()
        if not isinstance(reached, Position):
            return ""
        if turns + 1 >= settings.max_turns:
            raise LimitReached(
                f"{settings.max_turns} turns in a row (loop.maxTurns)", again=self._event.holder.again
            )
        storage.save(repo.own_file(_RUN_FILE), (turns + 1, asdict(stalls)))
        return self._give(reached, None, Phase.WORKING)

    def _settings(self, position: Position) -> Settings:
        settings = resolve(position.config.loop, {}, self._repo.environment)
        # The client ends a hook at its own time limit, and would not say why.
        return replace(settings, max_minutes=min(settings.max_minutes or HOOK_SECONDS, HOOK_SECONDS / 61))


def _where_it_stands(position: Position) -> str:
    state = position.state
    if not position.cycle.under_way:
        starting = f"Only {position.awaited} starts one, with: {hints.gtd('start')} IDEA"
        return f"This repository has a gtd workflow, with no cycle under way. {starting}"
    whose = "It runs when you stop." if state.kind == "script" else "Do not take that turn."
    return f'The gtd cycle is at "{state.name}", which awaits {position.awaited}. {whose}'
