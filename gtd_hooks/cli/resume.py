from __future__ import annotations

import click

from gtd_hooks.actions.overrides import resume
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import say


@click.command("resume")
def command() -> None:
    """Go on with a cycle that a commit without hooks broke off."""
    with Repo() as repo:
        say(resume(repo))
