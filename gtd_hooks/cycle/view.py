"""What all of this package looks at."""

from collections.abc import Hashable
from typing import Protocol

from gtd_hooks.config.model import Config
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.workflow import State


class CycleView(Hashable, Protocol):
    """A cycle, with the repository that holds it and the config that reads it."""

    repo: Repo
    config: Config
    cycle: Cycle


class Moment(CycleView, Protocol):
    """What a template of `state` sees, when the cycle ends at `head`. `Context` explains the rest."""

    head: str | None
    state: State
    files: str | None
    or_work_tree: bool
    files_read: set[str]
    files_missed: set[str]
