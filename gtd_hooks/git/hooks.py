"""What git says about its hooks and its set-up, and having it run one."""

import os
from collections.abc import Mapping

from gtd_hooks.git.process import Result
from gtd_hooks.git.repo import Repo


def hooks_directory(repo: Repo) -> str | None:
    """Where git looks for hooks, or None if `core.hooksPath` turns them off."""
    configured = repo.setting("core.hookspath")
    if configured is None:
        return os.path.join(repo.common_dir, "hooks")
    if configured in ("", os.devnull):
        return None
    return os.path.normpath(repo.path(repo.git("config", "--type=path", "core.hooksPath").text))


def hooks_path_origin(repo: Repo) -> str:
    """Where `core.hooksPath` is set, such as `file:.git/config`."""
    return repo.git("config", "--show-origin", "core.hooksPath").text.partition("\t")[0]


def configured_commands(repo: Repo, stage: str) -> dict[str, str]:
    """By name. Newer git also has hooks in its config. Older git has no `hook list`, and ignores them."""
    if not any(key.startswith("hook.") for key in repo.settings()):
        return {}
    names = repo.git("hook", "list", stage, check=False).lines
    return {name: command for name in names if (command := repo.setting(f"hook.{name}.command"))}


def run_commit_msg_hook(repo: Repo, path: str, env: Mapping[str, str]) -> Result:
    """As `git commit` would with no editor."""
    command = ("hook", "run", "--ignore-missing", "commit-msg", "--", path)
    return repo.git(*command, env={**env, "GIT_EDITOR": ":"}, check=False)


def set_locally(repo: Repo, key: str, value: str | None) -> None:
    """In this clone's own config. None removes the key."""
    change = ("--unset-all", key) if value is None else ("--replace-all", key, value)
    repo.git("config", "--local", *change, check=value is not None)
    repo.forget_settings()


def settings_in_files(repo: Repo) -> dict[str, list[str]]:
    """Git's config as it is right now, with every value of each key."""
    settings: dict[str, list[str]] = {}
    for entry in repo.git("config", "--list", "-z").fields:
        settings.setdefault(entry.partition("\n")[0], []).append(entry)
    return settings


def replacements(repo: Repo) -> list[str]:
    """The refs by which git reads one object in place of another."""
    return repo.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/replace").lines
