import click

from gtd_hooks.cli.common import dry_run_option
from gtd_hooks.support.terminal import say
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.rewind import undo


@click.command("undo")
@dry_run_option
def command(dry_run: bool) -> None:
    """Take back the last turn, squash or abandon."""
    with repo_to_write("gtd undo", dry_run=dry_run) as repo:
        say(undo(repo, dry_run=dry_run))
