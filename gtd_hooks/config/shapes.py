"""The shapes that config values take. Each both checks a node and gives its JSON Schema."""

from __future__ import annotations

import difflib
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, ClassVar

from gtd_hooks.config.document import Mapping, Node, Scalar, Sequence
from gtd_hooks.config.faults import Fault

Schema = dict[str, Any]

# Suggestions are slow, and only the first faults are shown.
_MOST_SUGGESTIONS = 100


@dataclass(frozen=True)
class Report:
    """Collects faults, noting the state that they are in."""

    faults: list[Fault] = field(default_factory=list)
    state: str | None = None

    def add(self, node: Node, text: str) -> None:
        self.faults.append(Fault(node.file, node.line, text, self.state))

    def within(self, state: str) -> Report:
        return Report(self.faults, state)

    def suggest(self, word: str, choices: Collection[str]) -> str:
        if len(self.faults) > _MOST_SUGGESTIONS or len(word) > 100:
            return ""
        by_lower_case = {choice.lower(): choice for choice in choices}
        near = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
        return f' (did you mean "{by_lower_case[near[0]]}"?)' if near else ""


class Shape(ABC):
    @abstractmethod
    def read(self, node: Node, label: str, report: Report) -> Any:
        """The value, or None after reporting why there is none."""

    @abstractmethod
    def schema(self) -> Schema: ...


def wrong_type(node: Node, label: str, expected: str, report: Report, hint: str = "") -> None:
    if isinstance(node, Scalar):
        found = "empty" if node.is_null else f'"{node.text[:60]}"'
        if "\xa0" in node.text:
            hint += ". It holds a no-break space: type a plain one"
    else:
        found = "a list" if isinstance(node, Sequence) else "a map"
    report.add(node, f"{label} must be {expected}, not {found}{hint}")


@dataclass(frozen=True)
class Text(Shape):
    """Any scalar, as typed. `problem` says what is wrong with a value, and `pattern` tells the schema."""

    problem: Callable[[str], str | None] | None = None
    may_be_empty: bool = False
    pattern: str | None = None

    def read(self, node: Node, label: str, report: Report) -> str | None:
        if not isinstance(node, Scalar) or (node.is_null and not self.may_be_empty):
            wrong_type(node, label, "text", report)
        elif self.problem and (problem := self.problem(node.text)):
            report.add(node, f'{label} "{node.text[:60]}": {problem}')
        else:
            return node.text
        return None

    def schema(self) -> Schema:
        types = ["string", "number", "boolean", *(["null"] if self.may_be_empty else [])]
        return {"type": types, **({"pattern": self.pattern} if self.pattern else {})}


def _in_any_case(*words: str) -> Schema:
    spellings = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spellings)})$"}


class Flag(Shape):
    TRUE: ClassVar[Schema] = {"anyOf": [{"const": True}, _in_any_case("true")]}

    def read(self, node: Node, label: str, report: Report) -> bool | None:
        if isinstance(node, Scalar) and node.text.lower() in ("true", "false"):
            return node.text.lower() == "true"
        wrong_type(node, label, "true or false", report)
        return None

    def schema(self) -> Schema:
        return {"anyOf": [{"type": "boolean"}, _in_any_case("true", "false")]}


class Count(Shape):
    _SPELLING = r"\+?[0-9]{1,18}(\.0*)?"

    def read(self, node: Node, label: str, report: Report) -> int | None:
        if isinstance(node, Scalar) and re.fullmatch(self._SPELLING, node.text):
            return int(node.text.partition(".")[0])
        wrong_type(node, label, "a whole number, 0 or more", report)
        return None

    def schema(self) -> Schema:
        return {
            "type": ["integer", "string"],
            "minimum": 0,
            "exclusiveMaximum": 10**18,
            "pattern": f"^{self._SPELLING}$",
        }


class Amount(Shape):
    def read(self, node: Node, label: str, report: Report) -> float | None:
        try:
            if isinstance(node, Scalar) and 0 < float(node.text) < math.inf:
                return float(node.text)
        except ValueError:
            pass
        wrong_type(node, label, "a number above 0", report)
        return None

    def schema(self) -> Schema:
        in_quotes = r"^\s*\+?(?=[0_.]*[1-9])[0-9_]*\.?[0-9_]*([eE][-+]?[0-9]+)?\s*$"
        return {"type": ["number", "string"], "exclusiveMinimum": 0, "pattern": in_quotes}


@dataclass(frozen=True)
class Choice(Shape):
    options: tuple[str, ...]

    def read(self, node: Node, label: str, report: Report) -> str | None:
        text = node.text if isinstance(node, Scalar) else ""
        if text.lower() in self.options:
            return text.lower()
        wrong_type(node, label, " or ".join(self.options), report, report.suggest(text, self.options))
        return None

    def schema(self) -> Schema:
        return {"anyOf": [{"enum": list(self.options)}, _in_any_case(*self.options)]}


@dataclass(frozen=True)
class ListOf(Shape):
    item: Shape

    def read(self, node: Node, label: str, report: Report) -> list[Any] | None:
        if not isinstance(node, Sequence):
            wrong_type(node, label, "a list", report)
            return None
        values = [self.item.read(item, f"an item of {label}", report) for item in node.items]
        return [value for value in values if value is not None]

    def schema(self) -> Schema:
        return {"type": "array", "items": self.item.schema()}


@dataclass(frozen=True)
class MapOf(Shape):
    """A map with keys of the user's choosing. Left empty, it has no entries."""

    value: Shape
    of_states: bool = False
    key_pattern: str | None = None

    def read(self, node: Node, label: str, report: Report) -> dict[str, Any] | None:
        if isinstance(node, Scalar) and node.is_null:
            return {}
        if not isinstance(node, Mapping):
            wrong_type(node, label, "a map", report)
            return None
        if self.of_states:
            return {key: self.value.read(v, "a state", report.within(key)) for key, v in node.values.items()}
        return {key: self.value.read(v, f'"{key}" in {label}', report) for key, v in node.values.items()}

    def schema(self) -> Schema:
        names = {"propertyNames": {"pattern": self.key_pattern}} if self.key_pattern else {}
        return {"type": ["object", "null"], "additionalProperties": self.value.schema(), **names}


@dataclass(frozen=True)
class OneOrNamed(Shape):
    """One value, which is given the empty name, or a map of at least one."""

    value: Shape

    def read(self, node: Node, label: str, report: Report) -> dict[str, Any] | None:
        if isinstance(node, Scalar):
            return {"": self.value.read(node, label, report)}
        if isinstance(node, Mapping) and not node.values:
            report.add(node, f"{label} is empty, and needs at least one entry")
        return MapOf(self.value).read(node, label, report)

    def schema(self) -> Schema:
        one = self.value.schema()
        return {"anyOf": [one, {"type": "object", "additionalProperties": one, "minProperties": 1}]}


@dataclass(frozen=True)
class OneOrList(Shape):
    one: Shape
    several: ListOf

    def read(self, node: Node, label: str, report: Report) -> Any:
        if isinstance(node, Sequence) and not node.items:
            report.add(node, f"{label} is empty, and needs at least one entry")
        return (self.several if isinstance(node, Sequence) else self.one).read(node, label, report)

    def schema(self) -> Schema:
        return {"anyOf": [self.one.schema(), self.several.schema() | {"minItems": 1}]}


@dataclass(frozen=True)
class Key:
    shape: Shape
    description: str
    required: bool = False


@dataclass(frozen=True)
class Record(Shape):
    """A map with known keys. Bare text stands for the key `shorthand`, where there is one."""

    keys: dict[str, Key]
    shorthand: str | None = None
    rules: Schema = field(default_factory=dict)

    def read(self, node: Node, label: str, report: Report) -> dict[str, Any] | None:
        if self.shorthand and isinstance(node, Scalar):
            return {self.shorthand: self.keys[self.shorthand].shape.read(node, label, report)}
        if not isinstance(node, Mapping):
            wrong_type(node, label, "a map", report)
            return None
        for name in node.values.keys() - self.keys.keys():
            hint = report.suggest(name, self.keys) or f". The keys here are: {', '.join(self.keys)}"
            report.add(node.keys[name], f'unknown key "{name}"{hint}')
        for name, key in self.keys.items():
            if key.required and name not in node.values:
                report.add(node, f'{label} needs "{name}"')
        return {
            name: self.keys[name].shape.read(value, f'"{name}"', report)
            for name, value in node.values.items()
            if name in self.keys
        }

    def schema(self) -> Schema:
        properties = {
            name: {"description": k.description, **k.shape.schema()} for name, k in self.keys.items()
        }
        schema = {"type": "object", "properties": properties, "additionalProperties": False, **self.rules}
        if required := [name for name, key in self.keys.items() if key.required]:
            schema["required"] = required
        return {"anyOf": [self.keys[self.shorthand].shape.schema(), schema]} if self.shorthand else schema


@dataclass(frozen=True)
class Deferred(Shape):
    """A value that the caller checks for itself, or that is ignored."""

    described_by: Schema

    def read(self, node: Node, label: str, report: Report) -> Node:
        return node

    def schema(self) -> Schema:
        return self.described_by
