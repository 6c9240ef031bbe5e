"""Running a state's script, and telling a failure to run from a result."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.checks.logs import Capture, Output
from gtd_hooks.git.process import decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import State
from gtd_hooks.referee.position import Position
from gtd_hooks.support.children import end_sessions, run_child, workspace
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few

# How bash reports a last command that was ended from outside.
_KILLED = {128 + number: number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}


class CheckFailed(GtdError):
    def __init__(self, position: Position, *lines: str) -> None:
        super().__init__(f'"{position.state.name}" {lines[0]}', *lines[1:])

    prefix = "gtd run"

    @property
    def outside_a_cycle(self) -> str:
        return "the check " + str(self).partition('" ')[2].replace(" No step was taken.", "")


class CheckTimedOut(CheckFailed):
    pass


def syntax_error(script: str) -> str | None:
    """What `bash -n` has against `script`."""
    try:
        result = subprocess.run(["bash", "-n"], input=encode(script), capture_output=True)
    except FileNotFoundError:
        raise GtdError("bash is not on the PATH, and check scripts need it. Install bash.") from None
    return (decode(result.stderr).strip() or "bash -n failed") if result.returncode else None


@dataclass(frozen=True)
class Ending:
    """How a command ended. `status` is None if its time ran out."""

    status: int | None
    output: bytes = b""
    is_whole: bool = True


class Shell:
    """Runs the commands of one check. Use it in a `with` block, which ends what they have left running."""

    def __init__(self, repo: Repo, output: Output, *, ends_leftovers: bool = True) -> None:
        self._root, self._output, self._ends_leftovers = repo.root, output, ends_leftovers
        self._inherited = repo.environment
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
        Path(path).write_bytes(encode(script))
        target = self._capture.descriptor if self._capture else self._output.stream.fileno()
        status = run_child(
            ["bash", *options, path],
            directory=self._root,
            environment={**self.environment, **(env or {})},
            stdout=target,
            stderr=target,
            timeout=deadline and deadline - time.monotonic(),
            tick=self._output.tick,
            started=self._leaders.append,
        )
        return Ending(status, *self._capture.take()) if self._capture else Ending(status)


def staying_at(position: Position) -> Callable[[], None]:
    """Gives a function that requires HEAD to be where it is now. A turn must not follow it elsewhere."""
    repo, branch = position.repo, position.repo.branch()

    def require() -> None:
        if repo.head() != position.commit or repo.branch() != branch:
            was = (branch or position.commit or "").removeprefix("refs/heads/")
            raise CheckFailed(
                position, f"was left while its script ran: HEAD moved from {was}. No step was taken."
            )

    return require


def deadline_after(seconds: float | None) -> float | None:
    return seconds and time.monotonic() + seconds


def require_an_end(position: Position, status: int | None, timeout: float | None) -> int:
    """The exit status of a command that has come to its own end."""
    if status is None:
        raise CheckTimedOut(position, f"timed out after {timeout:g} seconds. No step was taken.")
    if status < 0 or status in _KILLED:
        raise CheckFailed(
            position, f"was killed by signal {_KILLED.get(status, -status)}. No step was taken."
        )
    return status


def run_script(position: Position, state: State, output: Output, timeout: float | None) -> int:
    script = position.context(state).content()
    if error := syntax_error(script):
        raise CheckFailed(position, "has a script that does not parse. No step was taken.", error)
    # A script that is no check may be there to start a server.
    with Shell(position.repo, output, ends_leftovers=state.name in position.workflow.checks) as shell:
        status = require_an_end(position, shell.run(script, deadline_after(timeout)).status, timeout)
    if status in (126, 127):
        cause = "could not be executed" if status == 126 else "was not found"
        raise CheckFailed(position, f"exited with {status}: a command {cause}. No step was taken.")
    return status
