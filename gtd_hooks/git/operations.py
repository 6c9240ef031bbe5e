"""Which operation git has under way, if any."""

from __future__ import annotations

import os

from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

REBASE = "rebase"
MERGE = "merge"
SQUASH_MERGE = "merge --squash"
CHERRY_PICK = "cherry-pick"
REVERT = "revert"
AM = "am"
ALL = (REBASE, MERGE, SQUASH_MERGE, CHERRY_PICK, REVERT, AM)


def is_rebasing(repo: Repo) -> bool:
    # REBASE_HEAD is no sign: it outlives the rebase.
    return _has(repo, "rebase-merge") or (
        _has(repo, "rebase-apply") and not _has(repo, "rebase-apply/applying")
    )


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
    operation, message = _by_what_it_left(repo)
    if operation is None:
        return None
    from gtd_hooks.git.heavy.leftovers import is_still_staged

    # These outlive a `git restore` of all that the operation brought.
    return operation if is_still_staged(repo, had_conflicts=b" Conflicts:\n" in message) else None


def _by_what_it_left(repo: Repo) -> tuple[str | None, bytes]:
    message = b""
    if _has(repo, "MERGE_MSG"):
        with open(os.path.join(repo.git_dir, "MERGE_MSG"), "rb") as file:
            message = file.read()
    if _has(repo, "SQUASH_MSG"):
        return SQUASH_MERGE, message
    # A clean revert, and `cherry-pick --no-commit`, leave nothing but the message.
    if repo.resolve("REVERT_HEAD") or b"This reverts commit " in message:
        return REVERT, message
    return CHERRY_PICK if _has(repo, "MERGE_MSG") else None, message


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
