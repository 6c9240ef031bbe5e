import click

from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.cycles import History
from gtd_hooks.reports.handoff import handoff
from gtd_hooks.support.terminal import emit


@click.command("handoff")
@click.option(
    "--tokens",
    # The headings and the list of cuts must fit.
    type=click.IntRange(min=500),
    default=10_000,
    show_default=True,
    metavar="N",
    help="Keep to about this many tokens.",
)
def command(tokens: int) -> None:
    """Print what a fresh agent or a colleague needs to go on."""
    with Repo() as repo:
        emit(handoff(History(repo), Position.at_head(repo), tokens))
