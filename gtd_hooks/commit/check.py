"""A check turn: run the state's script, and commit what it changed. In any doubt, there is no step."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO

from gtd_hooks import hints
from gtd_hooks.children import run_child, workspace
from gtd_hooks.commit.position import Position
from gtd_hooks.commit.refusals import describe_changes, routes
from gtd_hooks.commit.turns import Step, Taken, take_turn
from gtd_hooks.errors import GtdError
from gtd_hooks.git.changes import ignored_paths, pending_changes
from gtd_hooks.git.index import staging
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.process import decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.runner_stash import stashed_paths
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.patterns import Change
from gtd_hooks.terminal import labelled

# How bash reports a last command that was ended from outside.
_KILLED = {128 + number: number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}
_COARSE_CLOCK_SECONDS = 2

Stamp = tuple[int, ...] | None


class CheckFailed(GtdError):
    def __init__(self, position: Position, *lines: str) -> None:
        super().__init__("\n".join([f'"{position.state.name}" {lines[0]}', *lines[1:]]))

    prefix = "gtd run"


class CheckTimedOut(CheckFailed):
    pass


@dataclass(frozen=True)
class Checked:
    """`taken` is None if the script led to no turn. `stray` are changes that no pattern matches."""

    taken: Taken | None
    status: int
    stray: list[Change]

    @property
    def warnings(self) -> list[str]:
        lines = []
        if self.stray:
            lines += ["The script also changed these, which were not committed:"]
            lines += labelled("changed", describe_changes(self.stray))
            lines += ["If they are only its output, add them to .gitignore."]
        if self.status and not (
            self.taken and self.taken.verdict.move and not self.taken.verdict.move.edge.pattern.is_clean
        ):
            lines += [
                f"Warning: the script exited with {self.status} but changed no file, and only files decide."
            ]
        return lines


def run_check(
    repo: Repo,
    *,
    output: IO[bytes] | int | None = None,
    time_left: float | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Checked:
    """The script's output goes to `output`. `time_left` may cut the state's own timeout short."""
    position = Position.at_head(repo)
    state = position.state
    if state.kind != "script":
        raise CheckFailed(
            position,
            f"awaits {position.awaited}, so there is nothing scripted to run.",
            f"To see what is next: {hints.gtd('next')}",
        )
    require_no_operation(repo, "gtd run")
    pending = pending_changes(repo)
    _require_head(position, [entry.change for entry in pending if entry.tracked])
    script = position.context().content()
    named = [path for edge in state.edges if (path := edge.pattern.literal_path)]
    before = _stamps(repo, [*named, *(entry.change.path for entry in pending)])
    _outwait_coarse_clock(before[path] for path in named)

    timeout = min(filter(None, [state.timeout, time_left]), default=None)
    status = _run_script(position, script, output, timeout, tick)

    if repo.head() != position.commit:
        raise CheckFailed(position, "was left while its script ran: HEAD moved. No step was taken.")
    after = _stamps(repo, before)
    untouched = {path for path in before if before[path] == after[path]}
    changes = [e.change for e in pending_changes(repo) if e.tracked or e.change.path not in untouched]
    in_scope = {change.path for change in changes if _is_named(position, change.path)}
    # What was staged before may have been put back since, so ask what a commit would really hold.
    with staging(repo, position.commit, in_scope) as index:
        changes = [*index.changes(position.commit), *(c for c in changes if c.path not in in_scope)]
    stray = [change for change in changes if not state.edge_matching(change)]
    _require_visible(position, [path for path in named if after[path] and path not in untouched], changes)
    if changes and stray == changes:
        raise CheckFailed(
            position,
            "has no verdict: the script changed files, and none matches a pattern. No step was taken.",
            *labelled("changed", describe_changes(changes)),
            *labelled("expected", routes(state)),
            "If they are only its output, add them to .gitignore or .git/info/exclude, and run it again.",
        )
    identity = Identity(state.actor, "gtd run steps for the script")
    only = in_scope - {change.path for change in stray}
    taken = take_turn(repo, Step(identity, trailers={messages.CHECK: f"exit={status}"}, only=only))
    return Checked(taken, status, stray)


def syntax_error(script: str) -> str | None:
    """What `bash -n` has against `script`."""
    try:
        result = subprocess.run(["bash", "-n"], input=encode(script), capture_output=True)
    except FileNotFoundError:
        raise GtdError("bash is not on the PATH, and check scripts need it. Install bash.") from None
    return (decode(result.stderr).strip() or "bash -n failed") if result.returncode else None


def _is_named(position: Position, path: str) -> bool:
    return any(edge.pattern.names(path) for edge in position.state.edges)


def _require_head(position: Position, edits: list[Change]) -> None:
    unnamed = [change for change in edits if not _is_named(position, change.path)]
    unnamed += [Change("M", path) for path in stashed_paths(position.repo)]
    if unnamed:
        raise CheckFailed(
            position,
            "was not run: tracked files have uncommitted edits, so the check would not be of HEAD.",
            *labelled("edited", describe_changes(unnamed)),
            f"Put them away with `git stash`, or have a person commit them with `{hints.gtd('aside')} -a`.",
        )


def _run_script(
    position: Position,
    script: str,
    output: IO[bytes] | int | None,
    timeout: float | None,
    tick: Callable[[], None],
) -> int:
    if error := syntax_error(script):
        raise CheckFailed(position, "has a script that does not parse. No step was taken.", error)
    with workspace(position.repo.environment) as (directory, environment):
        path = os.path.join(directory, "script.sh")
        with open(path, "wb") as file:
            file.write(encode(script))
        status = run_child(
            ["bash", path],
            directory=position.repo.root,
            environment=environment,
            stdout=output,
            stderr=output,
            timeout=timeout,
            tick=tick,
        )
    if status is None:
        raise CheckTimedOut(position, f"timed out after {timeout:g} seconds. No step was taken.")
    if status < 0 or status in _KILLED:
        raise CheckFailed(
            position, f"was killed by signal {_KILLED.get(status, -status)}. No step was taken."
        )
    if status in (126, 127):
        cause = "could not be executed" if status == 126 else "was not found"
        raise CheckFailed(position, f"exited with {status}: a command {cause}. No step was taken.")
    return status


def _require_visible(position: Position, written: list[str], changes: list[Change]) -> None:
    """A verdict that git cannot see must not let a later pattern, such as C, fire in its place."""
    unseen = set(written) - {change.path for change in changes}
    matched = [change for change in changes if position.state.edge_matching(change)]
    for edge in position.state.edges:
        if matched and edge.pattern.fires(matched):
            return
        path = edge.pattern.literal_path
        if path is not None and path in unseen and (edge.pattern.status != "D" or not matched):
            if ignored_paths(position.repo, [path]):
                why, fix = "it is ignored", f"Stop ignoring it. To find the rule: git check-ignore -v {path}"
            else:
                why, fix = (
                    "its content is as before",
                    "Have the script write something new each time, such as the commit's hash.",
                )
            raise CheckFailed(
                position, f"wrote {path}, but git cannot see that: {why}. No step was taken.", fix
            )


def _stamps(repo: Repo, paths: Iterable[str]) -> dict[str, Stamp]:
    def stamp(path: str) -> Stamp:
        try:
            status = os.lstat(repo.path(path))
        except OSError:
            return None
        return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino

    return {path: stamp(path) for path in paths}


def _outwait_coarse_clock(stamps: Iterable[Stamp]) -> None:
    """Where file times come in whole seconds, a quick rewrite would look like no write at all."""
    whole = [stamp[0] / 1e9 for stamp in stamps if stamp and stamp[0] % 10**9 == 0]
    if whole:
        time.sleep(min(max(max(whole) + _COARSE_CLOCK_SECONDS - time.time(), 0), _COARSE_CLOCK_SECONDS))
