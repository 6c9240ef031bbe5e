"""What every command that writes does first."""

import contextlib
from collections.abc import Iterator

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sparse import widen_checkout
from gtd_hooks.referee.position import position_at
from gtd_hooks.referee.sparse_checkout import missing_places
from gtd_hooks.support.terminal import few, warn
from gtd_hooks.turns.lock import no_loop_beside


@contextlib.contextmanager
def repo_to_write(action: str, *, dry_run: bool = False) -> Iterator[Repo]:
    with Repo() as repo, contextlib.nullcontext() if dry_run else no_loop_beside(repo, action):
        if not dry_run:
            take_in_steering_files(repo)
        yield repo


def take_in_steering_files(repo: Repo) -> None:
    """Git neither checks out nor stages what a sparse checkout leaves out."""
    position = position_at(repo, repo.head()) if repo.is_enabled("core.sparsecheckout") else None
    if position and (places := missing_places(repo, position.workflow)):
        widen_checkout(repo, places)
        warn(f"gtd: added {few(places)} to the sparse checkout, since the workflow keeps its files there.")
