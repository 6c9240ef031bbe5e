"""Installing and removing the native hook scripts."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.heavy.hooks import (
    hooks_directory,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install import wiring
from gtd_hooks.install.wiring import HELPER, KEPT_SUFFIX, LEGACY_SUFFIX, is_ours
from gtd_hooks.support import resources
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.heavy.files import replace_file

HOOKS_ARE_OFF = (
    "core.hooksPath is empty or /dev/null, which turns all hooks off.\n"
    "To find where it is set: git config --show-origin core.hooksPath"
)


def require_directory(repo: Repo) -> str:
    directory = hooks_directory(repo)
    if directory is None:
        raise GtdError(HOOKS_ARE_OFF)
    return directory


def install(repo: Repo) -> list[str]:
    """Returns what to tell the user."""
    directory = require_directory(repo)
    shown = display_path(directory, repo.root)
    places = {stage: _place_for(os.path.join(directory, stage)) for stage in STAGES}
    in_the_way = [path for path in places.values() if os.path.lexists(path) and not is_ours(path)]
    for path in in_the_way:
        # A hook manager that rewrites its hook takes our place again, with the very script that we kept.
        if (
            os.path.lexists(path + KEPT_SUFFIX)
            and Path(path).read_bytes() != Path(path + KEPT_SUFFIX).read_bytes()
        ):
            raise GtdError(
                f"both {path} and {path}{KEPT_SUFFIX} are hooks of yours, and only one can be kept.\n"
                "Merge them or remove one, then install again."
            )
    os.makedirs(directory, exist_ok=True)
    helper = Path(resources.bundled("hooks", HELPER)).read_text()
    for name, value in (
        ("PYTHON", sys.executable),
        ("LAUNCHER", os.path.join(resources.PACKAGE_DIR, "launch.py")),
    ):
        helper = helper.replace(f"@{name}@", value.replace("'", "'\"'\"'"))
    replace_file(os.path.join(directory, HELPER), os.fsencode(helper))
    for stage, path in places.items():
        if path in in_the_way:
            os.rename(path, path + KEPT_SUFFIX)
        replace_file(path, Path(resources.bundled("hooks", stage)).read_bytes(), mode=0o755)

    lines = [f"Installed the hooks in {shown}: {', '.join(STAGES)}."]
    lines += [
        f"Your {os.path.basename(path)} hook still runs, from {os.path.basename(path)}{KEPT_SUFFIX}."
        for path in in_the_way
    ]
    if not directory.startswith((repo.common_dir + os.sep, repo.root + os.sep)):
        lines.append(
            "core.hooksPath points outside this repository, so they run in every repository that shares it."
        )
    elif not directory.startswith(repo.common_dir + os.sep):
        lines.append(
            f"{shown}/{HELPER} names this machine's Python. "
            "Whoever else uses it needs gtd-hook on their PATH."
        )
    return lines


def uninstall(repo: Repo) -> list[str]:
    default = os.path.join(repo.common_dir, "hooks")
    lines = []
    for directory in dict.fromkeys([hooks_directory(repo) or default, default]):
        hooks = [os.path.join(directory, stage) for stage in STAGES]
        ours = [(hook, path) for hook in hooks for path in (hook, hook + LEGACY_SUFFIX) if is_ours(path)]
        for hook, path in ours:
            os.unlink(path)
            if os.path.lexists(hook + KEPT_SUFFIX):
                os.rename(hook + KEPT_SUFFIX, path)
                lines.append(f"Put back your {os.path.basename(hook)} hook.")
        if is_ours(os.path.join(directory, HELPER)):
            os.unlink(os.path.join(directory, HELPER))
        if ours:
            lines.insert(0, f"Removed the hooks from {display_path(directory, repo.root)}.")
    lines = lines or ["No native hooks of ours are installed here."]
    others = {route.via for stage in STAGES for route in wiring.routes_to(repo, stage)}
    return lines + [f"They still run through {via}: remove the gtd entries there." for via in sorted(others)]


def _place_for(hook: str) -> str:
    return hook + LEGACY_SUFFIX if is_ours(hook + LEGACY_SUFFIX) and not is_ours(hook) else hook
