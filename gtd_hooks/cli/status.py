import click

from gtd_hooks.cli.common import json_option, present, print_json
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.install import wiring
from gtd_hooks.reports.status import Status
from gtd_hooks.support.terminal import say, warn_of


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """Show whose turn it is, and what `git commit` would do now."""
    with Repo() as repo:
        position = Position.at_head(repo)
        status = Status(position)
        if as_json:
            changes = [
                {
                    "status": p.change.status,
                    "path": p.change.path,
                    "pattern": status.pattern_for(p.change),
                    "staged": bool(p.staged),
                }
                for p in status.pending
            ]
            fields = {name.lower(): value for name, value in status.optional_fields().items()}
            print_json(present(state=position.state.name, actor=position.awaited, changes=changes, **fields))
        else:
            say("\n".join(status.lines()))
        warn_of([*position.notices(), *status.warnings(), wiring.warning(repo)])
