import click

from gtd_hooks.cli.common import paragraphs
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import show
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.overrides import goto


def _states(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    try:
        with Repo() as repo:
            return [name for name in Position.at_head(repo).workflow.states if name.startswith(typed)]
    except GtdError:
        return []


@click.command("goto")
@click.argument("state", shell_complete=_states)
@click.option("-m", "--message", "notes", multiple=True, metavar="TEXT", help="A note that says why.")
def command(state: str, notes: tuple[str, ...]) -> None:
    """Move the cycle to any STATE.

    Only a person can do this. The commit holds your staged changes, and is marked as an override.
    """
    with repo_to_write("gtd goto") as repo:
        show(goto(repo, state, paragraphs(notes)))
