"""The recorded runs of a cycle's checks: which vouch for its code, what they missed, and what they show."""

from collections.abc import Collection

from gtd_hooks.cycle.view import CycleView
from gtd_hooks.evidence.rows import Row
from gtd_hooks.git.changes import changed_paths, touched_by
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle, Turn
from gtd_hooks.machine.facts import Unchecked
from gtd_hooks.machine.workflow import Workflow

_BETWEEN = " | "
_MOST_SHOWN = 8000


def last_runs(repo: Repo, workflow: Workflow, cycle: Cycle) -> list[Turn]:
    """The last recorded run of each check that followed the last turn to change code, oldest first."""
    checks, runs = workflow.checks, dict[str, Turn]()
    for turn in reversed(cycle.turns):
        if len(runs) == len(checks):
            break
        if turn.script in checks and turn.result is not None:
            runs.setdefault(turn.script or "", turn)
        elif runs and workflow.code_among(touched_by(repo, turn.commit)):
            break
    return list(runs.values())[::-1]


def find_unchecked(
    repo: Repo,
    workflow: Workflow,
    cycle: Cycle,
    content: str,
    uncommitted: Collection[str] = (),
    ignore: Collection[str] = (),
) -> Unchecked | None:
    """The first of the last checks that did not see the code in `content`: a commit, a tree or STAGED."""
    for run in last_runs(repo, workflow, cycle):
        seen = seen_by(repo, workflow, run)
        if seen is None:
            return Unchecked(run, [])
        paths = {*changed_paths(repo, seen, content), *uncommitted}
        if code := workflow.code_among(paths.difference(ignore)):
            return Unchecked(run, code)
    return None


def seen_by(repo: Repo, workflow: Workflow, check: Turn) -> str | None:
    """The files that the check vouches for. A rebase keeps its trailers, but may put other files under it."""
    checked, parent = check.trailers.get(messages.TREE), check.commit.parent
    if checked is None or parent is None or checked == repo.tree_of(parent):
        # A script may change code, as a formatter does. A built-in check never does.
        return parent if parent and workflow.states[check.script or ""].commands else check.commit.oid
    return repo.resolve(f"{checked}^{{tree}}") if checked.isalnum() else None


# The evidence as a check's turn records it: a few rows of text, so that `git log` shows them too.


def as_trailer(rows: list[Row]) -> str:
    # A test's name must not pass for a row of its own.
    return _BETWEEN.join(f"{label}: {text.replace('|', '¦')}" for label, text in rows)


def latest_evidence(view: CycleView) -> list[Row]:
    """Nothing if a check has run since, or if the code has changed."""
    rows = reviewed_evidence(view)
    return [] if rows and has_unchecked_code(view) else rows


def has_unchecked_code(view: CycleView) -> bool:
    return find_unchecked(view.repo, view.config.workflow, view.cycle, view.cycle.commits[-1].oid) is not None


def reviewed_evidence(view: CycleView) -> list[Row]:
    """It outlasts a merge, a rebase or an aside, but not a turn that has changed the code."""
    workflow = view.config.workflow
    for turn in reversed(view.cycle.turns):
        if turn.is_scripts and (recorded := turn.trailers.get(messages.EVIDENCE)):
            rows = (row.partition(": ") for row in recorded[:_MOST_SHOWN].split(_BETWEEN))
            return [(label, text) for label, _, text in rows]
        if turn.script in workflow.checks or workflow.code_among(touched_by(view.repo, turn.commit)):
            break
    return []
