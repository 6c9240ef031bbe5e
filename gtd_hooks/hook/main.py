"""The entry point of all our hooks: `gtd-hook <stage> [git's arguments]`."""

import gc
import os
import sys

from gtd_hooks.config.committer import committer
from gtd_hooks.git.operations import current_operation, is_rebasing
from gtd_hooks.git.process import GitError
from gtd_hooks.git.repo import SETTINGS, Repo
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import use_utf8, warn

PREPARE, COMMIT_MSG, POST_COMMIT = STAGES = ("prepare-commit-msg", "commit-msg", "post-commit")
PRE_PUSH = "pre-push"
ALL_STAGES = (*STAGES, PRE_PUSH)

# Set while one of our commands commits. It has judged the commit already.
OWN_COMMIT = "GTD_OWN_COMMIT"
# Set by `gtd doctor`, to a file in which a hook notes that it was reached. It then fails, so that a script
# around it goes no further.
PROBE = "GTD_PROBE"


def main() -> None:
    # All output is flushed, so neither collecting garbage nor an orderly shutdown could pay.
    gc.disable()
    os._exit(_exit_status())


def _exit_status() -> int:
    use_utf8()
    stage, *arguments = sys.argv[1:] or [""]
    if stage not in ALL_STAGES:
        warn(f"usage: gtd-hook {{{','.join(ALL_STAGES)}}} [the arguments that git gave the hook]")
        return 0 if stage in ("-h", "--help") else 2
    if probe := os.environ.get(PROBE):
        with open(probe, "a") as file:
            file.write(f"{stage}\n")
        return 1
    if os.environ.get(OWN_COMMIT) or os.environ.get(hints.SWITCH) == "off":
        return 0
    if stage == PRE_PUSH:
        from gtd_hooks.hook.pushing import pre_push

        remote, url = [*arguments, "", ""][:2]
        return pre_push(remote, url, sys.stdin.buffer.read())
    repo = None
    try:
        # Never closed: git's reader ends when we do.
        repo = Repo(in_hook=True)
        if not is_rebasing(repo):
            _run(repo, stage, arguments)
        elif stage != POST_COMMIT and not committer(repo).is_the_human:
            # A person's rebase, the common case, does not pay for loading the rules.
            from gtd_hooks.hook.message_file import locate
            from gtd_hooks.hook.rebasing import mark_new_rules

            mark_new_rules(repo, locate(repo, next(iter(arguments), None)))
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        return _fail(repo, stage, error)
    return 0


def _run(repo: Repo, stage: str, arguments: list[str]) -> None:
    repo.objects  # noqa: B018 - starts git's reader
    repo.read_ahead(*SETTINGS)
    if stage == POST_COMMIT:
        from gtd_hooks.hook.after_commit import post_commit

        post_commit(repo)
        return
    from gtd_hooks.hook.before_commit import commit_msg, prepare_commit_msg
    from gtd_hooks.hook.message_file import locate, only_asks_for_a_draft

    path, source, reused = [*arguments, "", "", ""][:3]
    if stage == COMMIT_MSG:
        commit_msg(repo, locate(repo, path))
        return
    if only_asks_for_a_draft(repo, path):
        return
    source = source or os.environ.get("PRE_COMMIT_COMMIT_MSG_SOURCE", "")
    reused = reused or os.environ.get("PRE_COMMIT_COMMIT_OBJECT_NAME", "")
    prepare_commit_msg(repo, locate(repo, path), source, reused)


def _fail(repo: Repo | None, stage: str, error: Exception) -> int:
    text = str(error)
    if not isinstance(error, GtdError) or isinstance(error, GitError):
        if os.environ.get("GTD_DEBUG"):
            raise error
        text = (
            f"the {stage} hook crashed: {type(error).__name__}: {error}\nTo find out why: "
            f"{hints.gtd('doctor')}"
        )
        if stage != POST_COMMIT:
            text += f"\nTo commit with our hooks off: {hints.HOOKS_OFF}"
    if stage == POST_COMMIT:
        warn(f"gtd: {text}")
        return 1
    if repo and _has_operation(repo):
        # Failing here would strand the operation halfway.
        warn(f"gtd: {text}\nThe commit goes ahead unmarked. If that ends a cycle: {hints.gtd('resume')}")
        return 0
    saved = os.path.join(repo.git_dir if repo else ".git", "COMMIT_EDITMSG").removeprefix(os.getcwd() + "/")
    warn(f"gtd: commit refused: {text}")
    warn(f"Nothing was committed. Your changes are as they were, and your message is in {saved}.")
    return 1


def _has_operation(repo: Repo) -> bool:
    try:
        repo.close()  # The reader may be what failed.
        return current_operation(repo) is not None
    except (GtdError, OSError):
        return False
