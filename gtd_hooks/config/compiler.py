"""From config files to the plain data of a checked workflow, with every fault reported at once."""

import os
import re
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from gtd_hooks.config import keys
from gtd_hooks.config.approvals import compile_approvals
from gtd_hooks.config.constraints import check_states, expand_globs
from gtd_hooks.config.document import Mapping, Node, Scalar, merge, parse_document, text_of
from gtd_hooks.config.extension import extend
from gtd_hooks.config.faults import ConfigError, Fault, FaultFound
from gtd_hooks.config.references import References, is_reference
from gtd_hooks.config.shapes import Report, wrong_type
from gtd_hooks.config.sources import Sources
from gtd_hooks.config.texts import Texts
from gtd_hooks.git.objects import STAGED
from gtd_hooks.support import resources

MAX_STATES = 1000
MAX_LAYERS = 16
DEFAULT_WORKFLOW = "default"
_BUNDLED_INITIAL = "idle"

_LATER_GTD = (
    '"machines" belongs to gtd 8.2 and later. gtd-hooks reads the configs of gtd 3: '
    'one flat map of states, under "workflow: states:"'
)


@dataclass(frozen=True)
class Compiled:
    """`data` is what `Config` is built from. `states` and the `_keys` say where in the files each one is.

    `vars_in_globs` are those that an `allow` list takes its globs from.
    `standalone` has the files of the workflow, by path, each with what it includes written out.
    """

    data: dict[str, Any]
    states: Mapping
    var_keys: dict[str, Scalar]
    vars_in_globs: set[str]
    standalone: dict[str, str]
    owner_keys: dict[str, Scalar] = field(default_factory=dict)


def compile_config(sources: Sources, choice: str | None = None) -> Compiled:
    """`choice` names one of `workflows`, to take the place of `workflow`."""
    compiler = _Compiler(sources)
    compiled = compiler.run(choice)
    # Two workflows may share a file, and so its faults.
    faults = list({fault.show(""): fault for fault in compiler.report.faults}.values())
    if compiled and not faults:
        return compiled
    from_commit = sources.revision != STAGED and any(
        isinstance(sources.seen.get(f.file), str) for f in faults
    )
    note = "This is the config as committed. To mend it, commit the config alone." if from_commit else ""
    raise ConfigError(
        sorted(faults, key=lambda f: (f.file, f.line)), sources.root, compiler.in_repository(), note
    )


def _owner_keys(root: Mapping) -> dict[str, Scalar]:
    approvals = root.values.get("approvals")
    owners = approvals.values.get("owners") if isinstance(approvals, Mapping) else None
    return owners.keys if isinstance(owners, Mapping) else {}


class _Compiler:
    def __init__(self, sources: Sources) -> None:
        self.report = Report()
        self._sources = sources
        self._files: list[str] = []
        self._references = References(sources)
        # The bundled workflows that have been asked for, in order.
        self._bundled: list[str] = []

    def in_repository(self) -> list[str]:
        referenced = self._references.paths
        paths = [*referenced, *map(os.path.realpath, [*self._files, *referenced])]
        ours = os.path.join(resources.bundled("workflows"), "") if self._bundled else "\0"
        relative = (self._sources.in_repository(path) for path in paths if not path.startswith(ours))
        return list(dict.fromkeys(filter(None, relative)))

    def run(self, choice: str | None) -> Compiled | None:
        try:
            root = self._merged_configs()
            if not isinstance(root, Mapping):
                return None
            config = keys.CONFIG.read(root, "the config", self.report) or {}
            nodes = self._listed(root, choice)
            nodes[None] = config.get("workflow") or Scalar("", 1, DEFAULT_WORKFLOW)
            workflows = {name: self._workflow(node, root, config) for name, node in nodes.items()}
        except FaultFound as found:
            self.report.faults.append(found.fault)
            return None
        usual, chosen = workflows[None], workflows[choice]
        if usual is None or chosen is None:
            return None
        chosen.data.update(
            approvals=compile_approvals(
                root.values.get("approvals"),
                config.get("approvals"),
                usual.data["states"],
                self._references,
                self.report,
            ),
            choice=choice,
            choices=list(config.get("workflows") or ()),
            other_ends=self._ends([one for one in workflows.values() if one], config.get("workflows") or {}),
            loop=config.get("loop", {}),
            split=bool(config.get("split")),
            files=self._files,
            from_disk=[path for path, found in self._sources.seen.items() if isinstance(found, bytes)],
            in_repository=self.in_repository(),
        )
        chosen.owner_keys.update(_owner_keys(root))
        return chosen

    def _listed(self, root: Mapping, choice: str | None) -> dict[str | None, Node]:
        """Those of `workflows` that need compiling. A bundled one has no fault and no set-up file."""
        listed = root.values.get("workflows")
        listed = listed if isinstance(listed, Mapping) else Mapping(root.file, root.line)
        if choice is not None and choice not in listed.values:
            raise FaultFound(
                listed.file, listed.line, f'the cycle has chosen "{choice}", which "workflows" lacks'
            )
        for name, key in listed.keys.items():
            if not re.fullmatch(keys.WORKFLOW_NAME, name):
                self.report.add(
                    key, f'name the workflow "{name}" with letters, digits, "-", "_" and "." alone'
                )
        return {name: node for name, node in listed.values.items() if name == choice or not _is_bundled(node)}

    def _ends(self, workflows: list[Compiled], listed: dict[str, Node]) -> list[str]:
        """A turn into an initial state ends a cycle, whichever workflow reads it."""
        states = [
            (one, name, fields or {}) for one in workflows for name, fields in one.data["states"].items()
        ]
        ends = {name for _, name, fields in states if listed and fields.get("initial")}
        ends |= {_BUNDLED_INITIAL for node in listed.values() if _is_bundled(node)}
        for one, name, fields in states:
            if name in ends and fields and not fields.get("initial"):
                text = "has the name of another listed workflow's initial state. Rename one of them"
                self.report.within(name).add(one.states.keys[name], text)
        return sorted(ends)

    def _workflow(self, node: Node, root: Mapping, config: dict[str, Any]) -> Compiled | None:
        earlier = len(self._bundled)
        layers = self._layers(node)
        if not layers:
            return None
        node = reduce(lambda base, extension: extend(base, extension, self.report), layers)
        states = node.values.get("states")
        if isinstance(states, Mapping) and len(states.values) > MAX_STATES:
            self.report.add(states, f"{len(states.values):,} states are over the limit of {MAX_STATES:,}")
            return None
        workflow = keys.WORKFLOW.read(node, '"workflow"', self.report) or {}
        if not isinstance(states, Mapping):
            if states and workflow["states"] is not None:
                wrong_type(states, '"states"', "a map", self.report)
            return None
        variables = {**(workflow.get("vars") or {}), **(config.get("vars") or {})}
        var_keys = {
            name: key
            for holder in (node, root)
            if isinstance(declared := holder.values.get("vars"), Mapping)
            for name, key in declared.keys.items()
        }
        check_states(states, workflow["states"], self.report)
        in_globs = expand_globs(workflow["states"], states, variables, var_keys, self.report)
        Texts(layers, self._references, self.report).compile_into(workflow["states"], states)
        data = {
            "states": workflow["states"],
            "vars": variables,
            "bundled": next(iter(self._bundled[earlier:]), None),
            "is_extension": not layers[-1].file.startswith(resources.bundled("workflows", "")),
        }
        return Compiled(data, states, var_keys, in_globs, self._references.standalone)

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

    def _layers(self, node: Node) -> list[Mapping]:
        """The workflow and those that it extends, the base first. None of them if one is no map."""
        layers: list[Mapping] = []
        paths: list[str] = []
        while True:
            if isinstance(node, Scalar) and not node.is_null:
                path, data = self._references.follow(self._as_reference(node))
                _require_no_circle(paths, path, node)
                paths.append(path)
                self._references.standalone[path] = text_of(path, data)
                node = self._parse(path, data) or Mapping(path, 1)
            if not isinstance(node, Mapping):
                wrong_type(node, '"workflow"', "a map", self.report)
                return []
            layers.insert(0, node)
            if "extends" not in node.values:
                return layers
            node = node.values["extends"]
            if not isinstance(node, Scalar) or node.is_null:
                wrong_type(node, '"extends"', "a bundled workflow's name, or ./path.yaml", self.report)
                return []

    def _as_reference(self, node: Scalar) -> Scalar:
        if is_reference(node.text):
            return node
        names = resources.workflow_names()
        if node.text.lower() not in names:
            hint = self.report.suggest(node.text, names)
            choices = f"Choose from {', '.join(names)}, or name a file as ./path.yaml"
            raise FaultFound(
                node.file, node.line, f'no bundled workflow is called "{node.text}"{hint}. {choices}'
            )
        self._bundled.append(node.text.lower())
        return Scalar(resources.bundled("workflows", ""), 1, f"./{node.text.lower()}.yaml")


def _is_bundled(node: Node) -> bool:
    return isinstance(node, Scalar) and node.text.lower() in resources.workflow_names()


def _require_no_circle(paths: list[str], path: str, reference: Scalar) -> None:
    real = [os.path.realpath(earlier) for earlier in paths]
    if os.path.realpath(path) in real:
        circle = " → ".join(map(os.path.basename, [*paths[real.index(os.path.realpath(path)) :], path]))
        raise FaultFound(reference.file, reference.line, f'"extends" goes round in a circle: {circle}')
    if len(paths) == MAX_LAYERS:
        raise FaultFound(reference.file, reference.line, f'"extends" is over the limit of {MAX_LAYERS} files')
