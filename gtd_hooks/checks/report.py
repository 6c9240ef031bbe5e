"""What a check or a script writes into the work tree. A built-in check writes only its report."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from pathlib import Path

from gtd_hooks.cycle.loose_ends import untracked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.installed import mismatches
from gtd_hooks.evidence.suite import Failure
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.copies import HeldFiles
from gtd_hooks.machine.workflow import State
from gtd_hooks.support.files import file_stamp
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, harmless, inline, warn

_COARSE_CLOCK_SECONDS = 2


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


# Seeing which files a script wrote, even where git cannot, and keeping what it wrote over.


class Watch:
    """Use it in a `with` block around the script. `at_risk` are files that no commit holds."""

    def __init__(self, repo: Repo, paths: Collection[str], at_risk: Collection[str]) -> None:
        self._repo = repo
        self._before = {path: self._stamp(path) for path in paths}
        self._at_risk = at_risk
        self._held = HeldFiles(repo, "script")

    def __enter__(self) -> Watch:
        self._held.hold(self._at_risk)
        # Where file times come in whole seconds, a quick rewrite would look like no write at all.
        whole = [stamp[0] / 1e9 for stamp in self._before.values() if stamp and stamp[0] % 10**9 == 0]
        if whole:
            time.sleep(min(max(max(whole) + _COARSE_CLOCK_SECONDS - time.time(), 0), _COARSE_CLOCK_SECONDS))
        return self

    def __exit__(self, *_: object) -> None:
        if replaced := [path for path in self._at_risk if self._held.is_lost(path)]:
            way_back = self._held.save(replaced)
            warn(f"gtd: warning: the script replaced uncommitted text in {few(replaced)}. {way_back}")
        self._held.release()

    def left_alone(self, path: str) -> bool:
        return path in self._before and self._before[path] == self._stamp(path)

    def wrote(self, path: str) -> bool:
        return self._stamp(path) is not None and not self.left_alone(path)

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        return file_stamp(self._repo.path(path))
