import sys

import click

from gtd_hooks.cli.common import json_option
from gtd_hooks.cli.step import report_turn
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import warn
from gtd_hooks.turns.check import run_check, run_without_a_step
from gtd_hooks.turns.locks import repo_to_write


@click.command("run")
@click.option("--no-step", is_flag=True, help="Write a built-in check's report, but do not commit.")
@json_option
def command(no_step: bool, as_json: bool) -> int:
    """Run the current state's check or script, and commit its verdict.

    If the cycle waits for an approval and the code has changed, it runs the last check again.
    """
    if no_step and as_json:
        raise click.UsageError("--no-step has no JSON to print.")
    output = Output(sys.stderr if as_json else sys.stdout)
    with repo_to_write("gtd run") as repo:
        if no_step:
            try:
                return 0 if run_without_a_step(repo, output) else 1
            except GtdError as error:
                # As from a script: neither green nor red.
                error.exit_code = 127
                raise
        checked = run_check(repo, output)
        for line in checked.warnings:
            warn(line)
        report_turn(repo, checked.taken, as_json=as_json)
    return 0
