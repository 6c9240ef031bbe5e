"""Adding to and taking from a JSON or a YAML file, with all else kept as it was typed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|/\*[\s\S]*?\*/|[][{}:,]|[^][{}\s:,"/]+|\S')
# An offset in the text, and what to insert there.
Insertion = tuple[int, str]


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


# Adding to a list in a YAML file. Text is only inserted, so the rest stays as it is.


def inserted(text: str, insertions: list[Insertion]) -> str:
    for offset, new in sorted(insertions, reverse=True):
        text = text[:offset] + new + text[offset:]
    return text


def appended(text: str, sequence: yaml.Node, block_items: list[str], flow_items: list[str]) -> Insertion:
    items = sequence.value if isinstance(sequence, yaml.SequenceNode) else []
    if getattr(sequence, "flow_style", True):
        if items:
            return items[-1].end_mark.index, ", " + ", ".join(flow_items)
        return sequence.end_mark.index - 1, ", ".join(flow_items)
    dash = text.rindex("-", 0, items[0].start_mark.index)
    column = dash - text.rfind("\n", 0, dash) - 1
    width = max(items[0].start_mark.column, column + 2)
    lead = (" " * column + "-").ljust(width)
    # The list ends where the next key starts. Blank lines and comments just above that belong to the key.
    end = text.rfind("\n", 0, sequence.end_mark.index) + 1
    above_next_key = re.search(r"(?:^(?:#.*|[ \t]*)\n)*\Z", text[:end], re.MULTILINE)
    offset = above_next_key.start() if above_next_key else end
    return offset, "".join(lead + item.replace("\n", "\n" + " " * width) + "\n" for item in block_items)
