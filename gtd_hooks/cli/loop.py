import math
import signal
import sys
from typing import Any

import click

from gtd_hooks.agents.clients.presets import DEFAULT, PRESETS
from gtd_hooks.agents.lifecycle import Choices
from gtd_hooks.agents.loop import Loop
from gtd_hooks.agents.settings import DEFAULT_MAX_TURNS
from gtd_hooks.agents.staying import stay
from gtd_hooks.agents.turn import INCLUDE, LEAVE
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import labelled, say


class _AboveZero(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number.", param, ctx) if math.isnan(number) else number


_ABOVE_ZERO = _AboveZero(min=0, min_open=True)


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [pair.partition("=") for value in values for pair in value.split(",")]
    if not all(hint and name for hint, _, name in pairs):
        raise click.BadParameter("write HINT=NAME, as in smart=opus")
    return {hint: name for hint, _, name in pairs}


@click.command("loop")
@click.option("--agent", metavar="NAME", help=f"The agent: {', '.join(PRESETS)}.  [default: {DEFAULT}]")
@click.option(
    "--command", metavar="COMMAND", help="A shell command to run as the agent. The prompt is on its stdin."
)
@click.option(
    "--models", multiple=True, callback=_pairs, metavar="HINT=NAME", help="Map a state's hint to a model."
)
@click.option(
    "--max-turns",
    "maxTurns",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Stop after N agent calls.  [default: {DEFAULT_MAX_TURNS}]",
)
@click.option("--max-minutes", "maxMinutes", type=_ABOVE_ZERO, metavar="N", help="Stop after N minutes.")
@click.option(
    "--turn-minutes", "turnMinutes", type=_ABOVE_ZERO, metavar="N", help="Give each call or check N minutes."
)
@click.option(
    "--max-cost", "maxCost", type=_ABOVE_ZERO, metavar="DOLLARS", help="Start no call once this is spent."
)
@click.option(
    "--wait-minutes",
    "waitMinutes",
    type=_ABOVE_ZERO,
    metavar="N",
    help="Wait up to N minutes for a rate limit or an outage to pass.",
)
@click.option("--author", metavar='"NAME <EMAIL>"', help="The git author of the agent's turns.")
@click.option(
    "--uncommitted",
    type=click.Choice([INCLUDE, LEAVE]),
    help="Include your uncommitted files in the agent's turn, or leave them out.",
)
@click.option("--once", is_flag=True, help="Take one turn, then stop.")
@click.option(
    "--stay", "stays", is_flag=True, help="Wait at your turns, and go on until the cycle is squashed."
)
def command(uncommitted: str | None, once: bool, stays: bool, **flags: Any) -> None:
    """Run agents and checks until it is a person's turn.

    It exits with 0 at a person's turn, 1 on a failure or when there is no progress, and 3 at a limit.
    """
    if once and stays:
        raise click.UsageError("Give --once or --stay, not both.")
    answers: dict[str, str] = {}

    def choose(paths: list[str]) -> str:
        listing = "\n".join(["these were uncommitted before the agent's turn:", *labelled("files", paths)])
        earlier = {answers.get(path) for path in paths}
        answer = uncommitted or (earlier.pop() if len(earlier) == 1 else None)
        if answer is None and not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise GtdError(
                f"{listing}\nCommit, stash or ignore them, or run the loop with one of:\n"
                f"  --uncommitted {LEAVE}    to keep them out of its turn\n"
                f"  --uncommitted {INCLUDE}  to make them part of its turn"
            )
        if not answers.keys() >= set(paths):
            say(f"gtd: {listing}")
            answer = answer or click.prompt(
                "Leave them out of it, or include them?", type=click.Choice([LEAVE, INCLUDE])
            )
            say("They stay out of it." if answer == LEAVE else "They become part of it.")
        assert answer
        answers.update(dict.fromkeys(paths, answer))
        return answer

    for number in (signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hangup stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    with Repo() as repo:
        loop = Loop(repo, flags, Choices(uncommitted, choose))
        if stays:
            stay(loop)
        else:
            loop.run(once=once)
