"""Running a cycle's check where no turn can record it, as before a squash. It leaves no report behind."""

import contextlib
import copy
import re
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.checks.builtin import run_built_in
from gtd_hooks.checks.scripts import require_success, run_script, staying_at
from gtd_hooks.checks.suites import suite_of
from gtd_hooks.checks.watch import Watch
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.remarks import text_at
from gtd_hooks.cycle.runs import seen_by
from gtd_hooks.evidence.lab import Lab
from gtd_hooks.evidence.suite import Run
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.git.changes import pending_changes, pending_paths
from gtd_hooks.git.commits import internal_commit
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Turn
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.workflow import INFORM, OFF, State
from gtd_hooks.support.files import replace_file
from gtd_hooks.support.logs import Output
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, labelled
from gtd_hooks.support.text import read_text

# What differs between two reports of one failure: a log's name, a commit, an address and a duration.
_INCIDENTAL = re.compile(r"\S+\.log\b|\b[0-9a-f]{40,64}\b|\b0x[0-9a-f]+|\b[\d.]+ ?(m?s|sec|seconds)\b")


def red_report(
    position: Position, check: State, output: Output, timeout: float | None, spared: list[str]
) -> str | None:
    """None if the check passes on HEAD, and empty if only accepted tests fail.

    `spared` are uncommitted files that a script may run beside.
    """
    repo = position.repo
    with _put_back(repo, check.literal_paths):
        if check.commands:
            is_red = run_built_in(position, _for_its_verdict(check), output, timeout).is_red
        else:
            is_red = _script_is_red(position, check, output, timeout, spared)
        return "".join(read_text(repo.path(path)) for path in check.literal_paths) if is_red else None


def fails_only_as_before(
    position: Position, earlier: Turn, report: str, output: Output, timeout: float | None
) -> bool:
    """Whether the red `report` of HEAD has no failure that the run `earlier` lacked. In doubt it has."""
    repo, check = position.repo, position.workflow.states[earlier.script or ""]
    if earlier.old_failures:
        return not report
    reported = "".join(text_at(repo, earlier.commit.oid, path) for path in check.literal_paths)
    is_alike = bool(reported) and _alike(reported, report)
    seen = seen_by(repo, position.workflow, earlier)
    old = seen and repo.resolve(f"{seen}^{{tree}}")
    if not (old and position.commit and check.runs_in_a_copy):
        return is_alike

    def run_on(commit: str) -> Run:
        with Lab(repo, suite_of(position.context(), check), commit, output, timeout) as lab:
            run = lab.check()
            # An accepted test may stop the command before a new failure.
            if run.results.failing:
                whole = Trial(lab, run, commit).past_the_failures()
                run.results.merge(whole.results)
                run.failures += whole.failures
            return run

    now = run_on(position.commit)
    return (is_alike and not now.results.failing) or _adds_no_failure(
        now, run_on(internal_commit(repo, old, []))
    )


def _adds_no_failure(now: Run, then: Run) -> bool:
    """Tests are compared by name. Any other command must fail with the same output."""

    def failing(run: Run) -> set[object]:
        return {*run.results.failing, *run.results.broke_off}

    said = {failure.name: "\n".join(failure.output) for failure in then.failures}
    others = [failure for failure in now.failures if not (failing(now) and failure == now.of_the_tests)]
    return (
        bool(failing(now) or others)
        and failing(now) <= failing(then)
        and all(f.name in said and _alike(said[f.name], "\n".join(f.output)) for f in others)
    )


def _alike(one: str, other: str) -> bool:
    return _INCIDENTAL.sub("", one).split() == _INCIDENTAL.sub("", other).split()


def _for_its_verdict(check: State) -> State:
    """Evidence that only informs would cost further runs, and no review is left to show it."""
    bare = copy.copy(check)
    bare.evidence = OFF if check.evidence == INFORM else check.evidence
    return bare


def _script_is_red(
    position: Position, check: State, output: Output, timeout: float | None, spared: list[str]
) -> bool:
    repo, stay = position.repo, staying_at(position)

    def edited() -> list[str]:
        paths = (entry.change.path for entry in pending_changes(repo, submodule_edits=True) if entry.tracked)
        return position.workflow.code_among(path for path in paths if path not in spared)

    if edits := edited():
        raise NoVerdict(
            f"runs in your work tree, and {few(edits)} has uncommitted edits.", "Commit or stash them."
        )
    with Watch(repo, [*pending_paths(repo), *check.literal_paths], []) as watch:
        status = run_script(position, check, output, timeout)
    stay()
    if edits := edited():
        raise NoVerdict(
            "edited tracked files, so it says nothing about HEAD.",
            *labelled("edited", edits),
            "Commit what it changed, or drop it.",
        )
    changes = [entry.change for entry in pending_changes(repo) if not watch.left_alone(entry.change.path)]
    # Git sees no change in a report that is ignored, or that is the same as the committed one.
    changes += [Change(kind, path) for path in filter(watch.wrote, check.literal_paths) for kind in "AM"]
    edge = check.edge_fired_by(list(filter(check.edge_matching, changes)))
    if edge is None or not check.passes_by(edge):
        return True
    require_success(status, edge.target)
    return False


@contextlib.contextmanager
def _put_back(repo: Repo, paths: list[str]) -> Iterator[None]:
    files = [Path(repo.path(path)) for path in paths]
    before = {file: _content_of(file) for file in files}
    try:
        yield
    finally:
        for file, content in before.items():
            if _content_of(file) == content:
                continue
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(str(file), content)
            else:
                file.unlink()
                with contextlib.suppress(OSError):
                    file.parent.rmdir()


def _content_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
