"""The evidence as a check's turn records it: a few rows of text, so that `git log` shows them too."""

from gtd_hooks.evidence.rows import Row
from gtd_hooks.machine import messages
from gtd_hooks.review.freshness import find_unchecked
from gtd_hooks.review.view import CycleView

_BETWEEN = " | "
_MOST_SHOWN = 8000


def as_trailer(rows: list[Row]) -> str:
    # A test's name must not pass for a row of its own.
    return _BETWEEN.join(f"{label}: {text.replace('|', '¦')}" for label, text in rows)


def latest_evidence(view: CycleView) -> list[Row]:
    """Nothing if a check has run since, or if the code has changed."""
    workflow, cycle = view.config.workflow, view.cycle
    for turn in reversed(cycle.turns):
        if turn.is_scripts and (recorded := turn.trailers.get(messages.EVIDENCE)):
            if find_unchecked(view.repo, workflow, cycle, cycle.commits[-1].oid):
                break
            rows = (row.partition(": ") for row in recorded[:_MOST_SHOWN].split(_BETWEEN))
            return [(label, text) for label, _, text in rows]
        if turn.script in workflow.checks:
            break
    return []
