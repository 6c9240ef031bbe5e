import click

from gtd_hooks.cli.common import json_option, print_json
from gtd_hooks.config.load import load_config
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.cycles import History
from gtd_hooks.reports.stats import Stats, ended_cycles
from gtd_hooks.support.terminal import say


@click.command("stats")
@json_option
def command(as_json: bool) -> None:
    """Show where the time and the money went in past cycles."""
    with Repo() as repo:
        stats = Stats(load_config(repo, repo.head()).workflow, ended_cycles(History(repo)))
    if as_json:
        print_json(stats.data())
    else:
        say("\n".join(stats.lines()))
