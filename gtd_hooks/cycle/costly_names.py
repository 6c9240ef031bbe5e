"""The names in templates that look into files or history. A hook loads this only for such a template."""

from collections.abc import Callable
from functools import lru_cache

from gtd_hooks.cycle.comments import for_templates, places_of_marks
from gtd_hooks.cycle.remarks import (
    asides,
    hand_edits,
    last_diff,
    notes,
    remarked_files,
    remarks,
    requests,
    versions,
)
from gtd_hooks.cycle.rounds import diff_base, last_review
from gtd_hooks.cycle.runs import find_unchecked
from gtd_hooks.cycle.template_files import exists, read, relative_path, text_if_any
from gtd_hooks.cycle.view import Moment
from gtd_hooks.git.diffs import diff_between, diff_to_work_tree
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.support.terminal import shortened


def _diff_base(context: Moment) -> str:
    return diff_base(context, context.head)


def _process_diff(context: Moment) -> str:
    return _diff_from(context, _diff_base(context))


def _round_diff(context: Moment) -> str:
    return _diff_from(context, last_review(context) or _diff_base(context), STEERING_DIRECTORY)


def _diff_from(context: Moment, start: str, without: str | None = None) -> str:
    if context.files:
        return diff_between(context.repo, start, context.files, without=without)
    return diff_to_work_tree(context.repo, start, without=without)


@lru_cache(maxsize=1)
def needs_recheck(context: Moment) -> bool:
    head, workflow = context.head, context.config.workflow
    return bool(
        head and context.state.takes_approval and find_unchecked(context.repo, workflow, context.cycle, head)
    )


def _request(context: Moment) -> str:
    first = next(iter(requests(context)), context.cycle.turns[0].note if context.cycle.turns else "")
    return shortened(first.partition("\n")[0].lstrip("# \t"), 120)


# These load a Markdown parser, which a prompt without them does not wait for.


def _review_feedback(context: Moment, path: object) -> str:
    from gtd_hooks.cycle.feedback import feedback_on

    return feedback_on(context.repo, context.cycle, relative_path(context, path), text_if_any(context, path))


def _decisions(context: Moment) -> str:
    from gtd_hooks.cycle.decisions import decisions_as_text

    return decisions_as_text(context)


OF_A_PATH: dict[str, Callable[[Moment, object], object]] = {
    "read": read,
    "exists": exists,
    "versions": lambda context, path: versions(context, relative_path(context, path)),
    "remarks": lambda context, path: remarks(context, relative_path(context, path)),
    "reviewFeedback": _review_feedback,
}
COSTLY_VALUES: dict[str, Callable[[Moment], object]] = {
    "diffBase": _diff_base,
    "lastReview": last_review,
    "processDiff": _process_diff,
    "roundDiff": _round_diff,
    "lastDiff": last_diff,
    "handEdits": hand_edits,
    "notes": notes,
    "comments": for_templates,
    "commentsInCode": places_of_marks,
    "asides": asides,
    "remarkedFiles": remarked_files,
    "needsRecheck": needs_recheck,
    "request": _request,
    "decisions": _decisions,
}


def costly_name(context: Moment, name: str) -> object:
    """None for a name that templates do not have."""
    if name in OF_A_PATH:
        return lambda path: OF_A_PATH[name](context, path)
    return COSTLY_VALUES[name](context) if name in COSTLY_VALUES else None
