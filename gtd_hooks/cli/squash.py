from typing import BinaryIO

import click

from gtd_hooks.cli.common import dry_run_option, paragraphs
from gtd_hooks.git.objects import decode_message
from gtd_hooks.squash.plan import SquashOptions
from gtd_hooks.squash.squashing import squash
from gtd_hooks.support.files import read_named
from gtd_hooks.support.terminal import say
from gtd_hooks.turns.locks import repo_to_write


@click.command("squash")
@click.option("-m", "--message", "texts", multiple=True, metavar="TEXT", help="Use this message.")
@click.option("-F", "--file", type=click.File("rb"), help="Take the message from this file, or - for stdin.")
@click.option("-e", "--edit/--no-edit", default=None, help="Open the message in git's editor, or do not.")
@click.option(
    "--force",
    is_flag=True,
    help="Squash a cycle that would be refused. Only a person can do this.",
)
@click.option(
    "--split/--no-split", default=None, help="Keep adopted commits, asides and tasks as separate commits."
)
@click.option("-s", "--signoff", is_flag=True, help="Add your Signed-off-by.")
@dry_run_option
def command(
    texts: tuple[str, ...],
    file: BinaryIO | None,
    edit: bool | None,
    force: bool,
    split: bool | None,
    signoff: bool,
    dry_run: bool,
) -> None:
    """Turn the finished cycle into one commit.

    The message ends with what people decided in the cycle, unless you give your own.

    Your uncommitted work stays as it is. `gtd undo` takes the squash back.
    """
    if texts and file:
        raise click.UsageError("Give -m or -F, not both.")
    with repo_to_write("the squash", dry_run=dry_run) as repo:
        message = paragraphs(texts) if texts else None
        if file:
            message = decode_message(read_named(file, "the message"), repo.message_encoding)
        say(squash(repo, SquashOptions(message, edit, force, dry_run, split, signoff)).report)
