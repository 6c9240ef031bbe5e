from typing import BinaryIO

import click

from gtd_hooks.support.files import read_named
from gtd_hooks.support.terminal import show
from gtd_hooks.support.text import decode_text
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.taking import said_of
from gtd_hooks.turns.verbs import reply


@click.command("reply")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-F", "--file", type=click.File("rb"), help="Take the reply from this file, or - for stdin.")
@click.option("--test", "for_a_test", is_flag=True, help="In tdd, ask for a failing test first.")
def command(words: tuple[str, ...], file: BinaryIO | None, for_a_test: bool) -> None:
    """Answer a question, or ask for changes.

    A reply never approves. With no TEXT and no file, git's editor opens. Your edits to the plan or the review
    are sent with the reply.

    A line "path:line: text" or "path:first-last: text" is a comment on those lines. So is a comment that you
    have added to the code, if it starts with "REVIEW:". Those are taken out of the files, and need no TEXT.
    """
    if words and file:
        raise click.UsageError("Give TEXT or -F, not both.")
    data = read_named(file, "the reply") if file else " ".join(words).encode(errors="surrogateescape")
    # Tools print colours, and git takes no NUL in a message.
    text = click.unstyle(decode_text(data, "replace")).replace("\0", "\ufffd") if words or file else None
    with repo_to_write("gtd reply") as repo:
        show(said_of(repo, reply(repo, text, for_a_test=for_a_test)))
