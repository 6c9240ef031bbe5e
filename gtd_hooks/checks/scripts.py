"""Running a state's script, and telling a failure to run from a result."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from gtd_hooks.git.process import decode, encode
from gtd_hooks.referee.position import Position
from gtd_hooks.support.children import run_child, workspace
from gtd_hooks.support.errors import GtdError

# How bash reports a last command that was ended from outside.
_KILLED = {128 + number: number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}


class CheckFailed(GtdError):
    def __init__(self, position: Position, *lines: str) -> None:
        super().__init__("\n".join([f'"{position.state.name}" {lines[0]}', *lines[1:]]))

    prefix = "gtd run"


class CheckTimedOut(CheckFailed):
    pass


def syntax_error(script: str) -> str | None:
    """What `bash -n` has against `script`."""
    try:
        result = subprocess.run(["bash", "-n"], input=encode(script), capture_output=True)
    except FileNotFoundError:
        raise GtdError("bash is not on the PATH, and check scripts need it. Install bash.") from None
    return (decode(result.stderr).strip() or "bash -n failed") if result.returncode else None


def run_script(
    position: Position,
    script: str,
    output: IO[bytes] | int | None,
    timeout: float | None,
    tick: Callable[[], None],
) -> int:
    if error := syntax_error(script):
        raise CheckFailed(position, "has a script that does not parse. No step was taken.", error)
    status = run_bash(position, script, output, timeout, tick)
    if status in (126, 127):
        cause = "could not be executed" if status == 126 else "was not found"
        raise CheckFailed(position, f"exited with {status}: a command {cause}. No step was taken.")
    return status


def run_bash(
    position: Position,
    script: str,
    output: IO[bytes] | int | None,
    timeout: float | None,
    tick: Callable[[], None],
    *,
    options: Sequence[str] = (),
    defaults: Mapping[str, str] | None = None,
    spent: float = 0,
) -> int:
    """`defaults` are variables to set where the user has not. `spent` is what is gone of `timeout`."""
    with workspace(position.repo.environment) as (directory, environment):
        path = os.path.join(directory, "script.sh")
        with open(path, "wb") as file:
            file.write(encode(script))
        status = run_child(
            ["bash", *options, path],
            directory=position.repo.root,
            environment=environment | {k: v for k, v in (defaults or {}).items() if not environment.get(k)},
            stdout=output,
            stderr=output,
            timeout=timeout and timeout - spent,
            tick=tick,
        )
    if status is None:
        raise CheckTimedOut(position, f"timed out after {timeout:g} seconds. No step was taken.")
    if status < 0 or status in _KILLED:
        raise CheckFailed(
            position, f"was killed by signal {_KILLED.get(status, -status)}. No step was taken."
        )
    return status
