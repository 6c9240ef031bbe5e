"""How a Python runner tells gtd of each test."""

from __future__ import annotations

import json
import os
from typing import Any

_INSIDE = "GTD_INSIDE_TESTS"


class Run:
    """One run of a runner. A runner that one of its tests starts gets no `Run`."""

    def __init__(self, runner: str, orders: dict[str, Any]) -> None:
        self._runner, os.environ[_INSIDE] = runner, "1"
        self.is_ours: bool = orders["isOurs"]
        self.left_out = set(orders["leftOut"])
        self.names = orders["names"] and set(orders["names"])
        # Opened now, since a test may replace the file system with a fake.
        self._descriptor = os.open(orders["events"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.note("start", runner=runner)

    def note(self, event: str, **details: object) -> None:
        os.write(self._descriptor, (json.dumps({"event": event, **details}) + "\n").encode())

    def end(self) -> None:
        self.note("end", runner=self._runner)
        os.close(self._descriptor)
        os.environ.pop(_INSIDE, None)


def start(runner: str) -> Run | None:
    try:
        with open(os.environ["GTD_PYTHON"]) as file:
            return None if _INSIDE in os.environ else Run(runner, json.load(file))
    except (KeyError, OSError):
        return None
