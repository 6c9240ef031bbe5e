"""The report that a red check leaves for the agent."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.checks.watch import Watch
from gtd_hooks.cycle.loose_ends import untracked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.installed import mismatches
from gtd_hooks.evidence.lab import HOW_TO_FETCH, Incomplete
from gtd_hooks.evidence.results import Test, said_of
from gtd_hooks.evidence.suite import Failure
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import encode
from gtd_hooks.machine.workflow import OFF, State
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, harmless, inline

_ALL_ARE_OLD = """
# Nothing new fails

{} without your change too. If the request is to mend that, mend it. Otherwise change nothing,
say why, and end your turn. A person then decides.
"""


def write_report(
    position: Position, check: State, failures: list[Failure], trial: Trial, old: list[Test]
) -> None:
    """`old` are the failing tests, if all fail at the base too.

    A person may have written a hint into the last report, even while the check ran.
    """
    repo, file = position.repo, position.context(check).file() or ""
    report, pending = Path(repo.path(file)), pending_changes(repo)
    text = _text(position, check, failures, trial, untracked_code(position, pending)) if failures else None
    if text and old:
        text += _ALL_ARE_OLD.format(inline(said_of(old, "fails", "fail")))
    try:
        with Watch(repo, [], [entry.change.path for entry in pending if entry.change.path == file]):
            if os.path.lexists(report):
                report.unlink()
            if text:
                report.parent.mkdir(parents=True, exist_ok=True)
                report.write_bytes(encode(text))
    except OSError as error:
        raise NoVerdict(f"cannot write {file}: {error.strerror}.") from None


def _text(
    position: Position, check: State, failures: list[Failure], trial: Trial, untracked: list[str]
) -> str:
    log = trial.lab.output.log
    assert log
    # The commit's hash makes each report differ from the last, even where the output is the same.
    lines = ["# The check fails", "", f"- Commit: {position.commit}"]
    lines.append(f"- All output: {inline(os.path.relpath(log.name, position.repo.root))}")
    if not trial.suite.in_place and untracked:
        lines.append(
            f"- It ran in a copy of that commit, which lacks these untracked files: {few(untracked, 10)}"
        )
    if trial.now.are_read:
        lines.append(f"- Read from {few(list(dict.fromkeys(trial.now.runners)))}: {trial.now.tally}")
    hints = what_the_copy_may_explain(trial, may_run_again=check.evidence != OFF)
    lines += [f"- {hint}" for hint in hints]
    lines += [f"- Note that {inline(mismatch)}" for mismatch in mismatches(trial)]
    for failure in failures:
        lines += ["", f"# Failed: {inline(failure.name)}", ""] if failure.name else []
        lines += [f"- Command: {inline(failure.command)}", f"- Exit status: {failure.status}"]
        lines += ["", "## Why it fails all the same", "", *map(inline, failure.why)] if failure.why else []
        lines += ["", "## Output", ""] if failure.output else []
        lines += [f"    {harmless(line)}".rstrip() for line in failure.output]
    return "\n".join(lines).rstrip() + "\n"


def what_the_copy_may_explain(trial: Trial, *, may_run_again: bool = True) -> Iterator[str]:
    """For a red run. We do not guess which of these is the cause."""
    if trial.suite.in_place:
        return
    if missing := trial.own_run.unfetched:
        yield f"The copy lacks {few(missing)}, which this clone has not fetched. To fetch it: {HOW_TO_FETCH}"
    if left_out := sorted(trial.lab.copy.belongings.left_out):
        yield f'The copy leaves out these ignored paths, which the key "copy" can add: {few(left_out, 10)}'
    with contextlib.suppress(Incomplete):
        if may_run_again and (old := trial.old_failures):
            yield (
                f"{said_of(old, 'fails', 'fail')} at the base too. If that is not so in your checkout, "
                'the copy may be the cause: see the check\'s keys "copy" and "inPlace".'
            )
