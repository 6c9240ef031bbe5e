"""The Jinja environment that templates are checked and rendered in."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gtd_hooks.templates.clip import clip
from gtd_hooks.templates.values import MAX_BYTES, TOO_BIG, RenderError, Vars
from gtd_hooks.terminal import shell_quote

_MAX_BITS = 1 << 16


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """Refuse a huge result before it is built."""
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _MAX_BITS:
                raise RenderError("a number is too large")
        for sized, times in ((left, right), (right, left)):
            if (
                isinstance(sized, str | list | tuple)
                and isinstance(times, int)
                and len(sized) * times > MAX_BYTES
            ):
                raise RenderError(TOO_BIG)
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self._var(obj, attribute) if isinstance(obj, Vars) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._var(obj, str(argument)) if isinstance(obj, Vars) else super().getitem(obj, argument)

    def _var(self, variables: Vars, name: str) -> Any:
        # Never an attribute, so that a var may be called `items` or `get`.
        value = variables.get(name)
        return self.undefined(Vars.unset(name)) if value is None else value


@functools.cache
def environment() -> jinja2.Environment:
    sandbox = _Sandbox(
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        # Jinja's own `{#` would swallow shell text such as ${#list[@]}.
        comment_start_string="{{/*",
        comment_end_string="*/}}",
        # The optimizer would run filters on constants while a config is only being checked.
        optimized=False,
    )
    sandbox.filters["quote"] = lambda value: shell_quote(str(value))
    sandbox.filters["clip"] = lambda value, size: clip(str(value), int(size))
    return sandbox


def render_jinja(source: str, lookup: Callable[[str], object]) -> Iterator[str]:
    """Yields the text in pieces. `lookup` is asked only for names in the template, and may say None."""
    try:
        tree = environment().parse(source)
        values = {name: lookup(name) for name in meta.find_undeclared_variables(tree)}
        yield from (
            environment().from_string(tree).generate({k: v for k, v in values.items() if v is not None})
        )
    except (
        jinja2.TemplateError,
        ArithmeticError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise RenderError(str(error)) from None
    except MemoryError:
        raise RenderError(TOO_BIG) from None
