from __future__ import annotations

import click

from gtd_hooks.actions.rewind import undo
from gtd_hooks.cli.common import dry_run_option
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import say


@click.command("undo")
@dry_run_option
def command(dry_run: bool) -> None:
    """Take back the last turn, squash or abandon."""
    with Repo() as repo:
        say(undo(repo, dry_run=dry_run))
