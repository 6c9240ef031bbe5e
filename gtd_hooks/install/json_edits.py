"""Adding to and taking from a JSON file, with all else kept as it was typed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|/\*[\s\S]*?\*/|[][{}:,]|[^][{}\s:,"/]+|\S')


@dataclass
class Span:
    """A value at `start:end`. In an object it has a `key`, and `lead` is where that begins."""

    start: int
    end: int
    lead: int
    key: str | None = None
    children: list[Span] = field(default_factory=list)

    def child(self, key: str) -> Span | None:
        return next((child for child in reversed(self.children) if child.key == key), None)


def loads(text: str) -> object:
    return json.loads(" ".join(token.group() for token in _tokens(text)))


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token.group().startswith(("//", "/*"))]


def parse_spans(text: str) -> Span:
    """Raises ValueError unless `text` is a JSON object, but for comments."""
    try:
        if not isinstance(loads(text), dict):
            raise ValueError("it is no object")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    values = (token for token in _tokens(text) if token.group() not in ":,")
    return _value(next(values), values)


def _value(first: re.Match[str], rest: Iterator[re.Match[str]]) -> Span:
    span = Span(first.start(), first.end(), first.start())
    while first.group() in "[{":
        token = next(rest)
        if token.group() in "]}":
            span.end = token.end()
            break
        child = _value(next(rest) if first.group() == "{" else token, rest)
        child.lead, child.key = token.start(), json.loads(token.group()) if first.group() == "{" else None
        span.children.append(child)
    return span


def with_added(text: str, container: Span, key: str | None, value: object) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = re.search(r"\n([ \t]+)\S", text)
    step = unit[1] if unit else "  "
    line = text[text.rfind("\n", 0, container.start) + 1 :]
    outer = line[: len(line) - len(line.lstrip(" \t"))]
    item = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=step)
    item = f"\n{item}".replace("\n", newline + outer + step)
    if container.children:
        at = container.children[-1].end
        return f"{text[:at]},{item}{text[at:]}"
    inside = text[container.start + 1 : container.end - 1].rstrip()
    return f"{text[: container.start + 1]}{inside}{item}{newline}{outer}{text[container.end - 1 :]}"


def without(text: str, container: Span, child: Span) -> str:
    number = container.children.index(child)
    if len(container.children) == 1:
        rest = text[container.start + 1 : child.lead].strip() + text[child.end : container.end - 1].strip()
        return text[: container.start + 1] + (f"\n{rest}\n" if rest else "") + text[container.end - 1 :]
    if number:
        return text[: container.children[number - 1].end] + text[child.end :]
    return text[: child.lead] + text[container.children[1].lead :]
