import click

from gtd_hooks.cli.common import dry_run_option
from gtd_hooks.support.terminal import say
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.rewind import abandon


@click.command("abandon")
@dry_run_option
def command(dry_run: bool) -> None:
    """Give up the cycle, and leave its work uncommitted."""
    with repo_to_write("gtd abandon", dry_run=dry_run) as repo:
        say(abandon(repo, dry_run=dry_run))
