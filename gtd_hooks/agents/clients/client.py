"""One call of a coding agent. Each preset says how it is started, and reads what it prints."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

# More than any real figure.
_ABSURD = 1e15
_PASSING_TROUBLE = re.compile(
    r"(?i)\b(429|50[0234]|529)\b|rate.?limit|too many requests|(usage|session|weekly) limit|hit your limit"
    r"|overloaded|resource.?exhausted|unavailable|internal.?server|timed? ?out|connection|ECONN|fetch failed"
    r"|high demand|stream disconnected"
)
_LASTING_TROUBLE = re.compile(r"(?i)\b40[13]\b|authenticat|unauthorized")
# EX_TEMPFAIL, from sysexits.h.
_TRY_AGAIN = 75


@dataclass(frozen=True)
class Request:
    """`scratch` is a directory for this call. `session` is the one to resume.

    `reported` are the figures that its last call printed.
    `checks` are the simple commands that the workflow's checks are made of. `next_check` is the whole command
    that this turn must make pass. `dollars` is what is left to spend.
    """

    root: str
    scratch: str
    prompt_file: str
    model: str | None = None
    session: str | None = None
    reported: Mapping[str, float] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    next_check: str | None = None
    dollars: float | None = None


class Client:
    """After the call, None stands for what it did not report. `words` are its closing ones."""

    # It is the first of these that is on the PATH.
    programs: ClassVar[tuple[str, ...]] = ()
    model_aliases: ClassVar[tuple[str, ...]] = ()
    # What it leaves in the work tree, as gitignore lines.
    litter: ClassVar[tuple[str, ...]] = ()
    reads_stdin = True
    can_delete = True
    # Its exit statuses for a rate limit or an outage.
    passing_statuses: ClassVar[tuple[int, ...]] = ()

    def __init__(self, request: Request) -> None:
        self.request = request
        self.cost: float | None = None
        self.tokens: float | None = None
        self.error: str | None = None
        self.session: str | None = None
        self.words = ""
        self.is_over_budget = False
        self.reported: dict[str, float] = {}

    @classmethod
    def is_model_name(cls, hint: str) -> bool:
        """Names have a version or a vendor in them. A word such as "smart" is only a hint."""
        return hint in cls.model_aliases or re.fullmatch(r"(?=.*[0-9/])\w[\w.:/@\[\]-]*", hint) is not None

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def variables(self) -> dict[str, str]:
        return {}

    def prepared(self) -> contextlib.AbstractContextManager[None]:
        """Around the call."""
        return contextlib.nullcontext()

    def read(self, line: str) -> Iterator[str]:
        """Take in a line of its output. Yields what it is doing, one file or command each."""
        if line.startswith("{"):
            with contextlib.suppress(ValueError, RecursionError):
                yield from self.read_event(json.loads(line))

    def read_event(self, event: dict[str, Any]) -> Iterable[str]:
        return ()

    def finish(self, output: str) -> None:
        """`output` is all that it printed."""

    def will_pass(self, status: int, ending: str) -> bool:
        """Whether a failure looks like a rate limit or an outage."""
        said = self.error or ending
        is_passing = _PASSING_TROUBLE.search(said) and not _LASTING_TROUBLE.search(said)
        return bool(is_passing) or status in (_TRY_AGAIN, *self.passing_statuses)

    def own_share(self, name: str, figure: float | None, *, is_running_total: bool) -> float | None:
        """What this call adds to a figure. Some clients count from the start of a resumed session."""
        if figure is None:
            return None
        self.reported[name] = figure
        earlier = self.request.reported.get(name, 0) if is_running_total else 0
        return round(figure - earlier, 9) if figure >= earlier else figure

    def option(self, flag: str, value: object) -> list[str]:
        return [flag, str(value)] if value else []

    def deed(self, tool: object, arguments: object) -> list[str]:
        """For the many tools whose arguments name a command or a file."""
        if command := text_at(arguments, "command"):
            return [f"run   {command}"]
        path = next(filter(None, (text_at(arguments, key) for key in ("file_path", "filePath", "path"))), "")
        if not path:
            return []
        verb = "edit" if re.search("(?i)write|edit|replace|create|patch|delete", str(tool)) else "read"
        return [f"{verb:<5} {path.removeprefix(os.path.join(self.request.root, ''))}"]


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def items_at(value: object, *keys: str) -> list[Any]:
    """A list's items, or a map's values."""
    found = dig(value, *keys)
    return list(found.values()) if isinstance(found, dict) else found if isinstance(found, list) else []


def total(values: Iterable[object]) -> float | None:
    """The sum of those values that are amounts, or None if none is."""
    amounts = [value for value in values if isinstance(value, int | float) and 0 <= value < _ABSURD]
    return sum(amounts) if amounts else None


def listable(commands: Iterable[str]) -> list[str]:
    """Those that can stand in a permission such as Bash(...) and mean no more than themselves."""
    return [command for command in commands if not re.search(r"[(),*?]", command)]
