"""Showing what the loop is doing, and keeping each turn's output."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from gtd_hooks.agents.limits import Budget, clock
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.logs import new_log
from gtd_hooks.support.terminal import inline, say

_END_LINES = 20
_MOST_IN_A_LINE = 16 << 20
_MOST_IN_A_DEED = 200
_CLEAR_LINE = "\r\x1b[K"


@dataclass(frozen=True)
class Activity:
    """A script or an agent at work. Its output goes to `log`. `tick` redraws its status line."""

    log: IO[bytes]
    tick: Callable[[], None]
    tell: Callable[[str], None]

    @contextlib.contextmanager
    def showing(self, read: Callable[[str], Iterable[str]]) -> Iterator[tuple[Callable[[], None], list[str]]]:
        """Gives a tick that passes each new line of output to `read`, and the deeds that it has told of."""
        deeds: list[str] = []
        unfinished = bytearray()

        def take(lines: Iterable[bytes | bytearray]) -> None:
            for deed in (deed for line in lines for deed in read(line.decode(errors="replace").rstrip())):
                deeds.append(deed)
                self.tell(deed)

        def catch_up() -> None:
            end = os.fstat(file.fileno()).st_size
            while file.tell() < end and (data := file.read(1 << 16)):
                whole, newline, rest = data.rpartition(b"\n")
                if newline:
                    take((unfinished + whole).split(b"\n"))
                    unfinished.clear()
                unfinished.extend(rest if len(unfinished) < _MOST_IN_A_LINE else b"")
            self.tick()

        with open(self.log.name, "rb") as file:
            yield catch_up, deeds
            catch_up()
            take([unfinished])

    def output(self, most_bytes: int) -> str:
        with open(self.log.name, "rb") as file:
            file.seek(max(os.path.getsize(self.log.name) - most_bytes, 0))
            return file.read().decode(errors="replace")

    def ending(self) -> str:
        lines = self.output(4000).rstrip().splitlines()[-_END_LINES:]
        return "\n".join([*(f"  | {line[:300]}" for line in lines), f"All of its output: {self.log.name}"])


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

    def tell(deed: str) -> None:
        width = shutil.get_terminal_size().columns - 3 if live else _MOST_IN_A_DEED
        print(f"{_CLEAR_LINE if live else ''}  {inline(deed[:width])[:width]}", flush=True)

    if not live:
        say(f"[{datetime.now():%H:%M:%S}] {status()}")
    tick()
    try:
        with new_log(repo.own_file("logs"), state.name) as log:
            yield Activity(log, tick, tell)
    finally:
        if live:
            print(_CLEAR_LINE, end="", flush=True)
