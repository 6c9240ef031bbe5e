from __future__ import annotations

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.setup import InitOptions, init
from gtd_hooks.support import resources
from gtd_hooks.support.terminal import say, warn_of


@click.command("init")
@click.option(
    "--workflow",
    type=click.Choice(resources.workflow_names(), case_sensitive=False),
    help="A bundled workflow.  [default: default]",
)
@click.option("--eject", is_flag=True, help="Copy the workflow and its prompts in, for editing.")
@click.option(
    "--pre-commit", is_flag=True, help="Install through pre-commit or prek. The default where that suits."
)
@click.option("--native", is_flag=True, help="Do not use pre-commit. Native hooks are faster.")
@click.option("--repo", "url", metavar="URL", help="Where pre-commit fetches gtd-hooks from.")
@click.option("--rev", metavar="REV", help="The revision that pre-commit fetches.")
@click.option("--approvals", is_flag=True, help="Have approvals signed, and enrol your key.")
def command(
    workflow: str | None,
    approvals: bool,
    eject: bool,
    pre_commit: bool,
    native: bool,
    url: str | None,
    rev: str | None,
) -> None:
    """Write .gtdrc.yaml, install the hooks, and try them.

    It commits nothing, overwrites nothing, and can be run again.
    """
    if native and (pre_commit or url or rev):
        raise click.UsageError("--native cannot go with --pre-commit, --repo or --rev.")
    with Repo() as repo:
        done = init(
            repo,
            InitOptions(workflow, eject, pre_commit if pre_commit or native else None, url, rev, approvals),
        )
    say("\n".join(done.lines))
    warn_of(done.warnings)
    say("\n  ".join(["\nNext:", *done.next_commands]))
