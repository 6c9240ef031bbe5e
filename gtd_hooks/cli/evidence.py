import os
from functools import partial

import click

from gtd_hooks.checks.branch import BranchEvidence, Request, evidence_for_branch
from gtd_hooks.cli.common import json_option, print_json
from gtd_hooks.evidence.gate import shortfall
from gtd_hooks.evidence.json_form import as_json
from gtd_hooks.evidence.phrasing import findings_in, rows_of
from gtd_hooks.evidence.rows import as_markdown, as_text
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.finding_kinds import KINDS, STRICT_KINDS
from gtd_hooks.masking.mask import Mask
from gtd_hooks.support.terminal import few, inline, say, warn


def _kinds(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    words = (word.strip() for value in values for word in value.split(","))
    return [click.Choice(KINDS).convert(word, option, context) for word in words]


@click.command("evidence")
@click.argument("base", required=False)
@click.option("--committed", is_flag=True, help="Test HEAD, without your uncommitted edits.")
@click.option("--command", "test_command", metavar="CMD", help="The command that runs the tests.")
@click.option("--strict", is_flag=True, help=f"The same as --fail-on {','.join(STRICT_KINDS)}.")
@click.option(
    "--fail-on",
    metavar="KIND,...",
    multiple=True,
    callback=_kinds,
    help=f"Also exit with 1 on incomplete evidence, or on a finding of these kinds: {', '.join(KINDS)}.",
)
@click.option("--mutants", is_flag=True, help="Also run the tests with single changed statements broken.")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
@click.option("--lines", is_flag=True, help="Print only the findings, as FILE:LINE: TEXT.")
@json_option
def command(
    base: str | None,
    committed: bool,
    test_command: str | None,
    strict: bool,
    fail_on: list[str],
    mutants: bool,
    **forms: bool,
) -> int:
    """Show what the tests prove about your change. It exits with 1 if they fail.

    It names the tests that fail without the change, the old tests that the change has lost, broken or dodged,
    and the changed lines that no test runs. It tests your work tree, in a private copy.

    BASE is the commit to compare with. The default is the cycle's base, or else the commit where this branch
    left the trunk.
    """
    if sum(forms.values()) > 1:
        raise click.UsageError("Choose one of --markdown, --lines and --json.")
    kinds = [*fail_on, *(STRICT_KINDS if strict else ())]
    with Repo() as repo:
        mask, request = Mask.of(repo), Request(base, test_command, committed, kinds, mutants)
        found = evidence_for_branch(repo, request, partial(_show_output, mask))
        if forms["as_json"]:
            print_json({"base": found.base, "check": _verdict(found), **mask.json(as_json(found.evidence))})
        elif forms["lines"]:
            _print_lines(found, repo.root, mask)
        else:
            say(mask.text(_as_rows(found, kinds, is_markdown=forms["markdown"])))
        why = "the check is red" if found.red else kinds and shortfall(found.evidence, kinds)
        for line in [*found.hints, *([f"exiting with 1, since {str(why).rstrip('.')}."] if why else [])]:
            warn(mask.text(f"gtd: {line}"))
    return 1 if why else 0


def _show_output(mask: Mask, output: list[str]) -> None:
    """In CI, this goes into the job's log."""
    if output:
        warn(mask.text("\n".join([*output, ""])))


def _verdict(found: BranchEvidence) -> str:
    return "red" if found.red else "green"


def _as_rows(found: BranchEvidence, kinds: list[str], *, is_markdown: bool) -> str:
    rows, runners = rows_of(found.evidence, kinds), list(dict.fromkeys(found.evidence.results.runners))
    tested = f"Tested {found.tested}" + (f" with {few(runners)}" if runners else "")
    compared = f"{tested}, and compared it with {found.base[:7]}:"
    if is_markdown:
        listed = as_markdown([("Why", found.red), *rows] if found.red else rows)
        return f"### The check is {_verdict(found)}\n\n{compared}\n\n{listed}"
    verdict = f"The check is {_verdict(found)}. {found.red or ''}".strip()
    return f"{verdict}\n{compared}\n\n{as_text(rows)}"


def _print_lines(found: BranchEvidence, root: str, mask: Mask) -> None:
    """Paths start from where the user stands, as a compiler's do."""
    for finding in findings_in(found.evidence):
        path = os.path.relpath(os.path.join(root, finding.place.file))
        message = mask.text(finding.message.removeprefix(f"{finding.place}: "))
        say(inline(f"{path}:{finding.place.line}: {message}"))
    for gap in found.evidence.gaps:
        warn(mask.text(f"gtd: warning: {gap.text}"))
