import click

from gtd_hooks.cli.common import json_option, paragraphs, print_json
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import say, show, warn, warn_of
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.taking import TakenTurn, said_of, step_as


@click.command("step")
@click.argument("actor")
@click.option("-m", "--message", "notes", multiple=True, metavar="TEXT", help="A note for the commit's body.")
@json_option
def command(actor: str, notes: tuple[str, ...], as_json: bool) -> None:
    """Stage everything, and commit it as ACTOR's turn."""
    with repo_to_write("gtd step") as repo:
        report_turn(repo, step_as(repo, actor, paragraphs(notes)), as_json=as_json)


def report_turn(repo: Repo, taken: TakenTurn | None, *, as_json: bool) -> None:
    if taken and taken.squashed:
        (warn if as_json else say)(taken.squashed.report)
    if as_json or taken is None:
        position = Position.at_head(repo)
        warn_of(position.notices())
        if as_json:
            print_json({"state": position.state.name, "subject": taken.subject if taken else None})
        else:
            say(f'Nothing changed, so there is no step. The state is still "{position.state.name}".')
    elif not taken.squashed:
        show(said_of(repo, taken))
