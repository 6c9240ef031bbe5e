"""From config files to the plain data of a checked workflow, with every fault reported at once."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from gtd_hooks.config.faults import ConfigError, Fault, FaultFound
from gtd_hooks.config.heavy import keys
from gtd_hooks.config.heavy.constraints import check_states
from gtd_hooks.config.heavy.document import Mapping, Node, Scalar, merge, parse_document, text_of
from gtd_hooks.config.heavy.shapes import Report, wrong_type
from gtd_hooks.config.sources import Sources
from gtd_hooks.git.objects import STAGED
from gtd_hooks.machine.workflow import CONTENT_KINDS
from gtd_hooks.support import resources
from gtd_hooks.templates.heavy.syntax import TemplateFault, compile_template, with_includes

MAX_STATES = 1000
DEFAULT_WORKFLOW = "default"

_LATER_GTD = (
    '"machines" belongs to gtd 8.2 and later. gtd-hooks reads the configs of gtd 3: '
    'one flat map of states, under "workflow: states:"'
)


@dataclass(frozen=True)
class Compiled:
    """`data` is what `Config` is built from. `states` says where in the files each state is.

    `standalone` has the files of the workflow, by path, each with what it includes written out.
    """

    data: dict[str, Any]
    states: Mapping
    standalone: dict[str, str]


def compile_config(sources: Sources) -> Compiled:
    compiler = _Compiler(sources)
    compiled = compiler.run()
    faults = compiler.report.faults
    if compiled and not faults:
        return compiled
    from_commit = sources.revision != STAGED and any(
        isinstance(sources.seen.get(f.file), str) for f in faults
    )
    note = "This is the config as committed. To mend it, commit the config alone." if from_commit else ""
    raise ConfigError(
        sorted(faults, key=lambda f: (f.file, f.line)), sources.root, compiler.in_repository(), note
    )


@dataclass(frozen=True)
class _TemplateText:
    state: str
    key: str
    text: str
    # Where the text begins.
    start: Node
    # The file that holds nothing but this text, if one does.
    path: str | None = None


class _Compiler:
    def __init__(self, sources: Sources) -> None:
        self.report = Report()
        self._sources = sources
        self._files: list[str] = []
        self._referenced: dict[str, None] = {}
        self._standalone: dict[str, str] = {}
        self._bundled: str | None = None

    def in_repository(self) -> list[str]:
        paths = [*self._referenced, *map(os.path.realpath, [*self._files, *self._referenced])]
        ours = os.path.join(resources.bundled("workflows"), "") if self._bundled else "\0"
        relative = (self._sources.in_repository(path) for path in paths if not path.startswith(ours))
        return list(dict.fromkeys(filter(None, relative)))

    def run(self) -> Compiled | None:
        try:
            root = self._merged_configs()
            if root is None:
                return None
            config = keys.CONFIG.read(root, "the config", self.report) or {}
            node = self._workflow_node(config.get("workflow") or Scalar("", 1, DEFAULT_WORKFLOW))
        except FaultFound as found:
            self.report.faults.append(found.fault)
            return None
        states = node.values.get("states") if isinstance(node, Mapping) else None
        if isinstance(states, Mapping) and len(states.values) > MAX_STATES:
            self.report.add(states, f"{len(states.values):,} states are over the limit of {MAX_STATES:,}")
            return None
        workflow = keys.WORKFLOW.read(node, '"workflow"', self.report) or {}
        if not isinstance(states, Mapping):
            if states and workflow["states"] is not None:
                wrong_type(states, '"states"', "a map", self.report)
            return None
        check_states(states, workflow["states"], self.report)
        self._compile_templates(states, workflow["states"], workflow.get("templates"))
        data = {
            "states": workflow["states"],
            "vars": {**(workflow.get("vars") or {}), **(config.get("vars") or {})},
            "loop": config.get("loop", {}),
            "bundled": self._bundled,
            "files": self._files,
            "in_repository": self.in_repository(),
        }
        return Compiled(data, states, self._standalone)

    def _merged_configs(self) -> Node | None:
        """None if any file could not be read: what follows from the rest would mislead."""
        layers: list[Node] = [Mapping("", 1)]
        readable = True
        for first, *others in self._sources.config_files():
            self._files.append(first)
            for other in others:
                names = f"{os.path.basename(first)} and {os.path.basename(other)}"
                self.report.faults.append(Fault(other, 1, f"two configs in one directory, {names}: keep one"))
            try:
                document = self._parse(first, self._sources.read(first) or b"")
                if document and not isinstance(document, Mapping):
                    raise FaultFound(
                        first, document.line, 'the config must be a map, with keys such as "workflow"'
                    )
                layers += [document] if document else []
            except FaultFound as found:
                self.report.faults.append(found.fault)
                readable = False
        return reduce(merge, layers) if readable else None

    def _parse(self, path: str, data: bytes) -> Node | None:
        document = parse_document(path, data, self.report.faults)
        if isinstance(document, Mapping):
            for node in (document, document.values.get("workflow")):
                if isinstance(node, Mapping) and "machines" in node.keys:
                    raise FaultFound(path, node.keys["machines"].line, _LATER_GTD)
        return document

    def _workflow_node(self, node: Node) -> Node:
        if not isinstance(node, Scalar) or node.is_null:
            return node
        if not _is_reference(node.text):
            names = resources.workflow_names()
            if node.text.lower() not in names:
                hint = self.report.suggest(node.text, names)
                choices = f"Choose from {', '.join(names)}, or name a file as ./path.yaml"
                raise FaultFound(
                    node.file, node.line, f'no bundled workflow is called "{node.text}"{hint}. {choices}'
                )
            self._bundled = node.text.lower()
            node = Scalar(resources.bundled("workflows", ""), 1, f"./{self._bundled}.yaml")
        path, data = self._follow(node)
        self._standalone[path] = text_of(path, data)
        return self._parse(path, data) or Mapping(path, 1)

    def _follow(self, reference: Scalar) -> tuple[str, bytes]:
        written = reference.text.strip()
        path = os.path.normpath(os.path.join(os.path.dirname(reference.file), written))
        if "\0" not in path:
            self._referenced[path] = None
            if (data := self._sources.read(path)) is not None:
                return path, data
        raise FaultFound(reference.file, reference.line, f'the file "{written}" does not exist')

    def _compile_templates(self, states: Mapping, values: dict[str, Any], syntax: str | None) -> None:
        texts = [
            text
            for name, node in states.values.items()
            if isinstance(node, Mapping)
            for key in (*CONTENT_KINDS, "model", "file")
            if (text := self._template_text(name, key, node.values.get(key)))
        ]
        is_eta = syntax == "eta" if syntax else any("<%" in template.text for template in texts)
        for template in texts:
            with self._faults_in(template):
                whole = template.text if is_eta else self._with_includes(template)
                values[template.state][template.key] = compile_template(whole, is_eta=is_eta)
                if template.path:
                    self._standalone[template.path] = whole

    def _with_includes(self, template: _TemplateText) -> str:
        def text_of_part(written: str, line: int) -> str:
            reference = Scalar(template.start.file, template.start.line + line - 1, written)
            part = self._template_text(template.state, "prompt", reference)
            if part:
                with self._faults_in(replace(part, key=template.key)):
                    compile_template(part.text, is_eta=False)
                    return part.text
            return ""

        return with_includes(template.text, text_of_part)

    @contextlib.contextmanager
    def _faults_in(self, template: _TemplateText) -> Iterator[None]:
        try:
            yield
        except TemplateFault as fault:
            place = Node(template.start.file, template.start.line + fault.line - 1)
            self.report.within(template.state).add(
                place, f"the {template.key} template does not parse: {fault}"
            )

    def _template_text(self, state: str, key: str, node: Node | None) -> _TemplateText | None:
        if not isinstance(node, Scalar):
            return None
        if key not in CONTENT_KINDS or not _is_reference(node.text):
            return _TemplateText(state, key, node.text, Node(node.file, node.line + node.block))
        try:
            path, data = self._follow(node)
            return _TemplateText(state, key, text_of(path, data), Node(path, 1), path)
        except FaultFound as found:
            self.report.faults.append(Fault(found.fault.file, found.fault.line, found.fault.text, state))
            return None


def _is_reference(text: str) -> bool:
    # A script of several lines may well begin with a command such as ./configure.
    return text.startswith(("./", "../")) and "\n" not in text.strip()
