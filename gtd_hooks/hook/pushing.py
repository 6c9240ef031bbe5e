"""The pre-push hook: no unfinished cycle gets onto a remote's default branch."""

from gtd_hooks.git.pushes import Update, branch_updates
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.revisions import has_commit_matching
from gtd_hooks.git.trunk import usual_names
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import warn

_TURN = "^gtd("


def pre_push(remote: str, url: str, lines: bytes) -> int:
    """`remote` is a name or a URL. `lines` are git's, one for each ref."""
    try:
        with Repo() as repo:
            if updates := [each for each in branch_updates(repo, lines) if _has_turns(repo, remote, each)]:
                # Only a push of turns pays for loading the rules, and for a question to the remote.
                from gtd_hooks.hook.pushed_turns import require_none_unfinished

                require_none_unfinished(repo, remote, url, updates)
    except NotARepository:
        return 0  # A bare one only passes on what others have pushed.
    except GtdError as error:
        warn(f"gtd: push refused: {error}\nTo push all the same: git push --no-verify")
        return 1
    return 0


def _has_turns(repo: Repo, remote: str, update: Update) -> bool:
    if not update.makes_the_branch or update.branch in usual_names(repo):
        return has_commit_matching(repo, update.revisions, _TURN)
    # An everyday new branch must not wait for a search of the whole history.
    unsent = [update.new, "--not", f"--remotes={remote}"]
    return repo.objects.commit(update.new).is_marked or has_commit_matching(repo, unsent, _TURN)
