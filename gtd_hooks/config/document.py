"""Reading YAML 1.2 or JSON into nodes that know their file and line. Every scalar stays text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from gtd_hooks.config.faults import Fault, FaultFound
from gtd_hooks.support.text import NotText, decode_text

MAX_DEPTH = 32
MAX_NODES = 100_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:"]+')
_TOO_DEEP = f"nesting is over the limit of {MAX_DEPTH} levels"


@dataclass(eq=False)
class Node:
    file: str
    line: int


@dataclass(eq=False)
class Scalar(Node):
    text: str
    plain: bool = True
    # A block scalar's text starts on the line below its key.
    block: bool = False

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in ("", "~", "null", "Null", "NULL")


@dataclass(eq=False)
class Sequence(Node):
    items: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class Mapping(Node):
    values: dict[str, Node] = field(default_factory=dict)
    keys: dict[str, Scalar] = field(default_factory=dict)


def text_of(file: str, data: bytes) -> str:
    try:
        return decode_text(data)
    except NotText as error:
        raise FaultFound(file, error.line, str(error)) from None


def parse_document(file: str, data: bytes, faults: list[Fault]) -> Node | None:
    """The document's root, or None if it is empty. Faults that reading can go on after join `faults`."""
    text = text_of(file, data)
    json_error = None
    if text.lstrip().startswith("{"):
        try:
            json.loads(text, parse_int=str)
            return _Builder(file, _json_events(text), faults).document()
        except RecursionError:
            raise FaultFound(file, 1, _TOO_DEEP) from None
        except json.JSONDecodeError as error:
            json_error = FaultFound(file, error.lineno, f"not valid JSON: {error.msg}")
    try:
        return _Builder(file, _yaml_events(text), faults).document()
    except yaml.YAMLError as error:
        raise json_error or _yaml_fault(file, text, error) from None


def merge(outer: Node, inner: Node) -> Node:
    """Key by key, with `inner` winning."""
    if not (isinstance(outer, Mapping) and isinstance(inner, Mapping)):
        return inner
    merged = Mapping(inner.file, inner.line, dict(outer.values), {**outer.keys, **inner.keys})
    for key, value in inner.values.items():
        merged.values[key] = merge(outer.values[key], value) if key in outer.values else value
    return merged


Events = Iterator[tuple[yaml.Event, int]]


def _yaml_events(text: str) -> Events:
    for event in yaml.parse(text, Loader=_LOADER):
        yield event, event.start_mark.line + 1 if event.start_mark else 1


def _json_events(text: str) -> Events:
    """The events of text that is known to be valid JSON, which YAML parsers do not all accept."""
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match.group()
        if token == "\n":
            line += 1
        elif token == "{":
            yield yaml.MappingStartEvent(None, None, True), line
        elif token == "[":
            yield yaml.SequenceStartEvent(None, None, True), line
        elif token in "]}":
            yield yaml.CollectionEndEvent(), line
        elif token[0] == '"':
            value = json.loads(token).encode(errors="replace").decode()
            yield yaml.ScalarEvent(None, None, (False, True), value, style='"'), line
        else:
            yield yaml.ScalarEvent(None, None, (True, False), token), line


def _yaml_fault(file: str, text: str, error: yaml.YAMLError) -> FaultFound:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        return FaultFound(file, line, "not valid YAML: it holds a control character. Remove it.")
    number = error.problem_mark.line
    if "nesting depth" in (error.problem or ""):
        return FaultFound(file, number + 1, _TOO_DEEP)
    source = "".join(text.split("\n")[number : number + 1])
    hint = _hint(text, source, error.context or "")
    return FaultFound(file, number + 1, f"not valid YAML: {error.problem}{hint}")


def _hint(text: str, line: str, context: str) -> str:
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return ". Indent with spaces, not tabs"
    if line.startswith("```"):
        return ". Remove the Markdown fence"
    if text.lstrip().startswith(("//", "/*")):
        return ". JSON has no comments, and YAML's start with #"
    if "alias" in context:
        return '. Put text that starts with * in quotes, as in "* **"'
    if "tag" in context:
        return ". Put text that starts with ! in quotes"
    return ". Put a template in quotes, or in a | block" if "{{" in line or "{%" in line else ""


class _Builder:
    """Builds nodes from events, and stops as soon as a limit is passed."""

    def __init__(self, file: str, events: Events, faults: list[Fault]) -> None:
        self._file = file
        self._events = events
        self._faults = faults
        self._nodes = 0
        self._deepest = 0
        # Each anchor's node, with the nodes and the levels that it expands to.
        self._anchors: dict[str, tuple[Node, int, int]] = {}

    def document(self) -> Node | None:
        root = None
        for event, line in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, line, 0)
                if isinstance(node, Scalar) and node.is_null:
                    continue
                if root:
                    raise FaultFound(self._file, line, "a second YAML document starts here: remove the ---")
                root = node
        return root

    def _node(self, event: yaml.Event, line: int, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise FaultFound(
                    self._file, line, f"the alias *{event.anchor} has no complete anchor above it"
                )
            node, size, levels = self._anchors[event.anchor]
            self._grow(line, size, depth + levels)
            return node
        nodes_before, deepest_before, self._deepest = self._nodes, self._deepest, depth
        tag = getattr(event, "tag", None)
        if tag and not tag.startswith("tag:yaml.org,"):
            raise FaultFound(
                self._file, line, f'"{tag}" is read as a YAML tag. Put text that starts with ! in quotes'
            )
        if isinstance(event, yaml.ScalarEvent):
            self._grow(line, 1, depth)
            node = Scalar(self._file, line, event.value, not event.style, event.style in ("|", ">"))
        else:
            self._grow(line, 1, depth + 1)
            children = list(self._children(depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Sequence(self._file, line, children) if is_list else self._mapping(line, children)
        if event.anchor:
            self._anchors[event.anchor] = (node, self._nodes - nodes_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        for event, line in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self._node(event, line, depth)

    def _mapping(self, line: int, children: list[Node]) -> Mapping:
        mapping = Mapping(self._file, line)
        inherited: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                text = "a key must be text. If this is a template, put it in quotes"
                self._faults.append(Fault(self._file, key.line, text))
            elif key.plain and key.text == "<<":
                inherited += value.items if isinstance(value, Sequence) else [value]
            elif key.text in mapping.keys:
                text = f'duplicate key "{key.text}", first on line {mapping.keys[key.text].line}'
                self._faults.append(Fault(self._file, key.line, text))
            else:
                mapping.keys[key.text], mapping.values[key.text] = key, value
        for source in inherited:
            if not isinstance(source, Mapping):
                raise FaultFound(self._file, source.line, "<< takes a map, or a list of maps")
            for name, value in source.values.items():
                mapping.keys.setdefault(name, source.keys[name])
                mapping.values.setdefault(name, value)
        return mapping

    def _grow(self, line: int, nodes: int, depth: int) -> None:
        self._nodes += nodes
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise FaultFound(self._file, line, _TOO_DEEP)
        if self._nodes > MAX_NODES:
            raise FaultFound(
                self._file, line, f"over the limit of {MAX_NODES:,} nodes, with aliases expanded"
            )
