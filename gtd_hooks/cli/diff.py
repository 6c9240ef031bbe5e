import click

from gtd_hooks.cli.common import PassesAllOn
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.review.diff import show_change


@click.command("diff", cls=PassesAllOn, options_metavar="[--all] [--tool[=TOOL]]")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> int:
    """Show what has changed since your last review.

    --all shows the whole change, and --tool opens your difftool. You can also give paths, and the options of
    `git diff`.
    """
    with Repo() as repo:
        return show_change(Position.at_head(repo).with_latest_cycle().context(), arguments)
