"""What installing and `gtd doctor` need to know of a hook manager."""

import os
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.calls import calls_us
from gtd_hooks.install.outcome import Diagnosis
from gtd_hooks.support.text import read_text


@dataclass(frozen=True)
class Route:
    """One way in which git reaches our hook: by the file `path`, or by `command` in git's config."""

    via: str
    path: str = ""
    command: str = ""

    @property
    def text(self) -> str:
        return self.command or read_text(self.path)


@dataclass(frozen=True)
class Probe:
    """A command that runs our hook and none of the project's own, and the fix if it does not reach us."""

    command: list[str]
    fix: str


class Manager(ABC):
    name: str
    # The variables that can turn it off.
    switches: tuple[str, ...]

    @abstractmethod
    def routes(self, repo: Repo, stage: str, script: str) -> list[Route] | None:
        """How the hook file `script` leads to us. None if this manager did not write it."""

    def probe(self, repo: Repo, stage: str, route: Route) -> Probe | Diagnosis | None:
        """A diagnosis where it is bound to fail, and None where it cannot run our command alone."""
        return None

    def turned_off_by(self, repo: Repo, stage: str) -> str | None:
        return next((name for name in self.switches if repo.environment.get(name) in ("0", "false")), None)


class CallingManager(Manager):
    """One whose config holds lines of shell. Ours is a call of the `gtd-hook` that the user has installed."""

    # What tells its scripts from a person's, if it writes them over a person's own.
    script_mark: str | None = None

    @abstractmethod
    def config_in(self, repo: Repo) -> str | None:
        """The path of its config, if the project uses it and we can add to that."""

    @abstractmethod
    def enter(self, repo: Repo, config: str) -> list[str]:
        """Add our calls, and return the files that hold them."""

    def has_entry(self, repo: Repo, config: str, stage: str) -> bool:
        places = (config, os.path.join(config, stage))
        return any(calls_us(read_text(repo.path(place)), stage) for place in places)

    def write_hooks(self, repo: Repo) -> None:
        """Have it write its hook files now, if it can."""


def run_tool(
    repo: Repo, command: list[str], env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=repo.root,
        env={**repo.environment, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
