"""The processes that started this one, and those beside it."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

# The system tells a process's start only roughly.
_SLACK_SECONDS = 2


@dataclass(frozen=True)
class Ancestor:
    pid: int
    name: str | None
    cmdline: list[str] | None
    cwd: str | None
    create_time: float | None

    def has_written(self, path: str, directory: str) -> bool:
        """Whether it works in `directory`, and `path` is no older than it."""
        is_there = self.cwd is not None and os.path.realpath(self.cwd) == os.path.realpath(directory)
        return is_there and os.path.getmtime(path) >= (self.create_time or 0) - _SLACK_SECONDS


def ancestors() -> Iterator[Ancestor]:
    """Nearest first. What we may not know of one is None."""
    with contextlib.suppress(psutil.Error):
        for parent in psutil.Process().parents():
            yield Ancestor(**parent.as_dict(["pid", "name", "cmdline", "cwd", "create_time"]))


def another_git_runs_in(directory: str) -> bool:
    """One that is making a commit, and did not start us."""
    ours = {parent.pid for parent in ancestors()}
    return any(
        process.info["name"] == "git"
        and process.pid not in ours
        and "commit" in (process.info["cmdline"] or ())
        and process.info["cwd"] == os.path.realpath(directory)
        for process in psutil.process_iter(["name", "cmdline", "cwd"])
    )
