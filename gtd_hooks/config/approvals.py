"""Checking `approvals` against the workflow, and reading its signers."""

from typing import Any

from gtd_hooks.config.document import Mapping, Node, Scalar, Sequence, text_of
from gtd_hooks.config.faults import FaultFound
from gtd_hooks.config.references import References
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.patterns import glob_problem

# On one commit.
MOST_RECEIPTS = 16


def compile_approvals(
    node: Node | None,
    values: dict[str, Any] | None,
    states: dict[str, Any],
    files: References,
    report: Report,
) -> dict[str, Any] | None:
    if not (isinstance(node, Mapping) and values):
        return None
    approvers = {
        fields.get("actor"): None
        for fields in states.values()
        if fields and any(edge and edge.get("approves") for edge in (fields.get("on") or {}).values())
    }
    if not approvers:
        report.add(node, 'nothing can be approved: give the edge by which a person approves "approves: true"')
    roles, required = node.values.get("roles"), node.values.get("require")
    named = [
        *(roles.keys.values() if isinstance(roles, Mapping) else ()),
        *(required.items if isinstance(required, Sequence) else ()),
    ]
    for actor in named:
        if approvers and isinstance(actor, Scalar) and actor.text not in approvers:
            hint = report.suggest(actor.text, list(filter(None, approvers)))
            report.add(actor, f'the actor "{actor.text}" has no edge with "approves: true"{hint}')
    if isinstance(required, Sequence) and not required.items:
        report.add(required, '"require" is empty, so anything would pass. Name an actor, or leave it out')
    if values.get("count") is not None and not 0 < values["count"] <= MOST_RECEIPTS:
        report.add(node.values["count"], f'"count" must be from 1 to {MOST_RECEIPTS}')
    if isinstance(owners := node.values.get("owners"), Mapping):
        for glob, names in values["owners"].items():
            problem = "it cannot start with !" if glob.startswith("!") else glob_problem(glob)
            if problem or names == []:
                report.add(
                    owners.keys[glob], f'"{glob}" in "owners": {problem or "name at least one person"}'
                )
    signers, path, text = node.values.get("signers"), "", ""
    if isinstance(signers, Scalar) and not signers.is_null:
        try:
            path, data = files.follow(signers)
            text = text_of(path, data)
        except FaultFound as found:
            report.faults.append(found.fault)
    return {
        "signers_file": path,
        "signers": text,
        "roles": values.get("roles") or {},
        "require": list(dict.fromkeys(values.get("require") or approvers)),
        "approvers": list(approvers),
        "count": values.get("count") or 1,
        "owners": values.get("owners") or {},
        "touch": bool(values.get("touch")),
        "exempt": values.get("exempt") or [],
    }
