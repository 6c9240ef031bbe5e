import click

from gtd_hooks.steering.formatting import format_file
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, warn


@click.command("format")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
def command(files: tuple[str, ...]) -> int:
    """Rewrap Markdown files to 80 columns, in place."""
    status = 0
    for path in files:
        try:
            format_file(path)
        except GtdError as error:
            warn(f"gtd: {inline(str(error))}")
            status = 1
    return status
