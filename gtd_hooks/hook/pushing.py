"""The pre-push hook: no unfinished cycle gets onto a remote's default branch."""

from gtd_hooks.git.process import decode
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.revisions import has_commit_matching, is_ancestor
from gtd_hooks.git.trunk import trunks, usual_names
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import BROKEN_OFF, UNDER_WAY, Trail
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, shell_quote, warn


def pre_push(remote: str, updates: bytes) -> int:
    """`remote` is a name or a URL. `updates` are git's lines, one for each ref."""
    try:
        with Repo() as repo:
            for line in decode(updates).splitlines():
                _, new, ref, old = line.rsplit(" ", 3)
                if new.strip("0") and ref in _default_branches(repo, remote):
                    _require_finished(repo, remote, ref.removeprefix("refs/heads/"), repo.resolve(old), new)
    except NotARepository:
        return 0  # A bare one only passes on what others have pushed.
    except GtdError as error:
        warn(f"gtd: push refused: {error}\nTo push all the same: git push --no-verify")
        return 1
    return 0


def _default_branches(repo: Repo, remote: str) -> list[str]:
    known = [
        t.name.removeprefix(f"{remote}/") for t in trunks(repo, repo.branch_name()) if t.remote == remote
    ]
    return [f"refs/heads/{name}" for name in known or usual_names(repo)]


def _require_finished(repo: Repo, remote: str, branch: str, old: str | None, new: str) -> None:
    revisions = [new, *([f"^{old}"] if old else [])]
    trail = (
        _unfinished_in(History(repo), revisions) if has_commit_matching(repo, revisions, "^gtd(") else None
    )
    if trail is None:
        return
    cycle, to = trail.as_cycle(), shell_quote(remote)
    lines = [f'it would put an unfinished cycle on {inline(branch)}. That cycle is at "{trail.last.state}".']
    if cycle.state.is_finale:
        lines.append(f"Squash it first: {hints.gtd_squash()}")
    base = old if old and cycle.base and is_ancestor(repo, cycle.base, old) else cycle.base
    if base and (asides := " ".join(commit.oid[:12] for commit in cycle.typed_asides)):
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
