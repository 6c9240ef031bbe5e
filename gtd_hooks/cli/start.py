import sys

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.files import read_named
from gtd_hooks.support.terminal import show
from gtd_hooks.support.text import decode_text
from gtd_hooks.turns.locks import repo_to_write
from gtd_hooks.turns.start import Beginning, start, start_in_worktree


@click.command("start")
@click.argument("idea")
@click.option(
    "--worktree", metavar="NAME", help="Start on a new branch NAME, in a new work tree beside this one."
)
@click.option(
    "--adopt", is_flag=True, help="Take this branch's own commits as the work, and begin at the check."
)
@click.option("--base", metavar="REF", help="Where the new or the adopted branch starts.")
@click.option("--check/--no-check", default=None, help="Run the check first.  [default: at a terminal]")
@click.option("--workflow", metavar="NAME", help="Use one of the config's `workflows` for this cycle.")
def command(
    idea: str, worktree: str | None, adopt: bool, base: str | None, check: bool | None, workflow: str | None
) -> None:
    """Start a cycle.

    IDEA says what you want done. Give - to read it from stdin.
    """
    if idea == "-":
        idea = decode_text(read_named(sys.stdin.buffer, "the idea"), "replace")
    if not idea.strip():
        raise click.UsageError("The idea is empty.")
    if base and not (worktree or adopt):
        raise click.UsageError("--base goes with --worktree or --adopt.")
    if worktree and adopt:
        raise click.UsageError(
            "--adopt takes the branch that is checked out here, so it cannot go with --worktree."
        )
    beginning = Beginning(idea, sys.stdout.isatty() if check is None else check, adopt, base, workflow)
    with Repo() if worktree else repo_to_write("gtd start") as repo:
        show(start_in_worktree(repo, beginning, worktree) if worktree else start(repo, beginning))
