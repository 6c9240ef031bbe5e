"""What every command that writes does first."""

import contextlib
import fcntl
import math
import os
import time
from collections.abc import Iterator
from io import FileIO

from gtd_hooks.cycle.position import position_at
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import outside_checkout, widen_checkout, widening
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.machine.workflow import STEERING_DIRECTORY, Workflow
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.processes import ancestors
from gtd_hooks.support.terminal import few, shell_quote, warn
from gtd_hooks.support.text import read_text

_FILE = "loop.lock"


@contextlib.contextmanager
def repo_to_write(action: str, *, dry_run: bool = False) -> Iterator[Repo]:
    with Repo() as repo, contextlib.nullcontext() if dry_run else no_loop_beside(repo, action):
        if not dry_run:
            take_in_steering_files(repo)
        yield repo


def take_in_steering_files(repo: Repo) -> None:
    """Git neither checks out nor stages what a sparse checkout leaves out."""
    position = position_at(repo, repo.head()) if repo.is_enabled("core.sparsecheckout") else None
    if position and (places := missing_places(repo, position.workflow)):
        widen_checkout(repo, places)
        warn(f"gtd: added {few(places)} to the sparse checkout, since the workflow keeps its files there.")


# Whether a sparse checkout has room for the files that a workflow routes on.


def missing_places(repo: Repo, workflow: Workflow) -> list[str]:
    """What must be added to the sparse checkout, if this is one."""
    states = workflow.states.values()
    named = {edge.pattern.literal_path for state in states for edge in state.edges}
    named |= {s.file.parts[0] for s in states if s.file and s.file.parts and len(s.file.parts) == 1}
    if any(edge.pattern.glob.text.startswith(STEERING_DIRECTORY) for state in states for edge in state.edges):
        named.add(f"{STEERING_DIRECTORY}any")
    paths = {os.path.normpath(path) for path in named if path and "\0" not in path}
    return widening(
        repo, outside_checkout(repo, [path for path in paths if not path.startswith(("/", ".."))])
    )


def sparse_problem(repo: Repo, workflow: Workflow) -> tuple[str, str] | None:
    """The problem, and its fix."""
    places = " ".join(map(shell_quote, missing_places(repo, workflow)))
    problem = f"this sparse checkout leaves out {places}, where the workflow keeps its files"
    return (problem, f"git sparse-checkout add {places}") if places else None


# One loop per work tree, and no command that writes beside it.
#
# The lock is the kernel's, so it ends with its process. A loop holds it alone, and commands share it.


@contextlib.contextmanager
def loop_lock(repo: Repo, *, patiently: bool = False) -> Iterator[None]:
    # `is_running` holds the lock for a moment, which must not pass for a loop.
    with _alone(repo, seconds=math.inf if patiently else 0.2) as is_ours:
        if not is_ours and is_running(repo):
            raise GtdError(f"a loop is already running in this work tree.\n{_how_to_stop(repo)}")
        if not is_ours:
            raise GtdError("another gtd command is at work in this work tree. Wait for it to end.")
        yield


def hook_lock(repo: Repo) -> contextlib.AbstractContextManager[bool]:
    """For the hook of an agent's session. It waits a little, since another session's hook soon ends."""
    return _alone(repo, seconds=5)


@contextlib.contextmanager
def _alone(repo: Repo, *, seconds: float) -> Iterator[bool]:
    """Gives whether it got the lock."""
    deadline = time.monotonic() + seconds
    with _open(repo) as file:
        while not (is_ours := _acquire(file.fileno(), fcntl.LOCK_EX)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if is_ours:
            file.truncate(0)
            file.write(b"%d" % os.getpid())
        yield is_ours


@contextlib.contextmanager
def no_loop_beside(repo: Repo, action: str) -> Iterator[None]:
    """The loop's own agents and scripts may go ahead: it judges what they did."""
    with _open(repo) as file:
        if not (
            _acquire(file.fileno(), fcntl.LOCK_SH)
            or repo.environment.get(LOOP_TURN)
            or _holder(repo) in (str(parent.pid) for parent in ancestors())
        ):
            raise GtdError(
                f"{action} is refused while a loop is running in this work tree.\n{_how_to_stop(repo)}"
            )
        yield


def is_running(repo: Repo) -> bool:
    try:
        with open(repo.own_file(_FILE), "rb") as file:
            return not _acquire(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _open(repo: Repo) -> FileIO:
    os.makedirs(repo.own_file(), exist_ok=True)
    return open(repo.own_file(_FILE), "a+b", buffering=0)


def _holder(repo: Repo) -> str:
    return read_text(repo.own_file(_FILE))


def _how_to_stop(repo: Repo) -> str:
    pid = _holder(repo)
    return "Wait for it, or stop it with Ctrl-C in its terminal" + (
        f", or with: kill {pid}" if pid.isdecimal() else "."
    )


def _acquire(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
