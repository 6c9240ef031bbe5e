"""The names in templates that look into files or history. A hook loads this only for such a template."""

from collections.abc import Callable
from functools import lru_cache

from gtd_hooks.git.diffs import diff_between, diff_to_work_tree
from gtd_hooks.machine.answers import Answers
from gtd_hooks.machine.workflow import DEFAULT_REPORT, STEERING_DIRECTORY
from gtd_hooks.referee.check_commands import check_commands, set_up_of
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.template_files import exists, read, relative_path, text_if_any
from gtd_hooks.review.freshness import find_unchecked
from gtd_hooks.review.remarks import asides, hand_edits, last_diff, notes, remarked_files, remarks, versions
from gtd_hooks.review.rounds import diff_base, last_review, readers_review
from gtd_hooks.support import hints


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


@lru_cache(maxsize=1)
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
    from gtd_hooks.evidence.rows import as_text
    from gtd_hooks.review.evidence import latest_evidence

    rows = latest_evidence(context)
    return f"{as_text(rows)}\n\n" if rows else ""


def _changed_tests(context: Context) -> str:
    from gtd_hooks.review.changed_tests import for_the_reviewer

    return for_the_reviewer(context, lambda old, new: set_up_of(context, old, new))


def _round_summary(context: Context) -> str:
    from gtd_hooks.evidence.rows import as_text
    from gtd_hooks.review.evidence import latest_evidence
    from gtd_hooks.review.summary import changed_files, what_was_said

    if not context.cycle.commits:
        return ""
    rows = as_text([*latest_evidence(context), *(("Guide", gap) for gap in gaps_in_the_guide(context))])
    paragraphs = [
        changed_files(context),
        rows,
        *what_was_said(context, is_red=exists(context, DEFAULT_REPORT)),
    ]
    return "".join(f"{text}\n\n" for text in paragraphs if text) + _changed_tests(context)


def gaps_in_the_guide(context: Context) -> list[str]:
    text = text_if_any(context, context.file()) if context.state.mode == "review" else None
    if text is None:
        return []
    from gtd_hooks.review.guide import gaps_in_guide

    return gaps_in_guide(context, text)


def _open_questions(context: Context) -> str:
    from gtd_hooks.review.guide import open_questions

    return open_questions(text_if_any(context, context.file()) or "") if context.state.mode == "qa" else ""


def _decisions(context: Context) -> str:
    from gtd_hooks.review.decisions import decisions_as_text

    return decisions_as_text(context)


def _request(context: Context) -> str:
    from gtd_hooks.review.summary import request_line

    return request_line(context)


def answers_at(context: Context) -> Answers:
    def is_committed(path: str) -> bool:
        return bool(context.head and context.repo.objects.blob_info(context.head, path))

    file = context.file()
    return Answers(
        context.config.workflow, context.state, file and relative_path(context, file), is_committed
    )


def _approve_command(context: Context) -> str:
    from gtd_hooks.review.summary import plain_git_for

    if _needs_recheck(context):
        return f"{hints.gtd('run')}    # first, since code has changed since the check"
    answer = answers_at(context).yes() if context.state.takes_approval else None
    return (
        plain_git_for(answer, context.repo.root)
        if answer
        else f"{hints.gtd('status')}    # shows the ways on"
    )


def _review_commands(context: Context) -> str:
    gtd, how = hints.gtd(), f"the same as: {_approve_command(context)}"
    if _needs_recheck(context):
        how = f"first checks the changed code: {gtd} run"
    return (
        f"{gtd} diff        read {'what is new, or all with --all' if readers_review(context) else 'it'}\n"
        f"{gtd} approve     {how}\n"
        f'{gtd} reply "…"   ask for changes: git commit --allow-empty -m "…"'
    )


OF_A_PATH: dict[str, Callable[[Context, object], object]] = {
    "read": read,
    "exists": exists,
    "versions": lambda context, path: versions(context, relative_path(context, path)),
    "remarks": lambda context, path: remarks(context, relative_path(context, path)),
    "reviewFeedback": _review_feedback,
}
COSTLY_VALUES: dict[str, Callable[[Context], object]] = {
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
    "reviewCommands": _review_commands,
    "request": _request,
    "decisions": _decisions,
    "openQuestions": _open_questions,
}


def costly_name(context: Context, name: str) -> object:
    """None for a name that templates do not have."""
    if name in OF_A_PATH:
        return lambda path: OF_A_PATH[name](context, path)
    return COSTLY_VALUES[name](context) if name in COSTLY_VALUES else None
