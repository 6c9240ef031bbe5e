import os

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.history.cycles import History
from gtd_hooks.reports.html_page import render_report
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import replace_file
from gtd_hooks.support.terminal import emit, inline, say


@click.command("report")
@click.argument("revision", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write to this file, or - for stdout.  [default: .git/gtd/report.html]",
)
def command(revision: str | None, output: str | None) -> None:
    """Write the current or latest cycle as one offline HTML file.

    With REVISION, it writes the cycle at or before that commit.
    """
    with Repo() as repo:
        history = History(repo)
        page = render_report(history, history.trail_at(revision))
        if output == "-":
            emit(page)
            return
        # In the work tree, the next `gtd step` would commit it.
        path = output or repo.own_file("report.html")
        try:
            if not output:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            _write(path, page.encode())
        except OSError as error:
            raise GtdError(
                f"cannot write {path}: {error.strerror}.\nName another file with --output."
            ) from None
    say(f"Wrote {inline(path)}")


def _write(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe, such as /dev/stdout, must not be replaced.
        with open(path, "wb") as file:
            file.write(data)
    else:
        replace_file(path, data)
