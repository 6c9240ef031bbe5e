import click

from gtd_hooks.install.connect import skill_text
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import emit


@click.command("skill")
def command() -> None:
    """Print a SKILL.md that teaches an agent to take its turns."""
    text = skill_text()
    emit(text.replace("`gtd ", f"`{hints.gtd()} ").replace("`gtd-squash`", f"`{hints.gtd_squash()}`"))
