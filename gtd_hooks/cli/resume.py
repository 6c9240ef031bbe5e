import click

from gtd_hooks.support.terminal import show
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.overrides import resume


@click.command("resume")
def command() -> None:
    """Go on with a cycle that has stopped.

    Use it when a commit without hooks has ended the cycle. It also accepts changes to the rules that an agent
    brought in by a merge, a cherry-pick, a revert or a rebase.
    """
    with repo_to_write("gtd resume") as repo:
        show(resume(repo))
