from __future__ import annotations

import click

from gtd_hooks.actions.overrides import resume
from gtd_hooks.actions.writing import repo_to_write
from gtd_hooks.support.terminal import say


@click.command("resume")
def command() -> None:
    """Go on with a cycle that a commit without hooks broke off."""
    with repo_to_write("gtd resume") as repo:
        say(resume(repo))
