import click

from gtd_hooks.cli.common import json_option, print_json
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.cycles import History
from gtd_hooks.reports.timeline import timeline, timeline_data
from gtd_hooks.support.terminal import say


@click.command("log")
@click.argument("revision", required=False)
@json_option
def command(revision: str | None, as_json: bool) -> None:
    """Show the current or latest cycle as a timeline.

    With REVISION, it shows the cycle at or before that commit. For a squash, it shows the turns that the
    squash replaced.
    """
    with Repo() as repo:
        trail = History(repo).trail_at(revision)
    if as_json:
        print_json(timeline_data(trail))
    else:
        say("\n".join(timeline(trail)))
