"""How git would reach each of our hooks here, judging by the files alone."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass

from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.git.heavy.hooks import configured_commands, hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.support import hints
from gtd_hooks.support.text import read_text

NATIVE = "a native hook"
PRE_COMMIT = "pre-commit"
PREK = "prek"
HUSKY = "husky"
LEFTHOOK = "lefthook"
GIT_CONFIG = "a hook in git's config"
SCRIPT = "your own hook script"

MARK = "Installed by gtd-hooks"
HELPER = "gtd-hooks.sh"
KEPT_SUFFIX = ".before-gtd"
# Where pre-commit moves a hook that it finds in its way. It goes on running it.
LEGACY_SUFFIX = ".legacy"

_LEFTHOOK_CONFIGS = [
    f"{dot}lefthook{local}.{ext}"
    for dot in ("", ".")
    for local in ("", "-local")
    for ext in ("yml", "yaml", "toml", "json")
]


@dataclass(frozen=True)
class Route:
    """One way in which git reaches our hook. `path` is the script that it starts with, if any."""

    via: str
    path: str = ""


def routes_to(repo: Repo, stage: str) -> list[Route]:
    directory = hooks_directory(repo)
    routes = _routes_from(repo, stage, os.path.join(directory, stage)) if directory else []
    for command in configured_commands(repo, stage):
        if _calls_us(command, stage):
            routes.append(Route(GIT_CONFIG))
        elif PREK in command and runner_lists(repo, stage):
            routes.append(Route(PREK))
    return routes


def runner_lists(repo: Repo, stage: str) -> bool:
    config = _code(read_text(repo.path(PRE_COMMIT_CONFIG)) + read_text(repo.path("prek.toml")))
    return re.search(rf"\bgtd-{stage}\b", config) is not None


def is_switched_off(repo: Repo) -> bool:
    return repo.environment.get(hints.SWITCH) == "off"


def is_skipped(repo: Repo, stage: str) -> bool:
    skipped = f"{repo.environment.get('SKIP', '')},{repo.environment.get('PREK_SKIP', '')}"
    return f"gtd-{stage}" in map(str.strip, skipped.split(","))


def is_ours(path: str) -> bool:
    return MARK in read_text(path)[:300]


def native_target(script: str) -> list[str]:
    """The Python and the launcher that a native hook starts."""
    helper = read_text(os.path.join(os.path.dirname(script), HELPER))
    quoted = re.findall(r"""^gtd_(?:python|launcher)='((?:[^']|'"'"')*)'$""", helper, re.MULTILINE)
    return [value.replace("'\"'\"'", "'") for value in quoted]


def is_stranded(repo: Repo, route: Route) -> bool:
    """Whether the route ends at an installation that is gone."""
    if route.via != NATIVE:
        return False
    target = native_target(route.path)
    if len(target) == 2 and all(map(os.path.exists, target)):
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
        runner = [Route(PREK if "prek" in text else PRE_COMMIT, path)] if runner_lists(repo, stage) else []
        return [
            *runner,
            *(_routes_from(repo, stage, hook + LEGACY_SUFFIX) if not path.endswith(LEGACY_SUFFIX) else []),
        ]
    if _calls_us(text, stage):
        return [Route(SCRIPT, path)]
    if "lefthook" in text and repo.environment.get("LEFTHOOK") not in ("0", "false"):
        return [
            Route(LEFTHOOK, path)
            for name in _LEFTHOOK_CONFIGS
            if _calls_us(read_text(repo.path(name)), stage)
        ]
    husky_script = os.path.join(os.path.dirname(os.path.dirname(path)), stage)
    if (
        ".husky" in path
        and repo.environment.get("HUSKY") != "0"
        and _calls_us(read_text(husky_script), stage)
    ):
        return [Route(HUSKY, husky_script)]
    return []


def _calls_us(text: str, stage: str) -> bool:
    return re.search(rf"""gtd-hook["']?\s+{stage}\b""", _code(text)) is not None


def _code(text: str) -> str:
    return re.sub(r"(^|\s)#.*", "", text)
