from __future__ import annotations

import sys

import click

from gtd_hooks.actions.check import run_check
from gtd_hooks.actions.writing import repo_to_write
from gtd_hooks.cli.common import json_option
from gtd_hooks.cli.step import report_turn
from gtd_hooks.support.terminal import warn


@click.command("run")
@json_option
def command(as_json: bool) -> None:
    """Run the current state's script, and commit its verdict."""
    with repo_to_write("gtd run") as repo:
        checked = run_check(repo, output=sys.stderr.fileno() if as_json else None)
        for line in checked.warnings:
            warn(line)
        report_turn(repo, checked.taken, as_json=as_json)
