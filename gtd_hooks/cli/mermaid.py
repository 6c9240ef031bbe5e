import click

from gtd_hooks.authoring.mermaid import diagram
from gtd_hooks.cli.common import sources_on_disk
from gtd_hooks.config.load import load_uncached
from gtd_hooks.support.terminal import emit


@click.command("mermaid")
def command() -> None:
    """Print the workflow as a Mermaid state diagram."""
    emit(diagram(load_uncached(sources_on_disk()).workflow))
