"""Proving that one of our hooks would fire, by running it as git would, but none of the project's own."""

import os
import shutil
import tempfile
from dataclasses import replace

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.hooks import hooks_directory, hooks_path_origin
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT, PROBE
from gtd_hooks.install import wiring
from gtd_hooks.install.calls import COMMAND_SETTING
from gtd_hooks.install.hook_scripts import HELPER, native_target
from gtd_hooks.install.managers import runners
from gtd_hooks.install.managers.known import MANAGERS, calling_manager
from gtd_hooks.install.managers.manager import CallingManager, Probe, Route, run_tool
from gtd_hooks.install.outcome import Diagnosis
from gtd_hooks.support import hints


def check_stage(repo: Repo, stage: str) -> Diagnosis:
    routes = wiring.routes_to(repo, stage)
    if not routes:
        return _why_not(repo, stage)
    vias = [route.via for route in routes]
    if wiring.WRAPPER in vias[1:]:
        circle = f"{stage}: our hook and one that wraps it call each other"
        return Diagnosis(circle, hints.gtd("install"), never_ends=True)
    if len(routes) > 1:
        remove = f" To remove the native hooks: {hints.gtd('uninstall')}" if wiring.NATIVE in vias else ""
        return Diagnosis(
            f"{stage} is installed twice: through {' and through '.join(vias)}", f"Keep one.{remove}"
        )
    found = _probe(repo, stage, routes[0])
    return (
        found
        if found.fix
        else replace(_weakness(repo, stage, routes[0], found) or found, has_fired=found.has_fired)
    )


def fails_to_reach_us(repo: Repo, stage: str, command: list[str]) -> str | None:
    """What `command` printed, if so. What this shell has turned off is no part of the question."""
    with tempfile.NamedTemporaryFile("r", prefix="gtd-") as reached:
        switches = (name for manager in MANAGERS.values() for name in manager.switches)
        turned_on = dict.fromkeys((hints.SWITCH, OWN_COMMIT, *switches), "")
        try:
            output = run_tool(repo, command, {PROBE: reached.name, "NO_COLOR": "1", **turned_on}).stdout
        except OSError as error:
            output = str(error)
        return None if stage in reached.read().split() else output.strip()[-2000:] or "(no output)"


def _probe(repo: Repo, stage: str, route: Route) -> Diagnosis:
    probe = _probe_for(repo, stage, route)
    if isinstance(probe, Diagnosis):
        return probe
    output = fails_to_reach_us(repo, stage, probe.command) if probe else None
    # Running all of another tool's hook would run its other commands too, and those may push or deploy.
    # An old version of a manager may lack the flag that picks out ours.
    if probe is None or "unknown flag" in (output or ""):
        return Diagnosis(f"{stage} is set up through {route.via} (read, not run)")
    if output:
        return Diagnosis(f"{stage} did not reach us through {route.via}:\n{output}", probe.fix)
    return Diagnosis(f"{stage} fires, through {route.via}", has_fired=True)


def _probe_for(repo: Repo, stage: str, route: Route) -> Probe | Diagnosis | None:
    install, manager = hints.gtd("install"), MANAGERS.get(route.via)
    if wiring.is_stranded(repo, route):
        gone = next((path for path in native_target(route.path) if not os.path.exists(path)), HELPER)
        return Diagnosis(
            f"{stage} points at a Python installation that is gone: {gone or 'gtd-hook'}", install
        )
    if route.via == wiring.NATIVE:
        return Probe([route.path], install)
    if route.via == wiring.BACKSTOP:
        return Probe(["sh", "-c", route.command], install)
    calls_by_name = isinstance(manager, CallingManager) or route.via in (wiring.SCRIPT, wiring.GIT_CONFIG)
    if calls_by_name and not _finds_our_command(repo, route.text):
        advice = install if COMMAND_SETTING in route.text else "Call it by its full path."
        return Diagnosis(f"{stage} calls gtd-hook through {route.via}, and that is not on the PATH", advice)
    return manager.probe(repo, stage, route) if manager else None


def _finds_our_command(repo: Repo, written: str) -> bool:
    own = repo.setting(COMMAND_SETTING) if COMMAND_SETTING in written else None
    return "/gtd-hook" in written or any(shutil.which(name) for name in (own, "gtd-hook") if name)


def _weakness(repo: Repo, stage: str, route: Route, found: Diagnosis) -> Diagnosis | None:
    """What is wrong although the hook fires."""
    install = hints.gtd("install")
    if variable := wiring.turned_off_by(repo, stage, route):
        return Diagnosis(f"{stage} is turned off by {variable} in your environment", f"unset {variable}")
    if route.via == wiring.NATIVE:
        return _weakness_of_native(repo, stage)
    if route.command:
        why = _why_not(repo, stage) if route.via == wiring.BACKSTOP else None
        return Diagnosis(
            f"{found.text}, but not as a file. A git before 2.54, such as an editor's own, would not run it"
            + (f"\n{why.text}" if why else ""),
            why.fix if why else f"Use only a newer git. Or take out our entries, and run: {install}",
            is_warning=True,
        )
    return None


def _weakness_of_native(repo: Repo, stage: str) -> Diagnosis | None:
    install = hints.gtd("install")
    manager, config = calling_manager(repo) or (None, "")
    if manager and not manager.has_entry(repo, config, stage):
        return Diagnosis(f"{stage} fires, but {manager.name} will remove it when it next installs", install)
    return None


def _why_not(repo: Repo, stage: str) -> Diagnosis:
    directory = hooks_directory(repo)
    default = os.path.join(repo.common_dir, "hooks", stage)
    if repo.setting("core.hookspath") is not None:
        origin = hooks_path_origin(repo)
        unset = (
            "git config --unset core.hooksPath"
            if origin.startswith("file:")
            else "unset GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS"
        )
        where = f"in {origin[5:]}" if origin.startswith("file:") else "through the environment"
        if directory is None:
            return Diagnosis(
                f"{stage} is off: core.hooksPath is set {where} to nothing, which turns all hooks off", unset
            )
        if os.path.exists(default) and not os.path.exists(os.path.join(directory, stage)):
            return Diagnosis(
                f"{stage} is not where git looks: "
                f"core.hooksPath is set {where} to {display_path(directory, repo.root)}",
                f"Install there with `{hints.gtd('install')}`, or run: {unset}",
            )
    path = os.path.join(directory or "", stage)
    if os.path.exists(path) and not os.access(path, os.X_OK):
        return Diagnosis(
            f"{stage} is not executable, so git skips it", f"chmod +x {display_path(path, repo.root)}"
        )
    runner = runners.wanted_runners(repo)[0]
    if runner.lists(repo, stage):
        return Diagnosis(
            f"{stage} is in {runner.config(repo)}, but that stage was never installed",
            f"{runner.name} install --hook-type {stage}\n"
            "For every clone, list it in default_install_hook_types.",
        )
    return Diagnosis(
        f"{stage} is not installed", hints.gtd("init" if runners.has_config(repo) else "install")
    )
