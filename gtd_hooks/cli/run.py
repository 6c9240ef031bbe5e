import sys
from collections.abc import Sequence

import click

from gtd_hooks.cli.common import json_option
from gtd_hooks.cli.step import report_turn
from gtd_hooks.cycle.position import Position
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import warn
from gtd_hooks.turns.check import checks_to_run_again, run_check, run_without_a_step
from gtd_hooks.turns.locks import repo_to_write


@click.command("run")
@click.option("--no-step", is_flag=True, help="Write a built-in check's report, but do not commit.")
@json_option
def command(no_step: bool, as_json: bool) -> int:
    """Run the current state's check or script, and commit its verdict.

    At a review, it runs the check again, as you may want after installing something.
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
        before = Position.at_head(repo)
        checks: Sequence[State | None] = checks_to_run_again(before) or [None]
        for again in checks:
            checked = run_check(repo, output, again=again)
            for line in checked.warnings:
                warn(line)
            if Position.at_head(repo).state.name != before.state.name:
                break
        report_turn(repo, checked.taken, as_json=as_json)
    return 0
