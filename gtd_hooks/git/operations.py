"""Which operation git has under way, if any."""

from __future__ import annotations

import os

from gtd_hooks.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

REBASE = "rebase"
MERGE = "merge"
SQUASH_MERGE = "merge --squash"
CHERRY_PICK = "cherry-pick"
REVERT = "revert"


def is_rebasing(repo: Repo) -> bool:
    # REBASE_HEAD is no sign: it outlives the rebase.
    return _has(repo, "rebase-merge") or _has(repo, "rebase-apply")


def current_operation(repo: Repo) -> str | None:
    if is_rebasing(repo):
        return REBASE
    if _has(repo, "MERGE_HEAD"):
        return MERGE
    if _has(repo, "SQUASH_MSG"):
        return SQUASH_MERGE
    # Under reftable these two are refs, not files.
    if repo.resolve("CHERRY_PICK_HEAD"):
        return CHERRY_PICK
    if repo.resolve("REVERT_HEAD"):
        return REVERT
    if not _has(repo, "MERGE_MSG"):
        return None
    # A clean revert, and `cherry-pick --no-commit`, leave nothing but the message.
    with open(os.path.join(repo.git_dir, "MERGE_MSG"), "rb") as file:
        return REVERT if b"This reverts commit " in file.read() else CHERRY_PICK


def require_no_operation(repo: Repo, action: str) -> None:
    operation = current_operation(repo)
    if operation is None:
        return
    finish = "git rebase --continue" if operation == REBASE else "git commit"
    cancel = f"git {operation} --abort" if operation in (REBASE, MERGE) else "git reset --merge"
    raise GtdError(
        f"{action} is refused while a {operation} is under way.\n"
        f"Finish it with `{finish}`, or give it up with `{cancel}`."
    )


def _has(repo: Repo, name: str) -> bool:
    return os.path.exists(os.path.join(repo.git_dir, name))
