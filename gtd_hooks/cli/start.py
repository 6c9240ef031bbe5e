from __future__ import annotations

import sys

import click

from gtd_hooks.actions.start import start, start_in_worktree
from gtd_hooks.actions.writing import repo_to_write
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import say
from gtd_hooks.support.text import decode_text


@click.command("start")
@click.argument("idea")
@click.option(
    "--worktree", metavar="NAME", help="Start on a new branch NAME, in a new work tree beside this one."
)
@click.option("--base", metavar="REF", help="Where that branch starts.  [default: HEAD]")
def command(idea: str, worktree: str | None, base: str | None) -> None:
    """Start a cycle from IDEA, or from stdin if that is -."""
    if idea == "-":
        idea = decode_text(sys.stdin.buffer.read(), "replace")
    if not idea.strip():
        raise click.UsageError("The idea is empty.")
    if base and not worktree:
        raise click.UsageError("--base goes with --worktree.")
    with Repo() if worktree else repo_to_write("gtd start") as repo:
        say(start_in_worktree(repo, idea, worktree, base) if worktree else start(repo, idea))
