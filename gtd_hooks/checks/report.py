"""A built-in check's report: the file that it writes when it fails, and removes when it passes."""

import os
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.checks.scripts import CheckFailed
from gtd_hooks.git.process import encode
from gtd_hooks.machine.workflow import State
from gtd_hooks.referee.position import Position
from gtd_hooks.support.terminal import harmless, inline


@dataclass(frozen=True)
class Failure:
    """`why` is for a command that fails the check although it exited with 0."""

    name: str
    command: str
    status: int
    output: list[str]
    why: tuple[str, ...] = ()


def write_report(position: Position, check: State, failures: list[Failure], log: str) -> None:
    file = position.context(check).file() or ""
    report = Path(position.repo.path(file))
    try:
        if os.path.lexists(report):
            report.unlink()
        if failures:
            report.parent.mkdir(parents=True, exist_ok=True)
            report.write_bytes(encode(_text(position, failures, log)))
    except OSError as error:
        raise CheckFailed(position, f"cannot write {file}: {error.strerror}. No step was taken.") from None


def _text(position: Position, failures: list[Failure], log: str) -> str:
    # The commit's hash makes each report differ from the last, even where the output is the same.
    lines = ["# The check fails", "", f"- Commit: {position.commit}"]
    lines.append(f"- All output: {inline(os.path.relpath(log, position.repo.root))}")
    for failure in failures:
        lines += ["", f"# Failed: {inline(failure.name)}", ""] if failure.name else []
        lines += [f"- Command: {inline(failure.command)}", f"- Exit status: {failure.status}"]
        lines += ["", "## Why it fails all the same", "", *map(inline, failure.why)] if failure.why else []
        lines += ["", "## Output", ""] if failure.output else []
        lines += [f"    {harmless(line)}".rstrip() for line in failure.output]
    return "\n".join(lines).rstrip() + "\n"
