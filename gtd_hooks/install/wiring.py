"""How git would reach each of our hooks here, judging by the files alone."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass

from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.git.hooks import configured_commands, hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install.calls import COMMAND_SETTING
from gtd_hooks.install.hook_scripts import (
    KEPT_SUFFIX,
    LEGACY_SUFFIX,
    is_ours,
    moved_copies,
    native_target,
    seems_to_call,
)
from gtd_hooks.support import hints
from gtd_hooks.support.text import read_text

NATIVE = "a native hook"
PRE_COMMIT = "pre-commit"
PREK = "prek"
HUSKY = "husky"
LEFTHOOK = "lefthook"
GIT_CONFIG = "a hook in git's config"
SCRIPT = "your own hook script"
WRAPPER = "a hook that wraps ours"
BACKSTOP = "our backstop in git's config"

PREK_CONFIG = "prek.toml"
# What a lefthook config extends to run us.
LEFTHOOK_PART = ".lefthook-gtd.yml"


@dataclass(frozen=True)
class Route:
    """One way in which git reaches our hook: by the file `path`, or by `command` in git's config."""

    via: str
    path: str = ""
    command: str = ""


def routes_to(repo: Repo, stage: str) -> list[Route]:
    directory = hooks_directory(repo)
    routes = _routes_from(repo, stage, os.path.join(directory, stage)) if directory else []
    commands = configured_commands(repo, stage)
    backstop = commands.pop(backstop_name(stage), None)
    for command in commands.values():
        if calls_us(command, stage):
            routes.append(Route(GIT_CONFIG, command=command))
        elif PREK in command and runner_lists(repo, PREK, stage):
            routes.append(Route(PREK, command=command))
    if backstop and not routes and not (_is_off(repo, HUSKY) or _is_off(repo, LEFTHOOK)):
        return [Route(BACKSTOP, command=backstop)]
    return routes


def backstop_name(stage: str) -> str:
    return f"gtd-backstop-{stage}"


def runner_config(repo: Repo, runner: str) -> str:
    """The one file that the runner reads."""
    names = [PREK_CONFIG, PRE_COMMIT_CONFIG, ".pre-commit-config.yml"] if runner == PREK else []
    return next((name for name in names if os.path.exists(repo.path(name))), PRE_COMMIT_CONFIG)


def runner_lists(repo: Repo, runner: str, stage: str) -> bool:
    return (
        re.search(rf"\bgtd-{stage}\b", code_of(read_text(repo.path(runner_config(repo, runner))))) is not None
    )


def lefthook_configs(repo: Repo) -> list[str]:
    """Those that exist, in lefthook's own order. The local ones come last."""
    names = (
        f"{stem}{local}.{extension}"
        for local in ("", "-local")
        for extension in ("yml", "yaml", "json", "jsonc", "toml")
        for stem in ("lefthook", ".lefthook", ".config/lefthook")
    )
    return [name for name in names if os.path.exists(repo.path(name))]


def is_switched_off(repo: Repo) -> bool:
    return repo.environment.get(hints.SWITCH) == "off"


def is_skipped(repo: Repo, stage: str) -> bool:
    skipped = f"{repo.environment.get('SKIP', '')},{repo.environment.get('PREK_SKIP', '')}"
    return f"gtd-{stage}" in map(str.strip, skipped.split(","))


def is_stranded(repo: Repo, route: Route) -> bool:
    """Whether the route ends at an installation that is gone."""
    if route.via != NATIVE:
        return False
    target = native_target(route.path)
    if len(target) == 2 and all(map(os.path.exists, target)):
        return False
    if target and not target[0] and os.access(repo.setting(COMMAND_SETTING) or "", os.X_OK):
        return False
    return not target or shutil.which("gtd-hook", path=repo.environment.get("PATH")) is None


def warning(repo: Repo) -> str | None:
    """One line for `gtd status`, if any of the three hooks would not fire."""

    def fires(stage: str) -> bool:
        return any(
            not is_stranded(repo, route) and not (route.via in (PRE_COMMIT, PREK) and is_skipped(repo, stage))
            for route in routes_to(repo, stage)
        )

    silent = [stage for stage in STAGES if is_switched_off(repo) or not fires(stage)]
    if not silent:
        return None
    return (
        f"these hooks would not fire on git commit: {', '.join(silent)}. For the fix: {hints.gtd('doctor')}"
    )


def _routes_from(repo: Repo, stage: str, path: str) -> list[Route]:
    if not os.access(path, os.X_OK):
        return []
    hook = os.path.join(os.path.dirname(path), stage)
    text = read_text(path)
    if is_ours(path):
        behind = _routes_from(repo, stage, hook + KEPT_SUFFIX) if path == hook else []
        return [Route(NATIVE, path), *behind]
    if "hook-impl" in text:
        runner = PREK if PREK in text else PRE_COMMIT
        behind = [] if path.endswith(LEGACY_SUFFIX) else _routes_from(repo, stage, hook + LEGACY_SUFFIX)
        return [Route(runner, path), *behind] if runner_lists(repo, runner, stage) else behind
    if calls_us(text, stage):
        return [Route(HUSKY if "husky.sh" in text else SCRIPT, path)]
    if LEFTHOOK in text:
        configs = [repo.path(name) for name in lefthook_configs(repo)]
        configs += [repo.path(LEFTHOOK_PART)] * any(LEFTHOOK_PART in code_of(read_text(c)) for c in configs)
        calling = [config for config in configs if calls_us(read_text(config), stage)]
        return [] if _is_off(repo, LEFTHOOK) else [Route(LEFTHOOK, config) for config in calling]
    husky_script = os.path.join(os.path.dirname(os.path.dirname(path)), stage)
    if os.path.basename(os.path.dirname(path)) == "_" and calls_us(read_text(husky_script), stage):
        return [] if _is_off(repo, HUSKY) else [Route(HUSKY, husky_script)]
    is_kept = path.endswith(KEPT_SUFFIX)
    return [Route(WRAPPER, copy) for copy in moved_copies(hook) if is_kept or seems_to_call(text, hook, copy)]


def _is_off(repo: Repo, manager: str) -> bool:
    return repo.environment.get(manager.upper()) in ("0", "false")


def calls_us(text: str, stage: str) -> bool:
    return re.search(rf"gtd-hook(?!s)\b.*\s{stage}\b", code_of(text)) is not None


def code_of(text: str) -> str:
    return re.sub(r"(^|\s)#.*", "", text)
