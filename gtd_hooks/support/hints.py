"""Spelling our commands so that they work as pasted, wherever we are installed."""

import os
import sys

from gtd_hooks.support.terminal import shell_quote

# Set to "off", this turns our hooks off however they are installed, which core.hooksPath cannot.
SWITCH = "GTD_HOOKS"
HOOKS_OFF = f"{SWITCH}=off git commit"


def in_hook_environment() -> bool:
    """Whether pre-commit or prek runs us from an environment of its own making."""
    # Not sys.prefix, which knows no virtual environment while `site` is skipped.
    environment = os.path.basename(os.path.dirname(os.path.dirname(sys.executable)))
    return bool(os.environ.get("PRE_COMMIT")) and environment.startswith(("py_env-", "python-"))


def user_path(path: str | None = None) -> list[str]:
    """The directories on the user's own PATH, without the one that a hook runner added."""
    directories = (path or os.environ.get("PATH", os.defpath)).split(os.pathsep)
    if in_hook_environment():
        return [directory for directory in directories if directory != os.path.dirname(sys.executable)]
    return directories


def own_command() -> list[str]:
    """The arguments that start this very installation."""
    script = os.path.join(os.path.dirname(sys.executable), "gtd")
    return [script] if _is_ours(script) else [sys.executable, "-P", "-m", "gtd_hooks"]


def gtd(arguments: str = "") -> str:
    """`gtd <arguments>`, with our full path if `gtd` is not on the user's PATH."""
    candidates = (os.path.join(directory, "gtd") for directory in user_path())
    found = next((path for path in candidates if os.access(path, os.X_OK)), None)
    command = "gtd" if found and _is_ours(found) else " ".join(map(shell_quote, own_command()))
    return f"{command} {arguments}".rstrip()


def gtd_squash() -> str:
    return _with_its_own_name("squash")


def gtd_loop() -> str:
    return _with_its_own_name("loop")


def _with_its_own_name(subcommand: str) -> str:
    command = gtd()
    return f"{command}{'-' if command == 'gtd' or command.endswith('/gtd') else ' '}{subcommand}"


def to_root(root: str) -> str:
    """What leads from where the user stands to `root`, such as "../". A hook runs at the root."""
    here = os.path.join(root, os.environ["GIT_PREFIX"]) if os.environ.get("GIT_PREFIX") else os.getcwd()
    way = os.path.relpath(root, here)
    return "" if way == "." else shell_quote(f"{way}/")


def _is_ours(script: str) -> bool:
    # The TypeScript tool is also called `gtd`, but has no `gtd-squash` beside it.
    return os.path.exists(script) and os.path.exists(script + "-squash")
