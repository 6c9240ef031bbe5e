"""What all of this package looks at."""

from typing import Protocol

from gtd_hooks.config.model import Config
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Cycle


class CycleView(Protocol):
    """A cycle, with the repository that holds it and the config that reads it."""

    repo: Repo
    config: Config
    cycle: Cycle
