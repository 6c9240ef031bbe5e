"""Choosing the way to install that lasts in this project, and taking it."""

from gtd_hooks.cycle.position import rules_at
from gtd_hooks.git.hooks import hooks_directory, set_locally
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES, PRE_PUSH, STAGES
from gtd_hooks.install import backstop, native, wiring, with_runner
from gtd_hooks.install.calls import COMMAND_SETTING, remember_command
from gtd_hooks.install.hook_scripts import HELPER, KEPT_SUFFIX
from gtd_hooks.install.managers import runners
from gtd_hooks.install.managers.known import calling_manager, other_manager
from gtd_hooks.install.managers.manager import CallingManager
from gtd_hooks.install.outcome import Installed
from gtd_hooks.install.proof import check_stage
from gtd_hooks.keeping.copies import move_old_snapshots
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError


def install_hooks(
    repo: Repo, pre_commit: bool | None, url: str | None = None, rev: str | None = None
) -> Installed:
    """`pre_commit` is None to go by what the project uses."""
    done = Installed()
    done.lines += filter(None, [move_old_snapshots(repo)])
    if url or rev or (_suits_a_runner(repo, done) if pre_commit is None else pre_commit):
        with_runner.install(repo, url, rev, done)
        return done
    if manager := calling_manager(repo):
        _install_with(repo, *manager, done)
    else:
        _install_by_ourselves(repo, done)
    runner = runners.wanted_runners(repo)[0]
    if runner.lists(repo, STAGES[0]):
        done.warnings.append(
            f"{runner.config(repo)} has our hooks too, so {runner.name} would run them again.\n"
            f"  To use only those: {hints.gtd('init --pre-commit')}"
        )
    backstop.install(repo)
    # This compiles the config into its cache, which spares the first commit a wait.
    rules_at(repo, repo.head())
    return done


def _suits_a_runner(repo: Repo, done: Installed) -> bool:
    if not runners.has_config(repo) or (calling_manager(repo) and not runners.installed_hooks(repo)):
        return False
    if any(route.via == wiring.NATIVE for route in wiring.routes_to(repo, STAGES[0])):
        return False
    if reason := with_runner.why_not(repo):
        done.lines.append(f"They are native hooks, since {reason}.")
    return not reason


def _install_by_ourselves(repo: Repo, done: Installed) -> None:
    if hooks_directory(repo) is None and backstop.is_possible(repo):
        done.headline = "Installed the hooks in git's config."
    else:
        native.install(repo, done)
    if other := other_manager(repo):
        done.warnings.append(
            f"{other} may remove our hooks whenever it installs its own. To make them last, have it run\n"
            f"  gtd-hook STAGE, with git's arguments, at each of: {', '.join(ALL_STAGES)}"
        )


def _install_with(repo: Repo, manager: CallingManager, config: str, done: Installed) -> None:
    native.require_directory(repo)
    done.files += manager.enter(repo, config)
    native.uninstall(repo)
    remember_command(repo, native.keep_from_manager(repo, done) if manager.script_mark else None)
    manager.write_hooks(repo)

    def has_a_file(stage: str) -> bool:
        return any(route.via != wiring.BACKSTOP for route in wiring.routes_to(repo, stage))

    if all(map(has_a_file, STAGES)):
        if not has_a_file(PRE_PUSH):
            native.install(repo, done, [PRE_PUSH])
        done.headline = f"Installed the hooks with {manager.name}, in {config}."
        return
    native.install(repo, done)
    done.lines.append(f"They are also in {config}, for when {manager.name} next writes its own hooks.")


def prove(repo: Repo, done: Installed) -> list[str]:
    """What to say. Raises GtdError, having claimed nothing, unless the hooks would fire."""
    found = [check_stage(repo, stage) for stage in STAGES]
    if problems := [each for each in found if each.fix and not (each.is_warning or each.has_fired)]:
        why = "\n".join(f"{problem.text}\n  fix: {problem.fix}" for problem in problems)
        raise GtdError("the hooks are not working yet.", *done.lines, why)
    done.warnings += [f"{diagnosis.text}\n  {diagnosis.fix}" for diagnosis in found if diagnosis.fix][:1]
    unseen = [diagnosis.text for diagnosis in found if not diagnosis.has_fired]
    return [done.headline, *done.lines, *(unseen or ["Tried each hook, and all three fire."])]


def uninstall_hooks(repo: Repo) -> list[str]:
    lines = native.uninstall(repo)
    if backstop.is_there(repo):
        backstop.uninstall(repo)
        lines.append("Removed the hooks from git's config.")
    if (repo.setting(COMMAND_SETTING) or "").endswith(HELPER):
        lines.append(f"Any hook named *{KEPT_SUFFIX} no longer runs. Add it to your hook manager's config.")
    set_locally(repo, COMMAND_SETTING, None)
    routes = [route for stage in STAGES for route in wiring.routes_to(repo, stage)]
    lines = lines or ["No native hooks of ours are installed here."]
    # Those files are the team's.
    return lines + [
        f"They still run through {via}: remove the gtd entries there."
        for via in sorted({route.via for route in routes})
    ]
