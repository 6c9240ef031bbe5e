"""Running scripts and agents, such that they and their children end when we do."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import IO

import psutil

from gtd_hooks.support import hints
from gtd_hooks.support.scratch import remove_abandoned, scratch_directory

_GRACE_SECONDS = 3
_TICK_SECONDS = 0.1
# If our end of its pipe closes unannounced, as after SIGKILL, this notes the time in the file $0, halts the
# child and has its family killed. Linux gives a file an exact time only if its last one was looked at.
_WATCHDOG = """read -r pid || exit 0
read -r _ || { echo >"$0"; [ -s "$0" ]; echo >"$0"; kill -s STOP -- "-$pid"; exec "$@" "$pid"; }"""
# What git sets for hooks. With these, a test's own scratch repository would write to the real index.
_HOOK_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_IMPLICIT_WORK_TREE"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION"),
)


@contextlib.contextmanager
def workspace(environment: Mapping[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    """A scratch directory, and the environment for a child: the user's own, with `gtd` on its PATH."""
    remove_abandoned()
    with scratch_directory() as directory:
        # Our own bin directory would also put our Python ahead of the project's.
        for name, arguments in (("gtd", []), ("gtd-squash", ["squash"]), ("gtd-loop", ["loop"])):
            shim = os.path.join(directory, name)
            with open(shim, "w") as file:
                file.write(f'#!/bin/sh\nexec {shlex.join([*hints.own_command(), *arguments])} "$@"\n')
            os.chmod(shim, 0o755)
        own = users_environment(environment)
        yield directory, {**own, "PATH": os.pathsep.join([directory, own["PATH"]])}


def users_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """Without what git or a hook runner has added for us."""
    own = {name: value for name, value in environment.items() if name not in _HOOK_VARIABLES}
    if own.get("VIRTUAL_ENV") == sys.prefix and hints.in_hook_environment():
        del own["VIRTUAL_ENV"]
    return {**own, "PATH": os.pathsep.join(hints.user_path(environment.get("PATH")))}


def run_child(
    command: Sequence[str],
    *,
    directory: str,
    environment: Mapping[str, str],
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | int | None = None,
    timeout: float | None = None,
    tick: Callable[[], None] = lambda: None,
    end_leftovers: bool = False,
    death_note: str = os.devnull,
    started: Callable[[int], None] = lambda pid: None,
) -> int | None:
    """The exit status, negative for a signal, or None after a timeout. `tick` is called while we wait.

    The file `death_note` is written at the moment that we are killed, if we are.
    """
    deadline = time.monotonic() + timeout if timeout is not None else float("inf")
    with subprocess.Popen(
        ["sh", "-c", _WATCHDOG, death_note, sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        bufsize=0,
    ) as watchdog:
        assert watchdog.stdin
        child = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            watchdog.stdin.write(b"%d\n" % child.pid)
            started(child.pid)
            while (remaining := deadline - time.monotonic()) > 0:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return child.wait(min(remaining, _TICK_SECONDS))
                tick()
            return None
        finally:
            if child.poll() is None:
                family = _descendants(child.pid)
                for number in (signal.SIGTERM, signal.SIGKILL):
                    _signal_all(child.pid, family, number)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        child.wait(_GRACE_SECONDS)
            elif end_leftovers:
                _signal_all(child.pid, [], signal.SIGKILL)
            watchdog.stdin.write(b"done\n")


def end_sessions(leaders: Collection[int]) -> list[str]:
    """End what these children of ours have left running, and name it. A daemon has a session of its own."""
    members = []
    for pid in psutil.pids() if leaders else ():
        with contextlib.suppress(OSError, psutil.Error):
            members += [psutil.Process(pid)] if os.getsid(pid) in leaders else []
    # Some are only finishing, such as a `tee`.
    left, names = _still_running(members, 0.3), []
    for member in left:
        with contextlib.suppress(psutil.Error):
            names.append(member.name())
            member.terminate()
    for member in _still_running(left, _GRACE_SECONDS):
        with contextlib.suppress(psutil.Error):
            member.kill()
    _still_running(left, _GRACE_SECONDS)
    return names


def _still_running(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    """After waiting that long for them. In a container, nobody may collect those that have ended."""

    def runs(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + seconds
    while (processes := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return processes


def _descendants(pid: int) -> list[psutil.Process]:
    """Agents start their tools in process groups of their own, so the group alone is not enough."""
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _signal_all(group: int, family: list[psutil.Process], number: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, number)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.send_signal(number)


if __name__ == "__main__":
    orphan = int(sys.argv[1])
    _signal_all(orphan, _descendants(orphan), signal.SIGKILL)
