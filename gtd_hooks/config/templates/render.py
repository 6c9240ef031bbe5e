"""Rendering a template. One that only fills in names needs no Jinja."""

from __future__ import annotations

from gtd_hooks.config.templates.values import RenderError, Vars, join_within_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gtd_hooks.machine.workflow import Template


def render(template: Template, lookup: Callable[[str], object]) -> str:
    """`lookup` is asked only for names in the template, and may say None."""
    if template.parts is None:
        from gtd_hooks.config.templates.sandbox import render_jinja

        return render_jinja(template.source, lookup)
    return join_within_limit(
        _text_of(part, lookup) if n % 2 else part for n, part in enumerate(template.parts)
    )


def _text_of(name: str, lookup: Callable[[str], object]) -> str:
    whole, is_var, var = name.partition(".")
    value = lookup(whole)
    if is_var and isinstance(value, Vars):
        value = value.get(var)
    if value is None:
        raise RenderError(Vars.unset(var) if is_var else f"'{name}' is undefined")
    return str(value)
