"""The loop: scripts and agents take their turns, until it is a person's."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from gtd_hooks.actions.check import Output, run_check, script_to_run
from gtd_hooks.actions.lock import loop_lock
from gtd_hooks.actions.relocation import finish_interrupted
from gtd_hooks.actions.scripts import CheckFailed, CheckTimedOut
from gtd_hooks.actions.squash import SquashOptions, squash
from gtd_hooks.actions.turns import Taken
from gtd_hooks.actions.writing import take_in_steering_files
from gtd_hooks.git.heavy import kept
from gtd_hooks.git.repo import Repo
from gtd_hooks.loop import ownership
from gtd_hooks.loop.agent_turn import agent_turn
from gtd_hooks.loop.budget import Budget, LimitReached
from gtd_hooks.loop.progress import activity
from gtd_hooks.loop.settings import resolve
from gtd_hooks.loop.stalls import Circles
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.referee.announce import edge_taken, what_is_next
from gtd_hooks.referee.heavy.freshness import unchecked_code
from gtd_hooks.referee.position import Position
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import say, warn, warn_of

# Scripts cost no agent call, so a loop of scripts alone needs a bound of its own.
_MOST_SCRIPTS_IN_A_ROW = 200


def run_loop(repo: Repo, flags: Mapping[str, Any], choices: ownership.Choices, *, once: bool) -> None:
    if repo.environment.get(LOOP_TURN):
        raise GtdError("a loop inside a loop is refused: this is an agent's turn in gtd-loop already.")
    with loop_lock(repo):
        if report := finish_interrupted(repo, kept.SQUASH):
            say(report)
        ownership.recover(repo)
        take_in_steering_files(repo)
        position = Position.at_head(repo)
        warn_of(position.notices())
        settings = resolve(position.config.loop, flags, repo.environment)
        budget, circles = Budget(settings), Circles()
        scripts_in_a_row = 0
        while not _is_persons_turn(position):
            if position.state.is_finale:
                say(squash(repo, SquashOptions()).report)
            else:
                circles.visit(position)
                scripts_in_a_row = scripts_in_a_row + 1 if position.state.kind != "prompt" else 0
                if scripts_in_a_row > _MOST_SCRIPTS_IN_A_ROW:
                    raise LimitReached(f"{_MOST_SCRIPTS_IN_A_ROW} scripts in a row")
                taken = (
                    _script_turn(position, budget)
                    if scripts_in_a_row
                    else agent_turn(position, settings, budget, choices)
                )
                if taken is None:
                    say(f"--- Settled ({position.state.name}: check passed, nothing to do) ---")
                    return
                _report(taken)
            position = Position.at_head(repo)
            if once and not _is_persons_turn(position):
                say(what_is_next(position))
                return
        warn_of([unchecked_code(position, position.cycle, position.commit)])
        if budget.calls:
            say(f"Spent: {budget.summary()}")
        say(f"--- Your turn ({position.state.name}) ---\n{what_is_next(position).strip()}")


def _is_persons_turn(position: Position) -> bool:
    return position.state.kind == "message" and script_to_run(position) is None


def _script_turn(position: Position, budget: Budget) -> Taken | None:
    state = script_to_run(position)
    assert state
    timeout, limit = budget.next_timeout(state.timeout)
    with activity(position.repo, state, budget, timeout) as work:
        try:
            checked = run_check(position.repo, Output(sys.stdout, work.log, work.tick), time_left=timeout)
        except CheckTimedOut:
            raise LimitReached(f"{limit}, so the script timed out", work.ending()) from None
        except CheckFailed as error:
            raise GtdError(f"{error}\n{work.ending()}" if work.output(1) else str(error)) from None
    for line in checked.warnings:
        warn(line)
    return checked.taken


def _report(taken: Taken) -> None:
    if taken.verdict.move:
        say(f"{taken.head[:7]} {taken.verdict.move.actor}: {edge_taken(taken.verdict.move)}")
    if taken.squashed:
        say(taken.squashed.report)
