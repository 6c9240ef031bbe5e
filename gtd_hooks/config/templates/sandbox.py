"""The Jinja environment that templates are checked and rendered in."""

import contextlib
import functools
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gtd_hooks.config.templates.values import MAX_BYTES, TOO_BIG, RenderError, Vars, join_within_limit
from gtd_hooks.support.clip import clip
from gtd_hooks.support.terminal import shell_quote

_SECONDS_FOR_A_RENDER = 2
_MAX_BITS = 1 << 16
_MEMORY_FOR_A_RENDER = 384 << 20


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


def render_jinja(source: str, lookup: Callable[[str], object]) -> str:
    """`lookup` is asked only for names in the template, and may say None."""
    try:
        tree = environment().parse(source)
        names = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "load"}
        values = {name: value for name in names if (value := lookup(name)) is not None}
        clock = _Clock()
        values |= {name: clock.paused_in(value) for name, value in values.items() if callable(value)}
        with _memory_cap(), _time_cap():
            return join_within_limit(environment().from_string(tree).generate(values))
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


@contextlib.contextmanager
def _memory_cap() -> Iterator[None]:
    """Many filters and methods take a size, such as `center`. This makes them all fail fast on a huge one."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    in_use = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    # This fails where a lower limit is set already, or the system takes none.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (in_use + _MEMORY_FOR_A_RENDER, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


class _OutOfTime(BaseException):
    """Not an Exception, which Jinja may swallow."""


@contextlib.contextmanager
def _time_cap() -> Iterator[None]:
    """It counts processor time, so a busy machine makes no difference. Only the main thread gets signals."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_FOR_A_RENDER)
    try:
        yield
    except _OutOfTime:
        raise RenderError(
            f"it is over the limit of {_SECONDS_FOR_A_RENDER} seconds. Shorten its loops"
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


class _Clock:
    """The first call with a given path is our work, not the template's. Later ones cost nothing."""

    def __init__(self) -> None:
        # Kept here, since the kernel rounds its timer up each time that it is set.
        self._deadline = time.process_time() + _SECONDS_FOR_A_RENDER

    def paused_in(self, function: Callable[..., object]) -> Callable[..., object]:
        @functools.cache
        def call(path: str) -> object:
            is_timed, began = signal.setitimer(signal.ITIMER_VIRTUAL, 0)[0], time.process_time()
            value = function(path)
            # Even so each costs a little, or a loop over many paths could run for ever.
            self._deadline += time.process_time() - began - 0.0002
            if is_timed:
                if (left := self._deadline - time.process_time()) <= 0:
                    raise _OutOfTime
                signal.setitimer(signal.ITIMER_VIRTUAL, max(left, 0.001))
            return value

        return lambda path: call(str(path))
