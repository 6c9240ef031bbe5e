"""The report that a red check leaves for the agent."""

import os
from pathlib import Path

from gtd_hooks.checks.watch import Watch
from gtd_hooks.cycle.loose_ends import untracked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.installed import mismatches
from gtd_hooks.evidence.suite import Failure
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import encode
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, harmless, inline


def write_report(position: Position, check: State, failures: list[Failure], experiments: Experiments) -> None:
    """A person may have written a hint into the last one, even while the check ran."""
    repo, file = position.repo, position.context(check).file() or ""
    report, pending = Path(repo.path(file)), pending_changes(repo)
    text = _text(position, failures, experiments, untracked_code(position, pending)) if failures else None
    try:
        with Watch(repo, [], [entry.change.path for entry in pending if entry.change.path == file]):
            if os.path.lexists(report):
                report.unlink()
            if text:
                report.parent.mkdir(parents=True, exist_ok=True)
                report.write_bytes(encode(text))
    except OSError as error:
        raise NoVerdict(f"cannot write {file}: {error.strerror}.") from None


def _text(position: Position, failures: list[Failure], experiments: Experiments, untracked: list[str]) -> str:
    log = experiments.lab.output.log
    assert log
    # The commit's hash makes each report differ from the last, even where the output is the same.
    lines = ["# The check fails", "", f"- Commit: {position.commit}"]
    lines.append(f"- All output: {inline(os.path.relpath(log.name, position.repo.root))}")
    if not experiments.suite.in_place and untracked:
        lines.append(
            f"- It ran in a copy of that commit, which lacks these untracked files: {few(untracked, 10)}"
        )
    lines += [f"- Note that {inline(mismatch)}" for mismatch in mismatches(experiments)]
    for failure in failures:
        lines += ["", f"# Failed: {inline(failure.name)}", ""] if failure.name else []
        lines += [f"- Command: {inline(failure.command)}", f"- Exit status: {failure.status}"]
        lines += ["", "## Why it fails all the same", "", *map(inline, failure.why)] if failure.why else []
        lines += ["", "## Output", ""] if failure.output else []
        lines += [f"    {harmless(line)}".rstrip() for line in failure.output]
    return "\n".join(lines).rstrip() + "\n"
