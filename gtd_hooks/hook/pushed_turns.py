"""Judging a push that holds turns: which branch is the remote's default, and is a cycle on it unfinished?"""

from gtd_hooks.git.default_branch import ask_for_default
from gtd_hooks.git.pushes import Update
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.trunk import trunks, usual_names
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import BROKEN_OFF, UNDER_WAY, Trail
from gtd_hooks.machine.messages import MENDING, UNMARKING
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, shell_quote, warn


def require_none_unfinished(repo: Repo, remote: str, url: str, updates: list[Update]) -> None:
    defaults = _default_branches(repo, remote, url, updates)
    for update in updates:
        if update.branch in defaults:
            _require_finished(repo, remote, update)


def _default_branches(repo: Repo, remote: str, url: str, updates: list[Update]) -> list[str]:
    if told := ask_for_default(repo, remote, url):
        return told
    known = [trunk.name.removeprefix(f"{remote}/") for trunk in trunks(repo) if trunk.remote == remote]
    guessed = known or usual_names(repo)
    unsure = [update for update in updates if not update.makes_the_branch and update.branch not in guessed]
    if unsure and not repo.resolve(f"refs/remotes/{remote}/HEAD"):
        warn(f"gtd: the remote did not name its default branch, so we guard only {' and '.join(guessed)}.")
        if repo.setting(f"remote.{remote}.url"):
            warn(f"To record it in this clone: git remote set-head {shell_quote(remote)} --auto")
    return guessed


def _require_finished(repo: Repo, remote: str, update: Update) -> None:
    branch, old, trail = update.branch, update.old, _unfinished_in(History(repo), update.revisions)
    if trail is None:
        return
    cycle, to = trail.as_cycle(), shell_quote(remote)
    lines = [f'it would put an unfinished cycle on {inline(branch)}. That cycle is at "{trail.last.state}".']
    if cycle.state.is_finale:
        lines.append(f"Squash it first: {hints.gtd_squash()}")
    base = old if old and cycle.base and is_ancestor(repo, cycle.base, old) else cycle.base
    apart = (commit for commit in cycle.typed_asides if commit.subject not in (MENDING, UNMARKING))
    if base and (asides := " ".join(commit.oid[:12] for commit in apart)):
        push = f"git push {to} HEAD:refs/heads/{shell_quote(branch)}"
        lines.append("To send only your asides:")
        lines.append(
            f"  git switch --detach {base[:12]} && git cherry-pick {asides} && {push} && git switch -"
        )
    raise GtdError(*lines, f"To share the cycle on a branch of its own: git push {to} HEAD:refs/heads/NAME")


def _unfinished_in(history: History, revisions: list[str]) -> Trail | None:
    for line in history.lines_through(history.commits_in(revisions)):
        own = {commit.oid for commit in line.own}
        for trail in history.replay(line).trails:
            # A side line that grew from a cycle's turns does not decide how that cycle ends.
            turns = trail.turns[:1] if line.merged else trail.turns
            if trail.outcome in (UNDER_WAY, BROKEN_OFF) and any(turn.commit.oid in own for turn in turns):
                return trail
    return None
