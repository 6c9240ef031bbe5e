"""Installing and removing the native hook scripts."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES, PRE_PUSH
from gtd_hooks.install.calls import remember_command
from gtd_hooks.install.hook_scripts import (
    HELPER,
    KEPT_SUFFIX,
    LEGACY_SUFFIX,
    SHELL_SCRIPT,
    HookScript,
    is_ours,
    is_shell_script,
    moved_copies,
    parse_script,
)
from gtd_hooks.install.managers import husky
from gtd_hooks.install.managers.known import MANAGERS_SCRIPT
from gtd_hooks.install.managers.runners import RUNNERS_MARK
from gtd_hooks.install.outcome import Installed
from gtd_hooks.support import resources
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import replace_file
from gtd_hooks.support.text import read_text

HOOKS_ARE_OFF = (
    "core.hooksPath is empty or /dev/null, which turns all hooks off.\n"
    "To find where it is set: git config --show-origin core.hooksPath"
)


def require_directory(repo: Repo) -> str:
    directory = hooks_directory(repo)
    if directory is None:
        raise GtdError(HOOKS_ARE_OFF)
    return directory


def install(repo: Repo, done: Installed, stages: Sequence[str] = ALL_STAGES) -> None:
    directory = require_directory(repo)
    shown = display_path(directory, repo.root)
    hooks = [os.path.join(directory, stage) for stage in stages]
    for hook in hooks:
        _require_one_to_keep(hook)
    is_private = directory.startswith(repo.common_dir + os.sep)
    is_shared = directory.startswith(repo.root + os.sep) and not is_private
    _write_helper(directory, is_shared=is_shared)
    _redirect_links(directory, {hook: hook + KEPT_SUFFIX for hook in hooks if not is_ours(hook)})
    for hook in hooks:
        _install_at(hook, done)

    done.headline = f"Installed the hooks in {shown}: {', '.join(stages)}."
    if is_shared and husky.is_own_directory(directory):
        # husky's own directory, in a work tree where it has not run yet. It will write the same.
        Path(directory, ".gitignore").write_text("*")
    elif is_shared:
        remember_command(repo)
        done.files += _files_to_commit(repo, directory, hooks)
    elif not is_private:
        done.lines.append(
            "core.hooksPath points outside this repository, so they run in every repository that shares it."
        )


def _files_to_commit(repo: Repo, directory: str, hooks: list[str]) -> list[str]:
    written = [os.path.join(directory, HELPER), *hooks, *(hook + KEPT_SUFFIX for hook in hooks)]
    return [os.path.relpath(path, repo.root) for path in written if os.path.lexists(path)]


def keep_from_manager(repo: Repo, done: Installed) -> str | None:
    """A manager that comes to run our stages takes their files. Returns a command that runs those too."""
    directory = require_directory(repo)
    hooks = [os.path.join(directory, stage) for stage in ALL_STAGES]

    def is_a_persons(path: str) -> bool:
        return os.access(path, os.X_OK) and not re.search(MANAGERS_SCRIPT, read_text(path))

    for hook in filter(is_a_persons, hooks):
        _require_one_to_keep(hook)
        _redirect_links(directory, {hook: hook + KEPT_SUFFIX})
        _keep(hook, hook, done)
    if any(is_a_persons(hook + KEPT_SUFFIX) for hook in hooks):
        return _write_helper(directory, is_shared=False)
    return None


def _write_helper(directory: str, *, is_shared: bool) -> str:
    os.makedirs(directory, exist_ok=True)
    path, text = os.path.join(directory, HELPER), Path(resources.bundled("hooks", HELPER)).read_text()
    values = {
        "SHELL_SCRIPT": SHELL_SCRIPT,
        "MANAGERS_SCRIPT": MANAGERS_SCRIPT,
        "PYTHON": "" if is_shared else sys.executable,
        "LAUNCHER": "" if is_shared else resources.LAUNCHER,
    }
    for name, value in values.items():
        text = text.replace(f"@{name}@", value.replace("'", "'\"'\"'"))
    replace_file(path, os.fsencode(text), mode=0o755)
    return path


def _redirect_links(directory: str, moves: dict[str, str]) -> None:
    """One script often serves several hooks through links, which must follow it."""
    for link in (entry.path for entry in os.scandir(directory) if entry.is_symlink()):
        target = os.readlink(link)
        if new := moves.get(os.path.normpath(os.path.join(directory, target))):
            os.unlink(link)
            os.symlink(os.path.join(os.path.dirname(target), os.path.basename(new)), link)


def _keep(path: str, hook: str, done: Installed) -> None:
    stage, text, ran = os.path.basename(hook), read_text(path), os.access(path, os.X_OK)
    os.rename(path, hook + KEPT_SUFFIX)
    fate = (
        "still runs, under its own name"
        if ran or os.path.islink(hook + KEPT_SUFFIX)
        else "is still not executable"
    )
    done.lines.append(f"Your {stage} hook {fate}. Its file is {stage}{KEPT_SUFFIX}.")
    if re.search(r"""\.git/hooks|["']hooks["']""", text) and not is_shell_script(text):
        done.warnings.append(
            f"your {stage} hook names its directory, so check that it still works.\n"
            f"  It now runs from {os.path.dirname(hook)}{KEPT_SUFFIX}."
        )


def _require_one_to_keep(hook: str) -> None:
    kept = hook + KEPT_SUFFIX
    if not (os.path.exists(hook) and os.path.exists(kept)) or is_ours(hook) or moved_copies(hook):
        return
    # A hook manager that rewrites its hook takes our place again, with the very script that we kept.
    if Path(hook).read_bytes() != Path(kept).read_bytes():
        raise GtdError(
            f"both {hook} and {kept} are hooks of yours, and only one can be kept.\n"
            "Merge them or remove one, then install again."
        )


def _install_at(hook: str, done: Installed) -> None:
    stage, copies = os.path.basename(hook), moved_copies(hook)
    place = hook
    # In front of the runner, our pre-push hook would be moved over a person's own at its next `install`.
    would_be_lost = stage == PRE_PUSH and os.path.lexists(hook + LEGACY_SUFFIX)
    if RUNNERS_MARK in read_text(hook) and (hook + LEGACY_SUFFIX in copies or would_be_lost):
        place = hook + LEGACY_SUFFIX
    # Left in, a copy that another hook calls would run us twice.
    for copy in (copy for copy in copies if copy != place):
        _take_out(hook, copy, done.lines, may_restore=not is_ours(place))
    ours = Path(resources.bundled("hooks", stage)).read_text()
    if is_ours(place):
        old = _added_to(place, stage, done.lines)
        ours = ours.replace("\n", f"\n{old.above}", 1) + old.below
    elif os.path.lexists(place):
        _keep(place, hook, done)
    replace_file(place, ours.encode(), mode=0o755)


def uninstall(repo: Repo) -> list[str]:
    """Returns what to tell the user, which is nothing if none was there."""
    default = os.path.join(repo.common_dir, "hooks")
    lines: list[str] = []
    for directory in dict.fromkeys([hooks_directory(repo) or default, default]):
        hooks = [os.path.join(directory, stage) for stage in ALL_STAGES]
        ours = [(hook, path) for hook in hooks for path in (hook, *moved_copies(hook)) if is_ours(path)]
        if ours:
            lines.append(f"Removed the hooks from {display_path(directory, repo.root)}.")
        for hook, path in ours:
            _take_out(hook, path, lines)
        if ours:
            _redirect_links(
                directory, {h + KEPT_SUFFIX: h for h in hooks if not os.path.lexists(h + KEPT_SUFFIX)}
            )
        if is_ours(os.path.join(directory, HELPER)):
            os.unlink(os.path.join(directory, HELPER))
            _remove_links(os.path.realpath(directory))
    return lines


def _take_out(hook: str, path: str, lines: list[str], *, may_restore: bool = True) -> None:
    """Leave at `path` what would be there had we never been installed."""
    stage, kept = os.path.basename(hook), hook + KEPT_SUFFIX
    old = _added_to(path, stage, lines)
    added = (old.above + old.below).strip("\n")
    if path.endswith(LEGACY_SUFFIX) and RUNNERS_MARK in read_text(kept):
        os.unlink(kept)  # It is pre-commit's script, which is back in its place already.
    if may_restore and os.path.lexists(kept):
        if added:
            lines.append(f"The lines added to our {stage} hook no longer run. They are in {_put_aside(path)}")
        os.replace(kept, path)
        lines.append(f"Put back your {stage} hook.")
    elif added or path not in (hook, hook + LEGACY_SUFFIX):
        # The tool that moved it may count on finding something there.
        replace_file(path, f"#!/bin/sh\n{added}\n".encode())
    else:
        os.unlink(path)


def _added_to(path: str, stage: str, lines: list[str]) -> HookScript:
    script = parse_script(path)
    if not script.is_intact:
        lines.append(
            f"Our lines in the {stage} hook were edited, or are old. That version is in {_put_aside(path)}"
        )
    return script


def _put_aside(path: str) -> str:
    aside = next(name for number in count(1) if not os.path.lexists(name := f"{path}.edited-{number}"))
    shutil.copyfile(path, aside)
    return aside


def _remove_links(directory: str) -> None:
    """The directory from which kept hooks ran: see the helper script. A file that one left there is saved."""
    links = directory + KEPT_SUFFIX
    for name in os.listdir(links) if os.path.isdir(links) else ():
        path, home = os.path.join(links, name), os.path.join(directory, name)
        if os.path.islink(path) or name in (*ALL_STAGES, ".gitignore"):
            os.unlink(path)
        elif not os.path.lexists(home):
            os.rename(path, home)
        elif os.path.isdir(path):
            shutil.rmtree(path)  # A copy.
    with contextlib.suppress(OSError):
        os.rmdir(links)
