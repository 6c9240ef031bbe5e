import sys

import click

from gtd_hooks.checks.branch import evidence_for_branch
from gtd_hooks.cli.common import json_option, print_json
from gtd_hooks.evidence.rows import as_markdown, as_text
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.finding_kinds import KINDS, STRICT_KINDS
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import say, warn


def _kinds(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    words = (word.strip() for value in values for word in value.split(","))
    return [click.Choice(KINDS).convert(word, option, context) for word in words]


@click.command("evidence")
@click.argument("base", required=False)
@click.option("--strict", is_flag=True, help=f"The same as --fail-on {','.join(STRICT_KINDS)}.")
@click.option(
    "--fail-on",
    metavar="KIND,...",
    multiple=True,
    callback=_kinds,
    help=f"Exit with 1 on a red check, incomplete evidence, or a finding of these kinds: {', '.join(KINDS)}.",
)
@click.option("--mutants", is_flag=True, help="Also run the tests with single changed statements broken.")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
@json_option
def command(
    base: str | None, strict: bool, fail_on: list[str], mutants: bool, markdown: bool, as_json: bool
) -> int:
    """Show what the tests prove about this branch's change.

    It names the tests that fail without the change, the old tests that the change has lost or broken, and
    the changed lines that no test runs.

    BASE is the commit to compare with. The default is the cycle's base, or else the commit where this branch
    left the trunk.
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json.")
    kinds = [*fail_on, *(STRICT_KINDS if strict else ())]
    with Repo() as repo:
        found = evidence_for_branch(repo, base, Output(sys.stderr), kinds, mutants)
    verdict, rows = "red" if found.red else "green", found.evidence.rows(kinds)
    if as_json:
        print_json({"base": found.base, "check": verdict, **found.evidence.as_json()})
    elif markdown:
        say(f"### The check is {verdict}\n\nCompared with {found.base[:7]}:\n")
        say(as_markdown([("Why", found.red), *rows] if found.red else rows))
    else:
        say(f"The check is {verdict}. {found.red or ''}".strip())
        say(f"Compared with {found.base[:7]}:\n\n{as_text(rows)}")
    if kinds and (why := found.why_it_fails(kinds)):
        warn(f"gtd: exiting with 1, since {why}.")
        return 1
    return 0
