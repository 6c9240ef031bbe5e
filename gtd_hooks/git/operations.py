"""Which operation git has under way, if any."""

from __future__ import annotations

import os

from gtd_hooks.git.process import decode
from gtd_hooks.machine.messages import AM, CHERRY_PICK, MERGE, REBASE, REVERT, SQUASH_MERGE
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo


def is_rebasing(repo: Repo) -> bool:
    # REBASE_HEAD is no sign: it outlives the rebase.
    return _has(repo, "rebase-merge") or (
        _has(repo, "rebase-apply") and not _has(repo, "rebase-apply/applying")
    )


def being_replayed(repo: Repo) -> str | None:
    """The commit that a rebase took up last, as it was before the rebase."""
    steps = _steps_done(repo)
    # As in "pick <id> <subject>", or "fixup -C <id>". Steps such as "exec" name no commit.
    ids = (word for step in reversed(steps) for word in step[1:3] if len(word) == len(repo.empty_tree))
    return next(filter(None, map(repo.resolve, ids)), None)


def rebasing_onto(repo: Repo) -> str | None:
    try:
        with open(os.path.join(repo.git_dir, "rebase-merge", "onto"), "rb") as file:
            return decode(file.read()).strip()
    except FileNotFoundError:
        return None


def is_folding(repo: Repo) -> bool:
    """Whether a rebase is folding a commit into HEAD."""
    return any(step[0] in ("fixup", "f", "squash", "s") for step in _steps_done(repo)[-1:])


def _steps_done(repo: Repo) -> list[list[str]]:
    try:
        with open(os.path.join(repo.git_dir, "rebase-merge", "done"), "rb") as file:
            return [line.split() for line in decode(file.read()).split("\n") if line.strip()]
    except FileNotFoundError:
        return []


def current_operation(repo: Repo) -> str | None:
    if is_rebasing(repo):
        return REBASE
    if _has(repo, "rebase-apply"):
        return AM
    if _has(repo, "MERGE_HEAD"):
        return MERGE
    # Under reftable this and REVERT_HEAD are refs, not files.
    if repo.resolve("CHERRY_PICK_HEAD"):
        return CHERRY_PICK
    return _told_by_a_message(repo)


def _told_by_a_message(repo: Repo) -> str | None:
    name = next((name for name in ("SQUASH_MSG", "MERGE_MSG") if _has(repo, name)), None)
    is_reverting = repo.resolve("REVERT_HEAD") is not None
    if name is None:
        return REVERT if is_reverting else None
    path = os.path.join(repo.git_dir, name)
    with open(path, "rb") as file:
        message = decode(file.read())
    if is_reverting and " Conflicts:\n" in message:
        return REVERT
    from gtd_hooks.git.leftovers import is_still_staged

    # A clean revert, `--no-commit` and `--squash` leave only a message, which outlives a `git restore`.
    if not is_still_staged(repo, path, message):
        return None
    if name == "SQUASH_MSG":
        return SQUASH_MERGE
    return REVERT if is_reverting or "This reverts commit " in message else CHERRY_PICK


def require_no_operation(repo: Repo, action: str) -> None:
    operation = current_operation(repo)
    if operation is None:
        return
    finish = f"git {operation} --continue" if operation in (REBASE, AM) else "git commit"
    # The others may be no more than a message left behind, so the way out must discard nothing.
    cancel = "have git forget it, and keep your changes, with `git cherry-pick --quit`"
    if operation in (REBASE, MERGE, AM):
        cancel = f"give it up with `git {operation} --abort`"
    raise GtdError(
        f"{action} is refused while a git {operation} is under way.\nFinish it with `{finish}`, or {cancel}."
    )


def _has(repo: Repo, name: str) -> bool:
    return os.path.exists(os.path.join(repo.git_dir, name))
