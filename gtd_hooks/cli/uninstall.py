import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.installing import uninstall_hooks
from gtd_hooks.support.terminal import say


@click.command("uninstall")
def command() -> None:
    """Remove our hooks from this clone, and put your old hooks back."""
    with Repo() as repo:
        say("\n".join(uninstall_hooks(repo)))
