"""What a reviewer must know before believing a green check."""

import re
from collections.abc import Callable
from itertools import pairwise

from gtd_hooks.cycle.foundation import foundation_of
from gtd_hooks.cycle.line_history import UNDONE, LineHistory
from gtd_hooks.cycle.rounds import this_round
from gtd_hooks.cycle.runs import last_runs
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import changes_between, renames_between
from gtd_hooks.machine import messages
from gtd_hooks.machine.patterns import Change
from gtd_hooks.project.set_up import SetUp, changes_set_up
from gtd_hooks.support.terminal import few, first_rows, inline

_MOST_LISTED = 200
_IMPORT = re.compile(r"(?:import|from|use) |const .*= require\(")
_VERBS = {"A": "added", "M": "changed", "D": "deleted"}


def for_the_reviewer(view: CycleView, set_up_at: Callable[[str, str], SetUp]) -> str:
    """Paragraphs, or nothing. `set_up_at` tells how the tests run at either of two commits."""
    repo, cycle = view.repo, view.cycle
    if not cycle.commits:
        return ""
    old, new = foundation_of(repo, cycle).tree, cycle.commits[-1].oid
    set_up = set_up_at(old, new)
    runs = last_runs(repo, view.config.workflow, cycle)
    unseen = dict.fromkeys(run.trailers[messages.UNSEEN] for run in runs if messages.UNSEEN in run.trailers)
    red = [run.commit.oid[:7] for run in runs if not (run.is_green or cycle.has_accepted(run))]
    paragraphs = [
        *(f"THE CHECK IS RED ({oid}). To approve is to accept that." for oid in red),
        *_suspect_greens(view, set_up),
        *_changes_to_the_tests(view, set_up, old, new),
        *(f"The check may have leant on files that no commit holds: {inline(paths)}" for paths in unseen),
    ]
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs if paragraph)


def _changes_to_the_tests(view: CycleView, set_up: SetUp, old: str, new: str) -> list[str]:
    changes, is_test_file = _code_changes(view, old, new), view.config.test_globs.includes
    steering = [c for c in changes if _steers_tests(view, set_up, c, old, new)]
    tests = [c for c in changes if c.status != "A" and is_test_file(c.path) and c not in steering]
    tests = [change for change in tests if change.status == "D" or _lost_a_line(view, change.path, old, new)]
    renames = _renames(view, old, new, [*tests, *steering])
    return [
        _listing("Existing test files that this cycle changed:", tests, renames),
        _listing("Changes to how the tests run:", steering, renames),
    ]


def _lost_a_line(view: CycleView, path: str, old: str, new: str) -> bool:
    """An import that only names more does not count. A file that we cannot read as lines does."""
    history = LineHistory(view.repo)
    before, after = history.version(old, path), history.version(new, path)
    for removed, added in history.hunks(before, after):
        words = set(re.findall(r"\w+", " ".join(after.code[added.start : added.stop])))
        for line in before.code[removed.start : removed.stop]:
            if line.strip() and not (_IMPORT.match(line) and words.issuperset(re.findall(r"\w+", line))):
                return True
    return not (before.code or after.code)


def _code_changes(view: CycleView, old: str, new: str) -> list[Change]:
    changes = changes_between(view.repo, old, new)
    code = set(view.config.workflow.code_among(change.path for change in changes))
    return [change for change in changes if change.path in code]


def _steers_tests(view: CycleView, set_up: SetUp, change: Change, old: str, new: str) -> bool:
    path = change.path
    if not set_up.may_rest_on(path):
        return path in view.config.setup_paths
    return changes_set_up(view.repo, set_up, path, old, new)


def _suspect_greens(view: CycleView, set_up: SetUp) -> list[str]:
    runs = view.cycle.runs_of(view.config.workflow.checks)
    found = []
    for red, green in pairwise(runs):
        if green.is_green and not red.is_green:
            old, new = red.commit.oid, green.commit.oid
            if how := _without_a_fix(view, set_up, old, new):
                lead = "Warning:" if new in this_round(view) else "In an earlier round,"
                found.append(f"{lead} red ({old[:7]}) became green ({new[:7]}) {how}")
    return found[-5:]


def _without_a_fix(view: CycleView, set_up: SetUp, old: str, new: str) -> str | None:
    """What has changed, unless that is code under test."""
    changes, is_test_file = _code_changes(view, old, new), view.config.test_globs.includes
    if not changes:
        return "with no change to any tracked code."
    were_tests = {
        target for source, target in _renames(view, old, new, changes).items() if is_test_file(source)
    }
    if all(
        is_test_file(c.path) or c.path in were_tests or _steers_tests(view, set_up, c, old, new)
        for c in changes
    ):
        standing = [change.path for change in changes if not _is_undone(view, change.path, old, new)]
        return f"by changes to the tests, or to how they run, alone: {few(standing)}" if standing else None
    return None


def _is_undone(view: CycleView, path: str, old: str, new: str) -> bool:
    objects, head = view.repo.objects, view.cycle.commits[-1].oid
    fates = {fate for _, fate in LineHistory(view.repo).fates(old, new, path, head)}
    return fates == {UNDONE} or objects.blob_id(old, path) == objects.blob_id(head, path) != objects.blob_id(
        new, path
    )


def _renames(view: CycleView, old: str, new: str, changes: list[Change]) -> dict[str, str]:
    return renames_between(view.repo, old, new) if any(c.status == "D" for c in changes) else {}


def _listing(heading: str, changes: list[Change], renames: dict[str, str]) -> str:
    rows = [
        f"renamed  {c.path} → {renames[c.path]}" if c.path in renames else f"{_VERBS[c.status]:<8} {c.path}"
        for c in changes
    ]
    return "\n  ".join([heading, *first_rows(rows, _MOST_LISTED)]) if rows else ""
