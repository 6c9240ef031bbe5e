"""How a Python runner tells gtd of each test."""

from __future__ import annotations

import io
import json
import os
from typing import Any


class Journal:
    """A file of JSON lines that gtd has made. If a write fails we remove it, which needs no room."""

    def __init__(self, path: str) -> None:
        # Taken now, since a test may replace these functions, or the whole file system, with a fake.
        self._path, self._remove, self._encode = path, os.unlink, json.JSONEncoder().encode
        self._file: io.FileIO | None = None
        try:
            self._file = io.FileIO(os.open(path, os.O_WRONLY | os.O_APPEND), "a", closefd=False)
        except OSError:
            self._give_up()

    def add(self, entry: dict[str, object]) -> None:
        line = self._encode(entry).encode() + b"\n"
        try:
            if self._file and self._file.write(line) != len(line):
                self._give_up()
        except OSError:
            self._give_up()

    def close(self) -> None:
        try:
            if self._file:
                os.close(self._file.fileno())
        except OSError:
            self._give_up()  # A network's disk may report a failed write only now.

    def _give_up(self) -> None:
        try:
            self._remove(self._path)
        except OSError:
            pass


class Run:
    """One run of a runner. Its tests see none of our variables, so a runner that they start gets no `Run`."""

    def __init__(self, runner: str, orders: dict[str, Any]) -> None:
        self._runner, self._hidden = runner, _hide(orders["additions"])
        self.is_ours: bool = orders["isOurs"]
        self.left_out = set(orders["leftOut"])
        self.names = orders["names"] and set(orders["names"])
        self._journal = Journal(orders["events"])
        self.note("start", runner=runner)

    def note(self, event: str, **details: object) -> None:
        self._journal.add({"event": event, **details})

    def end(self, total: int = 0, read: int = 0) -> None:
        """`total` is the runner's own count of its tests, and `read` how many of them we have seen end."""
        self.note("end", runner=self._runner, total=total, read=read)
        self._journal.close()
        os.environ.update(self._hidden)  # A script may go on to another runner.


def _hide(additions: str) -> dict[str, str]:
    """Takes what gtd has added out of each variable. Returns the values that they had."""
    with open(additions) as file:
        added = {name: text for name, text in json.load(file).items() if text in os.environ.get(name, "")}
    hidden = {name: os.environ[name] for name in added}
    for name, text in added.items():
        before, _, after = hidden[name].partition(text)
        if before or after:
            os.environ[name] = before + after[1:] if after else before[:-1]
        else:
            del os.environ[name]
    return hidden


def start(runner: str) -> Run | None:
    try:
        with open(os.environ["GTD_PYTHON"]) as file:
            return Run(runner, json.load(file))
    except (KeyError, OSError):
        return None
