from __future__ import annotations

import click

from gtd_hooks.steering.formatting import format_file


@click.command("format")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
def command(files: tuple[str, ...]) -> None:
    """Rewrap Markdown files to 80 columns, in place."""
    for path in files:
        format_file(path)
