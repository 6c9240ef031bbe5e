"""Running the commands of a built-in check, and writing or removing its report."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gtd_hooks.checks.scripts import CheckFailed, run_bash, syntax_error
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import encode
from gtd_hooks.git.revisions import mentions
from gtd_hooks.machine.workflow import TEST_COMMAND, State
from gtd_hooks.referee.check_commands import reader_of
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.suites.excerpt import excerpt, lines_in
from gtd_hooks.suites.not_run import why_no_test_ran
from gtd_hooks.suites.recipes import spelled_out
from gtd_hooks.support.terminal import harmless, inline, labelled

_REPORT_BUDGET = 15_000
_ENDING_BYTES = 6000
# Without CI, many runners wait for input or watch for changes.
_DEFAULTS = {"CI": "true", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Failure:
    name: str
    command: str
    status: int
    output: list[str]


def run_commands(
    position: Position, check: State, log: IO[bytes], timeout: float | None, tick: Callable[[], None]
) -> int:
    """0 if all of them pass, and 1 if any fails."""
    failures, file = (
        failures_of(position, check, log, timeout, tick),
        position.context().of(check).file() or "",
    )
    report = Path(position.repo.path(file))
    if not failures:
        _require_no_edits(position)
    try:
        if os.path.lexists(report):
            report.unlink()
        if failures:
            report.parent.mkdir(parents=True, exist_ok=True)
            report.write_bytes(encode(_report(position, failures, log.name)))
    except OSError as error:
        raise CheckFailed(position, f"cannot write {file}: {error.strerror}. No step was taken.") from None
    return 1 if failures else 0


def failures_of(
    position: Position, check: State, log: IO[bytes], timeout: float | None, tick: Callable[[], None]
) -> list[Failure]:
    """All commands are run, so that one try can mend all."""
    commands = position.context().of(check).commands()
    for name, command in commands.items():
        _require_runnable(position, check, name, command)
    started, failures = time.monotonic(), []
    for name, command in commands.items():
        log.write(encode(f"Running{f' {name}' if len(commands) > 1 else ''}: {command}\n"))
        start = os.path.getsize(log.name)
        status = run_bash(
            position,
            command,
            log,
            timeout,
            tick,
            options=("-e", "-o", "pipefail"),
            defaults=_DEFAULTS,
            spent=time.monotonic() - started,
        )
        if status:
            with open(log.name, "rb") as output:
                output.seek(max(start, os.path.getsize(log.name) - _ENDING_BYTES))
                _require_a_run(position, check, name, command, status, list(lines_in(output)))
                output.seek(start)
                failures.append(
                    Failure(name, command, status, excerpt(lines_in(output), _REPORT_BUDGET // len(commands)))
                )
    if failures and len(commands) > 1:
        log.write(encode(f"Failed: {', '.join(failure.name for failure in failures)}\n"))
    return failures


def _setting(check: State, name: str) -> str:
    if TEST_COMMAND in check.commands[name].vars:
        return f"vars.{TEST_COMMAND}"
    return f'{f"{name} in " if name else ""}the "check" of "{check.name}"'


def _require_runnable(position: Position, check: State, name: str, command: str) -> None:
    if not command and TEST_COMMAND in check.commands[name].vars:
        raise CheckFailed(
            position,
            "has no test command: none is set, and none was detected. No step was taken.",
            f"Add one to .gtdrc.yaml, and commit that file:\n  vars:\n    {TEST_COMMAND}: make test",
        )
    if error := syntax_error(command) if command else "it is empty":
        raise _not_run(position, check, name, command, error)


def _require_a_run(
    position: Position, check: State, name: str, command: str, status: int, ending: list[str]
) -> None:
    repo = position.repo

    def is_the_projects(word: str) -> bool:
        commits = filter(None, (position.commit, position.cycle.base))
        return any(mentions(repo, commit, word, besides=position.setup_paths) for commit in commits)

    commands = spelled_out(command, reader_of(repo, position.commit))
    if why := why_no_test_ran(commands, status, ending, is_the_projects):
        raise _not_run(position, check, name, command, why)


def _not_run(position: Position, check: State, name: str, command: str, why: str) -> CheckFailed:
    return CheckFailed(
        position,
        f"ran no test: {inline(why.strip())}",
        f"Check {_setting(check, name)}, and that what it needs is installed: {inline(command)}",
        "No step was taken, and the agent has lost no try.",
    )


def _require_no_edits(position: Position) -> None:
    pending = {entry.change.path: entry.change for entry in pending_changes(position.repo) if entry.tracked}
    if edited := position.workflow.code_among(pending):
        raise CheckFailed(
            position,
            "passed, but it edited tracked files, so that says nothing about HEAD. No step was taken.",
            *labelled("edited", describe_changes([pending[path] for path in edited])),
            "Have the command only check, or commit what it changed.",
        )


def _report(position: Position, failures: list[Failure], log: str) -> str:
    # The commit's hash makes each report differ from the last, even where the output is the same.
    lines = ["# The check fails", "", f"- Commit: {position.commit}"]
    lines.append(f"- All output: {inline(os.path.relpath(log, position.repo.root))}")
    for failure in failures:
        lines += ["", f"# Failed: {inline(failure.name)}", ""] if len(failures) > 1 else []
        lines += [
            f"- Command: {inline(failure.command)}",
            f"- Exit status: {failure.status}",
            "",
            "## Output",
            "",
        ]
        lines += [f"    {harmless(line)}".rstrip() for line in failure.output]
    return "\n".join(lines).rstrip() + "\n"
