import click

from gtd_hooks.git.changes import pending_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.install import push_guard
from gtd_hooks.install.installing import install_hooks, prove
from gtd_hooks.support.terminal import say, shell_quote, warn_of


@click.command("install")
@click.option(
    "--pre-push", is_flag=True, help="Only the pre-push hook, for a clone under pre-commit or prek."
)
@click.option("--unasked", is_flag=True, hidden=True)
def command(pre_push: bool, unasked: bool) -> None:
    """Install the hooks in this clone.

    If the project has husky, lefthook or simple-git-hooks, the hooks go into that tool's config. Hooks that
    you already have keep running.
    """
    with Repo() as repo:
        if pre_push or unasked:
            done = push_guard.install_unasked(repo) if unasked else push_guard.install(repo)
        else:
            done = install_hooks(repo, pre_commit=False)
        if done.headline:
            say("\n".join(prove(repo, done) if done.files else [done.headline, *done.lines]))
        uncommitted = pending_paths(repo) if done.files else []
    warn_of(done.warnings)
    if files := [shell_quote(path) for path in done.files if path in uncommitted]:
        say(f"For your colleagues, commit: {' '.join(files)}")
