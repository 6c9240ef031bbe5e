"""Running a user's commands with bash."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.support.children import end_sessions, run_child, workspace
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Capture, Output
from gtd_hooks.support.terminal import few

# How bash reports a last command that was ended from outside.
_KILLED = {128 + number: number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}


class NoVerdict(GtdError):
    """A run was neither green nor red. `fact` goes on from a subject, such as "the check"."""

    def __init__(self, fact: str, *advice: str) -> None:
        super().__init__(f"the check {fact}", *advice)
        self.fact, self.advice = fact, advice


class TimedOut(NoVerdict):
    pass


@dataclass(frozen=True)
class Ending:
    """How a command ended. `status` is None if its time ran out."""

    status: int | None
    output: bytes = b""
    is_whole: bool = True

    def own_status(self, timeout: float | None) -> int:
        """Of a command that has come to its own end."""
        if self.status is None:
            raise TimedOut(f"timed out after {timeout:g} seconds.")
        if self.status < 0 or self.status in _KILLED:
            raise NoVerdict(f"was killed by signal {_KILLED.get(self.status, -self.status)}.")
        return self.status


class Shell:
    """Runs the commands of one check. Use it in a `with` block, which ends what they have left running."""

    def __init__(
        self, directory: str, environment: Mapping[str, str], output: Output, *, ends_leftovers: bool = True
    ) -> None:
        self.directory, self._inherited = directory, environment
        self._output, self._ends_leftovers = output, ends_leftovers
        self._leaders: list[int] = []

    def __enter__(self) -> Shell:
        self._stack, log = contextlib.ExitStack(), self._output.log
        self.scratch, self.environment = self._stack.enter_context(workspace(self._inherited))
        self._capture = self._stack.enter_context(Capture(log)) if log else None
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            if self._ends_leftovers and (names := end_sessions(self._leaders)):
                self._output.tell(f"ended what the check had left running: {few(list(dict.fromkeys(names)))}")

    def run(
        self,
        script: str,
        deadline: float | None,
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Ending:
        path = os.path.join(self.scratch, f"script-{len(self._leaders)}.sh")
        Path(path).write_bytes(os.fsencode(script))
        target = self._capture.descriptor if self._capture else self._output.stream.fileno()
        status = run_child(
            ["bash", *options, path],
            directory=self.directory,
            environment={**self.environment, **(env or {})},
            stdout=target,
            stderr=target,
            timeout=deadline and deadline - time.monotonic(),
            tick=self._output.tick,
            started=self._leaders.append,
        )
        return Ending(status, *self._capture.take()) if self._capture else Ending(status)


def syntax_error(script: str) -> str | None:
    """What `bash -n` has against `script`."""
    try:
        result = subprocess.run(["bash", "-n"], input=os.fsencode(script), capture_output=True)
    except FileNotFoundError:
        raise GtdError("bash is not on the PATH, and check scripts need it. Install bash.") from None
    return (os.fsdecode(result.stderr).strip() or "bash -n failed") if result.returncode else None


def deadline_after(seconds: float | None) -> float | None:
    return seconds and time.monotonic() + seconds
