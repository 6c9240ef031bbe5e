"""Compiling a workflow's templates, with the files that they name, include and inherit."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gtd_hooks.config.document import Mapping, Node, Scalar, text_of
from gtd_hooks.config.extension import Overriding
from gtd_hooks.config.faults import Fault, FaultFound
from gtd_hooks.config.references import References, is_reference
from gtd_hooks.config.shapes import Report
from gtd_hooks.config.templates.syntax import (
    Compiled,
    TemplateFault,
    compile_template,
    with_includes,
    with_inherited,
)
from gtd_hooks.machine.workflow import CONTENT_KINDS

_FILE_KEYS = ("script", "prompt", "message", "commit")


@dataclass(frozen=True)
class _Text:
    state: str
    key: str
    text: str
    # Where the text begins.
    start: Node
    # The file that holds nothing but this text, if one does.
    path: str | None = None


class _AlreadyReported(Exception):
    """An inherited template has a fault, so nothing can be said of those that build on it."""


class Texts:
    """`layers` are the workflow and those that it extends. Each has a template syntax of its own."""

    def __init__(self, layers: list[Mapping], references: References, report: Report) -> None:
        self._references = references
        self._report = report
        self._in_eta: set[Node] = set()
        for layer in layers:
            places = list(_templates_in(layer.values.get("states")))
            named = layer.values.get("templates")
            if named.text.lower() == "eta" if isinstance(named, Scalar) else self._has_eta(places):
                self._in_eta.update(node for _, _, _, node in places)

    def compile_into(self, values: dict[str, Any], states: Mapping) -> None:
        for state, key, name, node in _templates_in(states):
            if compiled := self._compile(state, key, node):
                if key != "check":
                    values[state][key] = compiled
                elif values[state][key]:
                    values[state][key][name] = compiled

    def _has_eta(self, places: list[tuple[str, str, str, Scalar]]) -> bool:
        for state, key, _, node in places:
            # A file that is missing is reported if the workflow comes to use it.
            with contextlib.suppress(FaultFound):
                if "<%" in self._read(state, key, node).text:
                    return True
        return False

    def _compile(self, state: str, key: str, node: Scalar) -> Compiled | None:
        whole = self._with_inherited(state, key, node)
        if whole is None:
            return None
        template, source, compiled = whole
        with self._faults_in(template):
            return compiled if source == compiled[0] else compile_template(source, is_eta=False)
        return None

    def _with_inherited(self, state: str, key: str, node: Scalar) -> tuple[_Text, str, Compiled] | None:
        """Its text, its whole source, and its own part compiled. Only the last layer's whole is parsed."""
        own, inherited = (node.own, node.inherited) if isinstance(node, Overriding) else (node, None)
        is_eta = own in self._in_eta

        def inherited_source() -> str | None:
            below = self._with_inherited(state, key, inherited) if inherited else None
            if inherited and below is None:
                raise _AlreadyReported
            return below and below[1]

        with contextlib.suppress(_AlreadyReported), self._missing_file(state):
            template = self._read(state, key, node)
            with self._faults_in(template):
                text = template.text if is_eta else self._with_includes(template)
                if template.path:
                    self._references.standalone[template.path] = text
                compiled = compile_template(text, is_eta=is_eta)
                return template, compiled[0] if is_eta else with_inherited(text, inherited_source), compiled
        return None

    def _with_includes(self, template: _Text) -> str:
        def text_of_part(written: str, line: int) -> str:
            reference = Scalar(template.start.file, template.start.line + line - 1, written)
            with self._missing_file(template.state):
                part = self._read(template.state, "prompt", reference)
                with self._faults_in(replace(part, key=template.key)):
                    compile_template(part.text, is_eta=False)
                    return part.text
            return ""

        return with_includes(template.text, text_of_part)

    def _read(self, state: str, key: str, node: Scalar) -> _Text:
        if key not in _FILE_KEYS or not is_reference(node.text):
            return _Text(state, key, node.text, Node(node.file, node.line + node.block))
        path, data = self._references.follow(node)
        return _Text(state, key, text_of(path, data), Node(path, 1), path)

    @contextlib.contextmanager
    def _missing_file(self, state: str) -> Iterator[None]:
        try:
            yield
        except FaultFound as found:
            self._report.faults.append(Fault(found.fault.file, found.fault.line, found.fault.text, state))

    @contextlib.contextmanager
    def _faults_in(self, template: _Text) -> Iterator[None]:
        try:
            yield
        except TemplateFault as fault:
            place = Node(template.start.file, template.start.line + fault.line - 1)
            self._report.within(template.state).add(
                place, f"the {template.key} template does not parse: {fault}"
            )


def _templates_in(states: Node | None) -> Iterator[tuple[str, str, str, Scalar]]:
    """Each with its state, its key, and for a check the command's name."""
    for state, node in states.values.items() if isinstance(states, Mapping) else ():
        for key in (*CONTENT_KINDS, "model", "file") if isinstance(node, Mapping) else ():
            assert isinstance(node, Mapping)
            value = node.values.get(key)
            named = value.values if key == "check" and isinstance(value, Mapping) else {"": value}
            yield from ((state, key, name, text) for name, text in named.items() if isinstance(text, Scalar))
