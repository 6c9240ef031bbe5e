import os

import click

from gtd_hooks.cli.common import paragraphs
from gtd_hooks.cycle.position import rules_at
from gtd_hooks.cycle.refusals import require_person
from gtd_hooks.git.repo import Repo
from gtd_hooks.receipts.approving import approve_branch
from gtd_hooks.receipts.approving_late import approve_late
from gtd_hooks.receipts.rules import asks_for_receipts
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import say, show
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.taking import said_of
from gtd_hooks.turns.verbs import approve


@click.command("approve")
@click.argument("refs", nargs=-1, metavar="[REF]")
@click.option("-m", "--message", "notes", multiple=True, metavar="NOTE", help="A note, or your reason.")
@click.option(
    "-a", "--all", "with_edits", is_flag=True, help="First commit and check your edits to tracked files."
)
@click.option("-y", "--yes", is_flag=True, help="Sign without asking.")
@click.option("--push", is_flag=True, help="After signing, update the branch on its remote.")
@click.option("--late", is_flag=True, help="Approve the named commits, which have landed without a receipt.")
@click.option("--trunk", metavar="REF", help="Sign for this protected branch, and not the default one.")
def command(
    refs: tuple[str, ...],
    notes: tuple[str, ...],
    with_edits: bool,
    yes: bool,
    push: bool,
    late: bool,
    trunk: str | None,
) -> None:
    """Say yes to a review or a plan, or sign a branch.

    In a cycle, it takes your turn. With a reason, it also accepts a red check.

    With REF, or with no cycle under way, it shows the commits of the branch, and adds your signed
    receipt to each. That needs no checkout, and runs none of the branch's code.
    """
    note = paragraphs(notes)
    if late and (push or not (refs and note.strip())):
        raise click.UsageError('the form is: gtd approve --late COMMIT... -m "Why"')
    if not (refs or push or trunk or _is_between_cycles_with_receipts()):
        with repo_to_write("gtd approve") as repo:
            show(said_of(repo, approve(repo, note, with_edits=with_edits)))
        return
    if not late and (refs[1:] or notes):
        raise click.UsageError("name one branch, with no -m: its messages stay as they are.")
    if with_edits:
        raise click.UsageError("-a is for the review of a cycle, and goes with no branch.")
    _sign(refs, note, trunk, late=late, yes=yes, push=push)


def _sign(refs: tuple[str, ...], note: str, trunk: str | None, *, late: bool, yes: bool, push: bool) -> None:
    # We must sign the very commits that every clone sees.
    with Repo(environment={**os.environ, "GIT_NO_REPLACE_OBJECTS": "1"}) as repo:
        require_person(repo, "gtd approve")
        if not late:
            say(approve_branch(repo, next(iter(refs), None), trunk, is_confirmed=yes, pushes=push))
        elif rules_at(repo, repo.head()).mid_cycle:
            raise GtdError("a cycle is under way here. First switch to a new branch, made from the trunk.")
        else:
            say(approve_late(repo, refs, note, trunk, is_confirmed=yes))


def _is_between_cycles_with_receipts() -> bool:
    with Repo() as repo:
        return not rules_at(repo, repo.head()).mid_cycle and asks_for_receipts(repo)
