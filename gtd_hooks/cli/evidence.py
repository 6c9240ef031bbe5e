import sys

import click

from gtd_hooks.checks.branch import evidence_for_branch
from gtd_hooks.cli.common import json_option, print_json
from gtd_hooks.evidence.rows import as_text
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import say


@click.command("evidence")
@click.argument("base", required=False)
@click.option("--strict", is_flag=True, help="Exit with 1 on a finding, a red check or no results.")
@json_option
def command(base: str | None, strict: bool, as_json: bool) -> int:
    """Show what the tests prove about this branch's change.

    It names the tests that fail without the change, and the old tests that the change has lost or broken.

    BASE is the commit to compare with. The default is the cycle's base, or else the commit where this branch
    left the trunk.
    """
    with Repo() as repo:
        found = evidence_for_branch(repo, base, Output(sys.stderr))
    if as_json:
        print_json({"base": found.base, "check": "red" if found.red else "green", **found.evidence.as_json()})
    else:
        say(f"The check is red. {found.red}" if found.red else "The check is green.")
        say(f"Compared with {found.base[:7]}:\n\n{as_text(found.evidence.rows())}")
    return 1 if strict and not found.is_flawless else 0
