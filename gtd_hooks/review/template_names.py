"""The names in templates that lay out a review."""

from collections.abc import Callable

from gtd_hooks.cycle.check_commands import set_up_of
from gtd_hooks.cycle.comments import places_of_marks
from gtd_hooks.cycle.context import Context
from gtd_hooks.cycle.costly_names import needs_recheck
from gtd_hooks.cycle.rounds import readers_review
from gtd_hooks.cycle.runs import latest_evidence
from gtd_hooks.cycle.template_files import exists, relative_path, text_if_any
from gtd_hooks.evidence.rows import as_text
from gtd_hooks.machine.answers import Answers
from gtd_hooks.machine.workflow import DEFAULT_REPORT
from gtd_hooks.review.changed_tests import for_the_reviewer
from gtd_hooks.review.follow_up import comment_rows, lost_edit_rows
from gtd_hooks.review.summary import changed_files, plain_git_for, what_was_said
from gtd_hooks.support import hints


def _evidence(context: Context) -> str:
    rows = latest_evidence(context)
    return f"{as_text(rows)}\n\n" if rows else ""


def _changed_tests(context: Context) -> str:
    return for_the_reviewer(
        context, lambda old, new: set_up_of(context.repo, context.check_commands(), old, new)
    )


def _round_summary(context: Context) -> str:
    if not context.cycle.commits:
        return ""
    gaps = [("Guide", gap) for gap in gaps_in_the_guide(context)]
    rows = as_text([*latest_evidence(context), *comment_rows(context), *lost_edit_rows(context), *gaps])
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


def answers_at(context: Context) -> Answers:
    def is_committed(path: str) -> bool:
        return bool(context.head and context.repo.objects.blob_info(context.head, path))

    file = context.file()
    return Answers(
        context.config.workflow, context.state, file and relative_path(context, file), is_committed
    )


def _approve_command(context: Context) -> str:
    if places_of_marks(context):
        return hints.gtd("approve")
    if needs_recheck(context):
        return f"{hints.gtd('run')}    # first, since code has changed since the check"
    answer = answers_at(context).yes() if context.state.takes_approval else None
    return (
        plain_git_for(answer, context.repo.root)
        if answer
        else f"{hints.gtd('status')}    # shows the ways on"
    )


def _review_commands(context: Context) -> str:
    gtd, how = hints.gtd(), f"the same as: {_approve_command(context)}"
    if places_of_marks(context):
        how = "first takes the REVIEW: comments out of the code, and checks that"
    elif needs_recheck(context):
        how = f"first checks the changed code: {gtd} run"
    return (
        f"{gtd} diff        read {'what is new, or all with --all' if readers_review(context) else 'it'}\n"
        f"{gtd} approve     {how}\n"
        f'{gtd} reply "…"   ask for changes: git commit --allow-empty -m "…"'
    )


VALUES: dict[str, Callable[[Context], object]] = {
    "weakenedTests": _changed_tests,
    "evidence": _evidence,
    "roundSummary": _round_summary,
    "approveCommand": _approve_command,
    "reviewCommands": _review_commands,
    "openQuestions": _open_questions,
}
