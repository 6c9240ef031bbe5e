"""The names in templates that look into files or history. A hook loads this only for such a template."""

from __future__ import annotations

from collections.abc import Callable

from gtd_hooks.git.diffs import diff_between, diff_to_work_tree
from gtd_hooks.machine.workflow import DEFAULT_REPORT, STEERING_DIRECTORY
from gtd_hooks.referee.check_commands import check_commands, set_up_of
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.template_files import exists, read, relative_path, text_if_any
from gtd_hooks.review.diffs import hand_edits, last_diff
from gtd_hooks.review.freshness import find_unchecked
from gtd_hooks.review.remarks import asides, notes, remarked_files, remarks, versions
from gtd_hooks.review.rounds import diff_base, last_review
from gtd_hooks.support import hints


def costly_name(context: Context, name: str) -> object:
    """None for a name that templates do not have."""
    of_a_path: dict[str, Callable[[object], object]] = {
        "read": lambda path: read(context, path),
        "exists": lambda path: exists(context, path),
        "versions": lambda path: versions(context, relative_path(context, path)),
        "remarks": lambda path: remarks(context, relative_path(context, path)),
        "reviewFeedback": lambda path: _review_feedback(context, path),
    }
    values: dict[str, Callable[[Context], object]] = {
        "diffBase": _diff_base,
        "lastReview": last_review,
        "processDiff": _process_diff,
        "roundDiff": _round_diff,
        "lastDiff": last_diff,
        "handEdits": hand_edits,
        "notes": notes,
        "asides": asides,
        "remarkedFiles": remarked_files,
        "checkCommands": check_commands,
        "needsRecheck": _needs_recheck,
        "weakenedTests": _changed_tests,
        "evidence": _evidence,
        "roundSummary": _round_summary,
        "approveCommand": _approve_command,
    }
    return values[name](context) if name in values else of_a_path.get(name)


def _diff_base(context: Context) -> str:
    return diff_base(context, context.head)


def _process_diff(context: Context) -> str:
    return _diff_from(context, _diff_base(context))


def _round_diff(context: Context) -> str:
    return _diff_from(context, last_review(context) or _diff_base(context), STEERING_DIRECTORY)


def _diff_from(context: Context, start: str, without: str | None = None) -> str:
    if context.files:
        return diff_between(context.repo, start, context.files, without=without)
    return diff_to_work_tree(context.repo, start, without=without)


def _needs_recheck(context: Context) -> bool:
    head, workflow = context.head, context.config.workflow
    return bool(
        head and context.state.takes_approval and find_unchecked(context.repo, workflow, context.cycle, head)
    )


# Only a review needs what follows, so a prompt does not wait for it to load.


def _review_feedback(context: Context, path: object) -> str:
    from gtd_hooks.review.feedback import feedback_on

    return feedback_on(context.repo, context.cycle, relative_path(context, path), text_if_any(context, path))


def _evidence(context: Context) -> str:
    from gtd_hooks.review.evidence import as_text, latest_evidence

    rows = latest_evidence(context)
    return f"{as_text(rows)}\n\n" if rows else ""


def _changed_tests(context: Context, said: str = "") -> str:
    from gtd_hooks.review.changed_tests import for_the_reviewer

    return for_the_reviewer(context, lambda old, new: set_up_of(context, old, new), said)


def _round_summary(context: Context) -> str:
    from gtd_hooks.review.summary import round_summary

    summary = round_summary(context, _diff_base(context), is_red=exists(context, DEFAULT_REPORT))
    evidence = _evidence(context)
    return evidence + summary + _changed_tests(context, evidence)


def _approve_command(context: Context) -> str:
    from gtd_hooks.review.summary import approve_command

    if _needs_recheck(context):
        return f"{hints.gtd('run')}    # first, since code has changed since the check"
    return approve_command(context.state, context.repo.root, lambda path: exists(context, path))
