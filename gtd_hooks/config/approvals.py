"""Checking `approvals` against the workflow, and reading its signers."""

from typing import Any

from gtd_hooks.config.document import Mapping, Node, Scalar, Sequence, text_of
from gtd_hooks.config.faults import FaultFound
from gtd_hooks.config.references import References
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.patterns import glob_problem

# On one commit.
MOST_RECEIPTS = 16
_DEFAULTS = {"roles": {}, "count": 1, "owners": {}, "touch": False, "exempt": []}


def compile_approvals(
    node: Node | None,
    values: dict[str, Any] | None,
    states: dict[str, Any],
    files: References,
    report: Report,
) -> dict[str, Any] | None:
    if not (isinstance(node, Mapping) and values):
        return None
    approvers = list(dict.fromkeys(fields.get("actor") for fields in states.values() if _can_approve(fields)))
    if approvers:
        _check_actors(node, approvers, report)
    else:
        report.add(node, 'nothing can be approved: give the edge by which a person approves "approves: true"')
    _check_numbers(node, values, report)
    _check_owners(node.values.get("owners"), values, report)
    path, text = _signers(node.values.get("signers"), files, report)
    return {
        "signers_file": path,
        "signers": text,
        **{key: values.get(key) or default for key, default in _DEFAULTS.items()},
        "require": list(dict.fromkeys(values.get("require") or approvers)),
        "approvers": approvers,
    }


def _can_approve(state: dict[str, Any] | None) -> bool:
    edges = ((state or {}).get("on") or {}).values()
    return any(edge and edge.get("approves") for edge in edges)


def _check_actors(node: Mapping, approvers: list[str], report: Report) -> None:
    roles, required = node.values.get("roles"), node.values.get("require")
    named = [
        *(roles.keys.values() if isinstance(roles, Mapping) else ()),
        *(required.items if isinstance(required, Sequence) else ()),
    ]
    for actor in named:
        if isinstance(actor, Scalar) and actor.text not in approvers:
            hint = report.suggest(actor.text, list(filter(None, approvers)))
            report.add(actor, f'the actor "{actor.text}" has no edge with "approves: true"{hint}')


def _check_numbers(node: Mapping, values: dict[str, Any], report: Report) -> None:
    if isinstance(required := node.values.get("require"), Sequence) and not required.items:
        report.add(required, '"require" is empty, so anything would pass. Name an actor, or leave it out')
    if values.get("count") is not None and not 0 < values["count"] <= MOST_RECEIPTS:
        report.add(node.values["count"], f'"count" must be from 1 to {MOST_RECEIPTS}')


def _check_owners(owners: Node | None, values: dict[str, Any], report: Report) -> None:
    if not isinstance(owners, Mapping):
        return
    for glob, names in values["owners"].items():
        problem = "it cannot start with !" if glob.startswith("!") else glob_problem(glob)
        if problem or names == []:
            report.add(owners.keys[glob], f'"{glob}" in "owners": {problem or "name at least one person"}')


def _signers(node: Node | None, files: References, report: Report) -> tuple[str, str]:
    """The file's path and its text."""
    if isinstance(node, Scalar) and not node.is_null:
        try:
            path, data = files.follow(node)
            return path, text_of(path, data)
        except FaultFound as found:
            report.faults.append(found.fault)
    return "", ""
