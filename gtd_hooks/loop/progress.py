"""Showing what the loop is doing, and keeping each turn's output."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from gtd_hooks.actions.logs import new_log
from gtd_hooks.git.repo import Repo
from gtd_hooks.loop.budget import Budget, clock
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.terminal import inline, say

_END_LINES = 20
_CLEAR_LINE = "\r\x1b[K"


@dataclass(frozen=True)
class Activity:
    """A script or an agent at work. Its output goes to `log`, and `tick` redraws its status."""

    log: IO[bytes]
    tick: Callable[[], None]

    def output(self, most_bytes: int) -> str:
        with open(self.log.name, "rb") as file:
            file.seek(max(os.path.getsize(self.log.name) - most_bytes, 0))
            return file.read().decode(errors="replace")

    def ending(self) -> str:
        lines = self.output(4000).rstrip().splitlines()[-_END_LINES:]
        return "\n".join([*(f"  | {line}" for line in lines), f"All of its output: {self.log.name}"])


@contextlib.contextmanager
def activity(repo: Repo, state: State, budget: Budget, timeout: float | None) -> Iterator[Activity]:
    """On a terminal the status is one line that is redrawn. Elsewhere it is printed once."""
    started = time.monotonic()
    live = sys.stdout.isatty() and repo.environment.get("TERM") != "dumb"

    def status() -> str:
        turn = f"turn {clock(time.monotonic() - started)}" + (f"/{clock(timeout)}" if timeout else "")
        return inline(" · ".join([state.name, state.actor, *([turn] if live else []), budget.summary()]))

    def tick() -> None:
        if live:
            print(_CLEAR_LINE + status()[: shutil.get_terminal_size().columns - 1], end="", flush=True)

    if not live:
        say(f"[{datetime.now():%H:%M:%S}] {status()}")
    tick()
    try:
        with new_log(repo, state.name) as log:
            yield Activity(log, tick)
    finally:
        if live:
            print(_CLEAR_LINE, end="", flush=True)
