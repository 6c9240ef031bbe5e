"""The hook managers that we know."""

import os

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.managers.husky import Husky
from gtd_hooks.install.managers.lefthook import Lefthook
from gtd_hooks.install.managers.manager import CallingManager, Manager
from gtd_hooks.install.managers.runners import PRE_COMMIT, PREK
from gtd_hooks.install.managers.simple_git_hooks import SimpleGitHooks

_CALLING = (Husky(), Lefthook(), SimpleGitHooks())
MANAGERS: dict[str, Manager] = {manager.name: manager for manager in (PREK, PRE_COMMIT, *_CALLING)}
# A regular expression for the scripts that a manager writes over a person's own.
MANAGERS_SCRIPT = "|".join(manager.script_mark for manager in _CALLING if manager.script_mark)

# The files of managers whose config we cannot add to.
_OTHERS = {
    ".overcommit.yml": "overcommit",
    "captainhook.json": "CaptainHook",
    "grumphp.yml": "GrumPHP",
    ".rusty-hook.toml": "rusty-hook",
    **{
        f"{dot}simple-git-hooks.{js}": SimpleGitHooks.name for dot in ("", ".") for js in ("js", "cjs", "mjs")
    },
}


def calling_manager(repo: Repo) -> tuple[CallingManager, str] | None:
    """The one that the project uses, with its config. It would write over native hooks."""
    return next(((manager, config) for manager in _CALLING if (config := manager.config_in(repo))), None)


def other_manager(repo: Repo) -> str | None:
    return next((name for file, name in _OTHERS.items() if os.path.exists(repo.path(file))), None)
