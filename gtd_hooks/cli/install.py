from __future__ import annotations

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install import native
from gtd_hooks.support.terminal import say


@click.command("install")
def command() -> None:
    """Install native hooks. Hooks that you already have keep running."""
    with Repo() as repo:
        say("\n".join(native.install(repo)))
