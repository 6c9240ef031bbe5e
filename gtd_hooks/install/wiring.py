"""How git would reach each of our hooks here, judging by the files alone."""

import os
import shutil

from gtd_hooks.git.hooks import configured_commands, hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install.calls import COMMAND_SETTING, calls_us
from gtd_hooks.install.hook_scripts import (
    KEPT_SUFFIX,
    LEGACY_SUFFIX,
    is_ours,
    moved_copies,
    native_target,
    seems_to_call,
)
from gtd_hooks.install.managers.known import MANAGERS
from gtd_hooks.install.managers.manager import Route
from gtd_hooks.install.managers.runners import runner_of
from gtd_hooks.support import hints
from gtd_hooks.support.text import read_text

NATIVE = "a native hook"
GIT_CONFIG = "a hook in git's config"
SCRIPT = "your own hook script"
WRAPPER = "a hook that wraps ours"
BACKSTOP = "our backstop in git's config"


def routes_to(repo: Repo, stage: str) -> list[Route]:
    directory = hooks_directory(repo)
    routes = _routes_from(repo, stage, os.path.join(directory, stage)) if directory else []
    commands = configured_commands(repo, stage)
    backstop = commands.pop(backstop_name(stage), None)
    for command in commands.values():
        if calls_us(command, stage):
            routes.append(Route(GIT_CONFIG, command=command))
        elif (runner := runner_of(command)) and runner.lists(repo, stage):
            routes.append(Route(runner.name, command=command))
    return [Route(BACKSTOP, command=backstop)] if backstop and not routes else routes


def backstop_name(stage: str) -> str:
    return f"gtd-backstop-{stage}"


def turned_off_by(repo: Repo, stage: str, route: Route) -> str | None:
    """The variable that keeps the route from firing in this shell."""
    if repo.environment.get(hints.SWITCH) == "off":
        return hints.SWITCH
    return MANAGERS[route.via].turned_off_by(repo, stage) if route.via in MANAGERS else None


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
        routes = routes_to(repo, stage)
        return any(not (is_stranded(repo, route) or turned_off_by(repo, stage, route)) for route in routes)

    silent = [stage for stage in STAGES if not fires(stage)]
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
    for manager in MANAGERS.values():
        if (routes := manager.routes(repo, stage, path)) is not None:
            runs_legacy = runner_of(text) and not path.endswith(LEGACY_SUFFIX)
            return routes + _routes_from(repo, stage, hook + LEGACY_SUFFIX) if runs_legacy else routes
    if calls_us(text, stage):
        return [Route(SCRIPT, path)]
    is_kept = path.endswith(KEPT_SUFFIX)
    return [Route(WRAPPER, copy) for copy in moved_copies(hook) if is_kept or seems_to_call(text, hook, copy)]
