"""A state's prompt, message or script, with all the names that a template may use."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.cycle.context import Context


def content_of(context: Context) -> str:
    return context.content(_of_a_review)


def _of_a_review(context: Context, name: str) -> object:
    from gtd_hooks.review.template_names import VALUES

    return VALUES[name](context)
