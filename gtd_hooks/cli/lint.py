import os

import click

from gtd_hooks.authoring.lint import lint
from gtd_hooks.cli.common import sources_on_disk
from gtd_hooks.support.terminal import count, say, warn_of


@click.command("lint")
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
def command(strict: bool) -> int:
    """Check the config on disk, and warn of likely mistakes."""
    sources = sources_on_disk()
    config, warnings = lint(sources, os.environ)
    warn_of(config.warnings)
    for warning in warnings:
        say(f"warning: {warning.show(sources.root)}")
    verdict = f", with {count(len(warnings), 'warning')}" if warnings else ""
    say(f"The config loads: {count(len(config.workflow.states), 'state')}{verdict}.")
    return 1 if strict and warnings else 0
