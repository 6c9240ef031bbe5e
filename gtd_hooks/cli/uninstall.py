from __future__ import annotations

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install import native
from gtd_hooks.support.terminal import say


@click.command("uninstall")
def command() -> None:
    """Remove the native hooks, and put back what was there."""
    with Repo() as repo:
        say("\n".join(native.uninstall(repo)))
