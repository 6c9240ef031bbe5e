"""How a hook manager's config calls us."""

import os
import re
import shutil
import sys

from gtd_hooks.git.hooks import set_locally
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import PRE_PUSH, PREPARE

# In git's config: this clone's own way to `gtd-hook`, which an editor's PATH may lack.
COMMAND_SETTING = "gtd.hook"
# Gives git's input to the next command as `<&8`, and leaves it for the project's own lines too.
_SHARE_INPUT = 'refs=$(mktemp) && cat >"$refs" && exec 8<"$refs" <"$refs" && rm "$refs"'
# Git LFS sets the first in each clone that it works in.
_USES_LFS = "git config lfs.repositoryformatversion >/dev/null && git config filter.lfs.clean >/dev/null"


def call(stage: str, arguments: str = '"$@"') -> str:
    """One line of shell for a shared file. It names no path, and stops no colleague who lacks gtd-hooks."""
    find = f'hook=$(command -v "$(git config {COMMAND_SETTING})" || command -v gtd-hook)'
    if stage == PRE_PUSH:
        return f'if {find}; then {_SHARE_INPUT} && "$hook" {stage} {arguments} <&8 || exit; fi'
    notice = (
        'else echo "gtd-hooks is not installed, so this commit is not judged"; ' if stage == PREPARE else ""
    )
    return f'if {find}; then "$hook" {stage} {arguments} || exit; {notice}fi'


def with_lfs(script: str, arguments: str = '"$@"') -> str:
    """For the sake of our pre-push call, a manager takes the place of Git LFS's hook. So call LFS too."""
    if "lfs pre-push" in code_of(script):
        return script
    ours = call(PRE_PUSH, arguments)
    lfs = f"if {_USES_LFS}; then {_SHARE_INPUT} && git lfs pre-push {arguments} <&8 || exit; fi"
    return script.replace(ours, f"{ours}; {lfs}")


def remember_command(repo: Repo, command: str | None = None) -> None:
    ours = os.pathsep.join([os.path.dirname(sys.executable), os.path.dirname(sys.argv[0])])
    set_locally(
        repo, COMMAND_SETTING, command or shutil.which("gtd-hook", path=ours) or shutil.which("gtd-hook")
    )


def calls_us(text: str, stage: str) -> bool:
    return re.search(rf"gtd-hook(?!s)\b.*\s{stage}\b", code_of(text)) is not None


def code_of(text: str) -> str:
    return re.sub(r"(^|\s)#.*", "", text)
