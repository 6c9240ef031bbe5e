from __future__ import annotations

from pathlib import Path

import click

from gtd_hooks.support import hints, resources
from gtd_hooks.support.terminal import emit


@click.command("skill")
def command() -> None:
    """Print a SKILL.md that teaches an interactive agent to take its turns."""
    text = Path(resources.PACKAGE_DIR, "loop", "SKILL.md").read_text()
    emit(text.replace("`gtd ", f"`{hints.gtd()} ").replace("`gtd-squash`", f"`{hints.gtd_squash()}`"))
