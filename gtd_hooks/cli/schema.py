import json

import click

from gtd_hooks.config.keys import config_schema
from gtd_hooks.support.terminal import emit


@click.command("schema")
def command() -> None:
    """Print the config's JSON Schema."""
    emit(json.dumps(config_schema(), indent=2))
