import click

from gtd_hooks.cli.common import PassesAllOn
from gtd_hooks.cycle.position import position_at
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import say
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.overrides import aside


@click.command("aside", cls=PassesAllOn)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> int:
    """Commit outside the workflow, and leave the state as it is.

    It passes ARGUMENTS on to `git commit`.
    """
    with repo_to_write("gtd aside") as repo:
        status, way_back = aside(repo, arguments)
        position = position_at(repo, repo.head())
    if way_back and position and position.mid_cycle and not position.config.split:
        say(f"The squash will include it. To keep it a commit of its own, use: {hints.gtd_squash()} --split")
    if way_back:
        say(f"To take it back: {way_back}")
    return status
