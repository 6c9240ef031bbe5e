"""Installing the pre-push hook alone, where a runner or a hook manager has the other three."""

import os

from gtd_hooks.agents.turn import stored_turn
from gtd_hooks.config.faults import display_path
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import PRE_PUSH
from gtd_hooks.install import native, wiring
from gtd_hooks.install.hook_scripts import native_target
from gtd_hooks.install.managers.manager import Route
from gtd_hooks.install.outcome import Installed
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError

UNGUARDED = "no pre-push hook keeps an unfinished cycle off the default branch"
COMMAND = "install --pre-push"


def is_guarded(repo: Repo) -> bool:
    return not all(map(_has_lost_its_python, wiring.routes_to(repo, PRE_PUSH)))


def _has_lost_its_python(route: Route) -> bool:
    python = next(iter(native_target(route.path)), "") if route.via == wiring.NATIVE else ""
    return bool(python) and not os.access(python, os.X_OK)


def install(repo: Repo) -> Installed:
    done = Installed()
    native.install(repo, done, [PRE_PUSH])
    return done


def install_unasked(repo: Repo) -> Installed:
    """After a commit under pre-commit or prek. Their own `install` gives a clone only the other hooks."""
    turn = stored_turn(repo)
    # A hook that changes during an agent's work would count as the agent's tampering.
    if is_guarded(repo) or (turn and turn.rules):
        return Installed()
    directory = native.require_directory(repo)
    if not directory.startswith(repo.common_dir + os.sep):
        shown = display_path(directory, repo.root)
        raise GtdError(
            f"{UNGUARDED}. Others may share {shown}, so we add none there unasked.\n"
            f"To add it: {hints.gtd(COMMAND)}"
        )
    done = install(repo)
    done.headline = "gtd: installed a pre-push hook, which keeps an unfinished cycle off the default branch."
    return done
