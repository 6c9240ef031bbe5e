"""An agent's turn in the loop: call it until it has answered, and until its work is accepted."""

import time

from gtd_hooks.agents import lifecycle
from gtd_hooks.agents.call import Agent, Call
from gtd_hooks.agents.clients.client import total
from gtd_hooks.agents.handing_in import SentBack, as_note, hand_in
from gtd_hooks.agents.lifecycle import Choices
from gtd_hooks.agents.limits import Budget, LimitReached, NoProgress, clock
from gtd_hooks.agents.progress import activity
from gtd_hooks.agents.settings import Settings
from gtd_hooks.agents.turn import Holder, OpenTurn, death_note
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.review.content import content_of
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, say, warn
from gtd_hooks.turns.taking import TakenTurn


def agent_turn(position: Position, settings: Settings, budget: Budget, choices: Choices) -> TakenTurn:
    repo = position.repo
    require_no_operation(repo, "the loop")
    budget.require_call()
    agent, prompt = Agent(position, settings), content_of(position.context())
    turn = lifecycle.open_turn(position, Holder(), choices, left_open(repo))
    calls: list[Call] = []
    addition = ""
    while True:
        calls.append(call := _call(position, agent, prompt + addition, turn, budget))
        if call.failed:
            _recover_from(call, position, agent, budget)
            continue
        budget.end_outage()
        if settings.max_cost and budget.calls == 1 and not call.client.cost:
            warn("gtd: warning: this agent reported no cost, so --max-cost cannot stop it.")
        outcome = hand_in(position, turn, settings, call.client.words, _trailers(agent, calls))
        if outcome is None:
            said = "".join(f"\n  | {line}" for line in as_note(repo, call.client.words).splitlines())
            last = call.ending.rpartition("\n")[2]
            raise NoProgress(
                position.state, f"the agent changed nothing.{said}\n{last if said else call.ending}"
            )
        if not isinstance(outcome, SentBack):
            return outcome
        addition = outcome.addition


def left_open(repo: Repo) -> OpenTurn | None:
    """The turn of an earlier run, or of a session."""
    # With no sign of when its work ended, as after a power cut, anything may be a person's.
    turn = lifecycle.recover(repo, lambda holder: (holder.has_ended and holder.last_worked_at(repo)) or 0)
    if turn:
        lifecycle.require_untampered(repo, turn)
    return turn


def _call(position: Position, agent: Agent, prompt: str, turn: OpenTurn, budget: Budget) -> Call:
    repo, state = position.repo, position.state
    budget.require_call()
    timeout, limit = budget.next_timeout(state.timeout)
    budget.calls += 1
    lifecycle.start_work(repo, turn)
    try:
        with activity(repo, state, budget, timeout) as work:
            call = agent.call(prompt, work, timeout, budget.dollars_left, death_note(repo))
    finally:
        # Ctrl-C also ends the git process that reads objects.
        repo.close()
        lifecycle.end_work(repo, turn)
        lifecycle.require_untampered(repo, turn)
        lifecycle.require_apart(repo, turn)
    if turn.head != position.commit:
        raise GtdError(
            "a commit that is not the agent's came in while it worked, so no turn was taken.\n"
            "That commit stays, and so do the agent's edits. To go on with both, run the loop again."
        )
    budget.cost = total([budget.cost, call.client.cost])
    if call.status is None:
        raise LimitReached(f"{limit}, so the agent timed out", call.ending)
    if call.client.is_over_budget:
        raise LimitReached(f"${budget.cost or 0:.2f} spent, so the agent stopped (--max-cost)")
    return call


def _recover_from(call: Call, position: Position, agent: Agent, budget: Budget) -> None:
    """Returns if the call is to be made again. That uses no try."""
    client = call.client
    will_pass = client.will_pass(call.status or 0, call.ending.rpartition("\n")[0])
    why = inline((client.error or f"exit status {call.status}")[:300])
    if will_pass and (pause := budget.next_pause()):
        say(f"The agent cannot work right now ({why}). Trying again in {clock(pause)}.")
        time.sleep(pause)
    elif client.request.session and not (will_pass or call.did_something):
        say("Its session could not be resumed, so it starts a new one.")
        agent.session.forget()
    else:
        waiting = " To wait such trouble out, give it --wait-minutes." if will_pass else ""
        raise GtdError(
            f'the agent failed at "{position.state.name}" ({why}), so no turn was taken.\n{call.ending}\n'
            f"Its edits stay. Run the loop again to go on.{waiting}"
        )
    budget.calls -= 1


def _trailers(agent: Agent, calls: list[Call]) -> dict[str, str]:
    cost, tokens = total(call.client.cost for call in calls), total(call.client.tokens for call in calls)
    values = {
        messages.MODEL: agent.model,
        messages.SECONDS: f"{sum(call.seconds for call in calls):.1f}",
        messages.COST: None if cost is None else f"{cost:.6f}".rstrip("0").rstrip("."),
        messages.TOKENS: None if tokens is None else f"{tokens:.0f}",
    }
    return {key: value for key, value in values.items() if value is not None}
