"""The loop: scripts and agents take their turns, until it is a person's."""

import sys
from collections.abc import Mapping
from typing import Any

from gtd_hooks.agents.calling import agent_turn, left_open
from gtd_hooks.agents.lifecycle import Choices
from gtd_hooks.agents.limits import Budget, LimitReached, NoProgress, StallDetector
from gtd_hooks.agents.progress import activity
from gtd_hooks.agents.settings import Settings, resolve
from gtd_hooks.checks.scripts import CheckFailed, CheckTimedOut
from gtd_hooks.cycle.loose_ends import unchecked_code
from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.cycle.refusals import require_accepted_rules
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping import kept
from gtd_hooks.keeping.relocation import finish_interrupted
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.masking.mask import Mask
from gtd_hooks.review.announce import edge_taken, what_is_next
from gtd_hooks.squash.plan import SquashOptions
from gtd_hooks.squash.squashing import squash
from gtd_hooks.support.children import run_child, workspace
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import harmless, say, show, warn, warn_of
from gtd_hooks.turns.check import run_check, script_to_run
from gtd_hooks.turns.locks import loop_lock
from gtd_hooks.turns.sparse import take_in_steering_files
from gtd_hooks.turns.taking import TakenTurn

# Scripts cost no agent call, so a loop of scripts alone needs a bound of its own.
_MOST_SCRIPTS_IN_A_ROW = 200


# Why the loop has stopped, as `loop.notify` is told.
PERSON, SETTLED, ONCE, STALL, LIMIT, FAILURE = "person", "settled", "once", "stall", "limit", "failure"
_REASONS: dict[type[Exception], str] = {NoProgress: STALL, LimitReached: LIMIT}
# With --stay, the cycle is over.
ENDED = "ended"
_NOTIFY_SECONDS = 60


class ScriptDriver:
    """Takes every turn that needs no agent and no person. Whoever has the agent takes the others."""

    def __init__(
        self,
        repo: Repo,
        settings: Settings,
        stalls: StallDetector,
        *,
        once: bool = False,
        stays: bool = False,
        budget: Budget | None = None,
    ) -> None:
        self.budget = budget or Budget(settings)
        self._repo, self._stalls, self._once = repo, stalls, once
        self._stays, self._has_moved = stays, False

    def to_next_prompt(self) -> Position | str:
        """Where it is an agent's turn, or else the reason for stopping."""
        for _ in range(_MOST_SCRIPTS_IN_A_ROW + 1):
            position = Position.at_head(self._repo)
            require_accepted_rules(self._repo, position.cycle)
            if self._stays and self._has_moved and not position.mid_cycle:
                return ENDED
            if _is_persons_turn(position):
                warn_of([unchecked_code(position, position.cycle, position.commit)])
                if self.budget.calls:
                    say(f"Spent: {self.budget.summary()}")
                show(f"--- Your turn ({position.state.name}) ---\n{what_is_next(position).strip()}")
                return PERSON
            if self._once and self._has_moved:
                say(what_is_next(position))
                return ONCE
            if position.state.is_finale:
                time_left = self.budget.next_timeout(None)[0]
                say(squash(self._repo, SquashOptions(time_left=time_left)).report)
                self._has_moved = True
                continue
            self._stalls.visit(position)
            if position.state.kind == "prompt":
                return position
            taken = _script_turn(position, self.budget)
            if taken is None:
                say(f"--- Settled ({position.state.name}: check passed, nothing to do) ---")
                return SETTLED
            self.report(taken)
        raise LimitReached(f"{_MOST_SCRIPTS_IN_A_ROW} scripts in a row")

    def report(self, taken: TakenTurn) -> None:
        self._has_moved = True
        report_turn(taken)


def report_turn(taken: TakenTurn) -> None:
    if taken.verdict.move:
        # After a squash, the turn is not on the branch.
        commit = "" if taken.squashed else taken.head[:7]
        say(f"{commit:7} {taken.verdict.move.actor}: {edge_taken(taken.verdict.move)}")
    if taken.squashed:
        say(taken.squashed.report)


class Loop:
    """It can be run several times, on one budget."""

    def __init__(self, repo: Repo, flags: Mapping[str, Any], choices: Choices) -> None:
        if repo.environment.get(LOOP_TURN):
            raise GtdError("a loop inside a loop is refused: this is an agent's turn in gtd-loop already.")
        self.repo, self._flags, self._choices = repo, flags, choices
        self.budget: Budget | None = None

    def run(self, *, once: bool = False, stays: bool = False) -> str:
        """Returns why it has stopped."""
        repo, settings, stop = self.repo, None, None
        try:
            # The command that took the person's turn may not have ended yet.
            with loop_lock(repo, patiently=self.budget is not None):
                settings = resolve(self._tidied().config.loop, self._flags, repo.environment)
                drive = ScriptDriver(
                    repo, settings, StallDetector(), once=once, stays=stays, budget=self.budget
                )
                self.budget = drive.budget
                while isinstance(reached := drive.to_next_prompt(), Position):
                    drive.report(agent_turn(reached, settings, drive.budget, self._choices))
                stop = reached, ""
                return reached
        except Exception as error:
            stop = _REASONS.get(type(error), FAILURE), str(error)
            raise
        finally:
            # Whoever pressed Ctrl-C knows already.
            if stop and settings and settings.notify:
                _notify(repo, settings.notify, *stop)

    def _tidied(self) -> Position:
        """After whatever an earlier run has left half done."""
        repo = self.repo
        if report := finish_interrupted(repo, kept.SQUASH):
            say(report)
        left_open(repo)
        take_in_steering_files(repo)
        position = Position.at_head(repo)
        require_accepted_rules(repo, position.cycle)
        warn_of(position.notices())
        return position


def _notify(repo: Repo, command: str, reason: str, message: str) -> None:
    rules = rules_at(repo, repo.head())
    state = rules.state_name or ""
    told = {
        "REASON": reason,
        "STATE": state,
        "MESSAGE": harmless(Mask.of(repo).text(message) or f"gtd-loop stopped at {state}")[:4000],
    }
    with workspace(repo.environment) as (_, environment):
        environment |= {f"GTD_LOOP_{name}": value for name, value in told.items()}
        status = run_child(
            ["bash", "-c", command], directory=repo.root, environment=environment, timeout=_NOTIFY_SECONDS
        )
    if status != 0:
        warn(f"gtd: warning: loop.notify {'timed out' if status is None else f'exited with {status}'}.")


def _is_persons_turn(position: Position) -> bool:
    return position.state.kind == "message" and script_to_run(position) is None


def _script_turn(position: Position, budget: Budget) -> TakenTurn | None:
    state = script_to_run(position)
    assert state
    timeout, limit = budget.next_timeout(state.timeout)
    with activity(position.repo, state, budget, timeout) as work:
        try:
            checked = run_check(
                position.repo, Output(sys.stdout, work.log, work.tick, work.tell), time_left=timeout
            )
        except CheckTimedOut:
            raise LimitReached(f"{limit}, so the script timed out", work.ending()) from None
        except CheckFailed as error:
            raise GtdError(f"{error}\n{work.ending()}" if work.output(1) else str(error)) from None
    for line in checked.warnings:
        warn(line)
    return checked.taken
