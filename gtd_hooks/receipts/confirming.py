"""Showing commits to a person who is to sign them, and asking."""

import sys
from collections.abc import Sequence

import click

from gtd_hooks.git.diffs import binary_paths, full_patch
from gtd_hooks.git.editor import page
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import without_receipts
from gtd_hooks.receipts.signer import Signer
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, has_colour, inline, labelled, say

_COLOURS = {"commit ": "yellow", "@@": "cyan", "+": "green", "-": "red"}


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
    if sys.stdout.isatty() and not is_confirmed:
        page(repo, "\n".join(map(_coloured, text.split("\n"))) if has_colour() else text)
    else:
        say(text.removesuffix("\n"))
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
    # One zero byte makes git call a script binary, and the script still runs.
    binary = binary_paths(view, commit.parent, commit.oid)
    texts = [
        path for path in binary if any(_is_text(view, side, path) for side in (commit.parent, commit.oid))
    ]
    patch = full_patch(view, commit.parent, commit.oid, texts) or " It changes no file."
    # A change of line endings must show too.
    text = f"commit {commit.oid}\nAuthor: {inline(commit.author)}\n\n{message}\n{patch}\n\n".replace(
        "\r", "^M"
    )
    return harmless(text), [path for path in binary if path not in texts]


def _is_text(view: Repo, commit: str | None, path: str) -> bool:
    info = view.objects.blob_info(commit, path) if commit else None
    return bool(
        info and info.size < 1 << 20 and "\ufffd" not in view.objects.read(info.oid).decode(errors="replace")
    )


def _coloured(line: str) -> str:
    colour = next((colour for start, colour in _COLOURS.items() if line.startswith(start)), None)
    return click.style(line, fg=colour) if colour else line
