"""`gtd list`: every cycle under way, as git itself knows the branches and work trees."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gtd_hooks.cycle.position import Position, rules_at
from gtd_hooks.git.refs import branches, open_worktree, remote_tips, worktrees
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.machine.reading import last_named_state
from gtd_hooks.turns.locks import is_running


@dataclass(frozen=True)
class Listed:
    """`actor` is None where the config does not load. `waiting` is in seconds."""

    branch: str | None
    worktree: str | None
    state: str
    actor: str | None
    waiting: int
    running: bool
    is_remote: bool = False


def cycles(repo: Repo) -> Iterator[Listed]:
    checked_out = worktrees(repo)
    for tree in checked_out:
        if tree.is_there:
            with open_worktree(repo, tree.path) as other:
                yield from _listed(other, tree.head, tree.branch, tree.path, running=is_running(other))
        else:
            yield from _listed(repo, tree.head, tree.branch, tree.path)
    taken = {tree.branch for tree in checked_out}
    for name, tip in branches(repo).items():
        if name not in taken:
            yield from _listed(repo, tip, name, None)


def remote_cycles(repo: Repo) -> Iterator[Listed]:
    """But for those that a local branch is at, or has gone on from."""
    local = branches(repo)
    for name, tip, _ in remote_tips(repo):
        for listed in _listed(repo, tip, name, None) if tip not in local.values() else ():
            own = local.get(name.partition("/")[2])
            if not (own and is_ancestor(repo, tip, own)):
                yield replace(listed, is_remote=True)


def _listed(
    repo: Repo, tip: str | None, branch: str | None, path: str | None, *, running: bool = False
) -> Iterator[Listed]:
    named = last_named_state(repo.objects.history(tip))
    if tip is None or not (named or running):
        return
    rules = rules_at(repo, tip)
    if rules.mid_cycle or running:
        position = rules if isinstance(rules, Position) else None
        last = (
            position.cycle.turns[-1].commit if position and position.cycle.turns else repo.objects.commit(tip)
        )
        state, actor = (position.state.name, position.awaited) if position else (named or "", None)
        yield Listed(branch, path, state, actor, max(int(time.time()) - last.time, 0), running)
