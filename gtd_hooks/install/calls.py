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


def call(stage: str, arguments: str = '"$@"') -> str:
    """One line of shell for a shared file. It names no path, and stops no colleague who lacks gtd-hooks."""
    find = f'hook=$(command -v "$(git config {COMMAND_SETTING})" || command -v gtd-hook)'
    if stage == PRE_PUSH:
        # The project's own lines must still find git's input.
        keep = 'refs=$(mktemp) && cat >"$refs" && exec 8<"$refs" <"$refs" && rm "$refs"'
        return f'if {find}; then {keep} && "$hook" {stage} {arguments} <&8 || exit; fi'
    notice = (
        'else echo "gtd-hooks is not installed, so this commit is not judged"; ' if stage == PREPARE else ""
    )
    return f'if {find}; then "$hook" {stage} {arguments} || exit; {notice}fi'


def remember_command(repo: Repo, command: str | None = None) -> None:
    ours = os.pathsep.join([os.path.dirname(sys.executable), os.path.dirname(sys.argv[0])])
    set_locally(
        repo, COMMAND_SETTING, command or shutil.which("gtd-hook", path=ours) or shutil.which("gtd-hook")
    )


def calls_us(text: str, stage: str) -> bool:
    return re.search(rf"gtd-hook(?!s)\b.*\s{stage}\b", code_of(text)) is not None


def code_of(text: str) -> str:
    return re.sub(r"(^|\s)#.*", "", text)
