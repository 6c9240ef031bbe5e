"""An agent's turn: call it, judge what it did, and hand a refusal back to it."""

from __future__ import annotations

from gtd_hooks.actions.turns import Step, Taken, take_turn
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.loop import ownership, safekeeping
from gtd_hooks.loop.agent import Agent, Call
from gtd_hooks.loop.budget import Budget, LimitReached
from gtd_hooks.loop.progress import activity
from gtd_hooks.loop.settings import Settings
from gtd_hooks.loop.stalls import NoProgress
from gtd_hooks.loop.usage import total
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import LOOP_TURN, Identity
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import Refused
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import say, warn
from gtd_hooks.templates.heavy.clip import clip

_RETRIES = 2
_REFUSAL = """

## Your last try was refused

Its changes are still in the work tree. Mend what this says, and undo any change that is not allowed.

{refusal}
"""


def agent_turn(position: Position, settings: Settings, budget: Budget, choices: ownership.Choices) -> Taken:
    repo, state = position.repo, position.state
    require_no_operation(repo, "the loop")
    budget.require_call()
    context = position.context()
    agent = Agent(repo, settings, context.model())
    prompt = context.content()
    turn = ownership.begin(position, choices)
    identity = Identity(state.actor, "this is the agent's turn in gtd-loop", LOOP_TURN)
    calls: list[Call] = []
    addition = ""
    while True:
        calls.append(_call(position, agent, prompt + addition, turn, budget))
        if settings.max_cost and budget.calls == 1 and calls[0].usage.cost is None:
            warn("gtd: warning: this agent reported no cost, so --max-cost cannot stop it.")
        note = "\n\n".join(filter(None, turn.notes))
        try:
            taken = take_turn(
                repo, Step(identity, note, _trailers(agent, calls), turn.paths, settings.author)
            )
        except Refused as refusal:
            if len(calls) > _RETRIES:
                raise GtdError(
                    f"the agent's turn was refused {len(calls)} times, last for this: {refusal}\n"
                    "Its edits are still in the work tree. "
                    f"Mend them and run `{hints.gtd('step')} {state.actor}`, "
                    "or run the loop again."
                ) from None
            say(f"Refused, and going back to the agent: {refusal.headline}")
            # A person may have written any of this meanwhile, and the agent is about to be told to undo it.
            if (saved := safekeeping.save(repo, position.commit)).ref:
                at_fault = [change.path for change in refusal.refusal.changes] if refusal.refusal else []
                say(f"It may undo changes. If one was yours, get it back with: {saved.way_back(at_fault)}")
            addition = _REFUSAL.format(refusal=clip(str(refusal), 6000))
            continue
        ownership.close(repo)
        if taken is None:
            raise NoProgress(state, f"the agent changed nothing. Its output is in {repo.own_file('logs')}")
        return taken


def _call(position: Position, agent: Agent, prompt: str, turn: ownership.OpenTurn, budget: Budget) -> Call:
    repo, state = position.repo, position.state
    budget.require_call()
    timeout, limit = budget.next_timeout(state.timeout)
    budget.calls += 1
    saved = ownership.agent_starts(repo, turn)
    try:
        with safekeeping.watch_unseen(repo, saved), activity(repo, state, budget, timeout) as work:
            call = agent.call(state.actor, prompt, work, timeout, ownership.death_note(repo))
    finally:
        # Ctrl-C also ends the git process that reads objects.
        repo.close()
        ownership.agent_ended(repo, turn)
    budget.cost = total([budget.cost, call.usage.cost])
    if call.status is None:
        raise LimitReached(f"{limit}, so the agent timed out", work.ending())
    if call.status or call.usage.failed:
        how = f"exit status {call.status}" if call.status else "it reported an error"
        raise GtdError(
            f'the agent failed at "{state.name}" ({how}), so no turn was taken.\n{work.ending()}\n'
            "Its edits stay. Run the loop again to go on."
        )
    return call


def _trailers(agent: Agent, calls: list[Call]) -> dict[str, str]:
    cost, tokens = total(call.usage.cost for call in calls), total(call.usage.tokens for call in calls)
    values = {
        messages.MODEL: agent.model,
        messages.SECONDS: f"{sum(call.seconds for call in calls):.1f}",
        messages.COST: None if cost is None else f"{cost:.6f}".rstrip("0").rstrip("."),
        messages.TOKENS: None if tokens is None else f"{tokens:.0f}",
    }
    return {key: value for key, value in values.items() if value is not None}
