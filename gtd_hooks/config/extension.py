"""Laying a workflow over the one that it extends."""

from dataclasses import dataclass

from gtd_hooks.config.document import Mapping, Node, Scalar, merge
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.workflow import CONTENT_KINDS, QUESTION

# The maps in a state whose order counts. There, what is new comes first, so that no catch-all shadows it.
_ORDERED = ("on", "check")


@dataclass(eq=False)
class Overriding(Scalar):
    """Text that takes the place of `inherited`, which it may bring back with `super()`."""

    own: Scalar | None = None
    inherited: Scalar | None = None


def extend(base: Mapping, extension: Mapping, report: Report) -> Mapping:
    merged = merge(base, extension)
    assert isinstance(merged, Mapping)
    inherited, changes = base.values.get("states"), extension.values.get("states")
    if isinstance(inherited, Mapping) and isinstance(changes, Mapping):
        merged.values["states"] = _overlay_map(inherited, changes, (), report)
    elif inherited and isinstance(changes, Scalar) and changes.is_null:
        merged.values["states"] = inherited
    return merged


def _overlay(old: Node | None, new: Node, path: tuple[str, ...], report: Report) -> Node:
    """`path` leads from "states" to the two nodes."""
    if len(path) == 3 and path[1] == "on" and old:
        old, new = _spelled_out(old), _spelled_out(new)
    if isinstance(new, Mapping):
        return _overlay_map(old if isinstance(old, Mapping) else Mapping("", 1), new, path, report)
    if isinstance(old, Scalar) and isinstance(new, Scalar) and path[1:] and path[1] in CONTENT_KINDS:
        return Overriding(new.file, new.line, new.text, new.plain, new.block, new, old)
    return new


def _overlay_map(old: Mapping, new: Mapping, path: tuple[str, ...], report: Report) -> Mapping:
    merged = Mapping(new.file, new.line)
    for key in _keys_in_order(old, new, path):
        value = new.values.get(key)
        if isinstance(value, Scalar) and value.is_null:
            if key not in old.values:
                hint = report.suggest(key, old.values)
                within = report.within(path[0]) if path else report
                within.add(new.keys[key], f'null removes what is inherited, and there is no "{key}"{hint}')
            continue
        merged.keys[key] = new.keys.get(key) or old.keys[key]
        merged.values[key] = (
            _overlay(old.values.get(key), value, (*path, key), report) if value else old.values[key]
        )
    return merged


def _keys_in_order(old: Mapping, new: Mapping, path: tuple[str, ...]) -> list[str]:
    first = []
    if len(path) == 2 and path[1] in _ORDERED:
        first = [key for key in new.values if key not in old.values or _repeats_a_question(key, old, new)]
    return list(dict.fromkeys([*first, *old.values, *new.values]))


def _repeats_a_question(pattern: str, old: Mapping, new: Mapping) -> bool:
    """Such an edge stands where it is repeated, so that a new edge need not take the question."""
    was, now = _spelled_out(old.values[pattern]), _spelled_out(new.values[pattern])
    targets = [edge.values.get("to") for edge in (was, now) if isinstance(edge, Mapping)]
    texts = [target.text for target in targets if isinstance(target, Scalar)]
    return pattern.endswith(f" {QUESTION}") and len(texts) == 2 and texts[0] == texts[1]


def _spelled_out(edge: Node) -> Node:
    """An edge that only names another target keeps its other keys, `approves` above all."""
    if not isinstance(edge, Scalar):
        return edge
    return Mapping(edge.file, edge.line, {"to": edge}, {"to": Scalar(edge.file, edge.line, "to")})
