"""Our hooks in git's own config, which no installer overwrites and `core.hooksPath` does not move.

An older git, such as an editor's own, ignores them. So they only ever stand behind hook files, and step in
when those no longer lead to us.
"""

import shlex
import sys

from gtd_hooks.git.hooks import set_locally
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES
from gtd_hooks.install.managers.lefthook import OUR_PART
from gtd_hooks.install.wiring import backstop_name
from gtd_hooks.support import resources

_FIRST_GIT = (2, 54)


def is_possible(repo: Repo) -> bool:
    return repo.git_version() >= _FIRST_GIT


def is_there(repo: Repo) -> bool:
    return any(repo.setting(f"hook.{backstop_name(stage)}.command") for stage in ALL_STAGES)


def install(repo: Repo) -> None:
    for stage in ALL_STAGES if is_possible(repo) or is_there(repo) else ():
        set_locally(repo, f"hook.{backstop_name(stage)}.command", _command(stage))
        set_locally(repo, f"hook.{backstop_name(stage)}.event", stage)


def uninstall(repo: Repo) -> None:
    for stage in ALL_STAGES if is_there(repo) else ():
        for key in ("event", "command"):
            set_locally(repo, f"hook.{backstop_name(stage)}.{key}", None)


def _command(stage: str) -> str:
    """Git adds the hook's arguments. Being out of sight, it refuses nothing once gtd-hooks is gone."""
    python, launcher = shlex.quote(sys.executable), shlex.quote(resources.LAUNCHER)
    steps = [
        f"hook=$(git rev-parse --git-path hooks/{stage})",
        f'[ -x "$hook" ] && grep -qs gtd-hook "$hook" "$hook.legacy" "${{hook%/*}}/../{stage}" && return',
        f'[ -x "$hook" ] && [ -f {OUR_PART} ] && grep -qs lefthook "$hook" && return',
        f'[ -x {python} ] && [ -f {launcher} ] && exec {python} -I -S -X utf8 {launcher} {stage} "$@"',
        f'echo "gtd: gtd-hooks is gone. Run: git config --remove-section hook.{backstop_name(stage)}" >&2',
    ]
    return f"backstop() {{ {'; '.join(steps)}; }}; backstop"
