"""Showing commits to a person who is to sign them, and asking."""

import sys
from collections.abc import Sequence

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.git.showing import readable_patch, show_patch
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import without_receipts
from gtd_hooks.receipts.signer import Signer
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, inline, labelled, say


def confirm(
    repo: Repo,
    signer: Signer,
    commits: Sequence[Commit],
    question: str,
    warnings: list[str],
    *,
    is_confirmed: bool,
) -> None:
    """Raises GtdError unless the answer is yes."""
    # No attribute, diff driver or replace ref has a say in what is shown.
    with sealed_view(repo) as view:
        shown = [_shown(view, view.objects.commit(commit.oid)) for commit in commits]
    text, unshown = "".join(text for text, _ in shown), [path for _, paths in shown for path in paths]
    show_patch(repo, text, may_page=not is_confirmed)
    if unshown:
        warnings = [
            "Warning: you also approve these binary files:",
            *labelled("not shown", unshown, 100),
            *warnings,
        ]
    for line in warnings:
        say(line)
    if not is_confirmed:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise GtdError(
                "there is no terminal to ask on, so nothing was signed. To approve that, add: --yes"
            )
        if not click.confirm(harmless(question)):
            raise GtdError("nothing was signed.")
    if signer.is_hardware:
        say("Touch your key each time that it blinks.")


def _shown(view: Repo, commit: Commit) -> tuple[str, list[str]]:
    """Its text, and the paths whose content that leaves out."""
    message = "".join(f"    {line}\n" for line in without_receipts(commit.message).strip().split("\n"))
    patch = readable_patch(
        view, commit.parent or view.empty_tree, commit.oid, ["--stat=78", "--summary", "-p"]
    )
    heading = f"commit {commit.oid}\nAuthor: {inline(commit.author)}\n\n{message}\n"
    return heading + (patch.text or " It changes no file.\n") + "\n", patch.unshown
