import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.setup import InitOptions, init
from gtd_hooks.support import resources
from gtd_hooks.support.terminal import say, warn_of


@click.command("init")
@click.option(
    "--workflow",
    type=click.Choice(resources.workflow_names(), case_sensitive=False),
    help="The bundled workflow to use.  [default: default]",
)
@click.option("--eject", is_flag=True, help="Copy the workflow to .gtd-workflow/, so you can edit it.")
@click.option("--pre-commit", is_flag=True, help="Install through pre-commit or prek.")
@click.option("--native", is_flag=True, help="Never use pre-commit or prek. Native hooks are faster.")
@click.option("--repo", "url", metavar="URL", help="Where pre-commit fetches gtd-hooks from.")
@click.option("--rev", metavar="REV", help="The revision that pre-commit fetches.")
@click.option("--approvals", is_flag=True, help="Require signed approvals, and list your key as a signer.")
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

    It commits nothing and overwrites nothing, so you can run it again.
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
