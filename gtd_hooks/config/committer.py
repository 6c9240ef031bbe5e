"""Who is committing, as the environment and git's config say."""

from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.identity import Identity, identify


def committer(repo: Repo) -> Identity:
    return identify(repo.environment, repo.setting("gtd.actor"))
