"""The rules that tie a workflow's keys and states together."""

import re
from collections.abc import Iterator
from typing import Any

from gtd_hooks.config import keys
from gtd_hooks.config.document import Mapping, Node, Scalar, Sequence
from gtd_hooks.config.shapes import Report
from gtd_hooks.machine.finding_kinds import UNHELD
from gtd_hooks.machine.identity import AGENT
from gtd_hooks.machine.messages import name_problem
from gtd_hooks.machine.patterns import Pattern, glob_problem
from gtd_hooks.machine.workflow import (
    CONTENT_KINDS,
    DEFAULT_REPORT,
    EARLIER_TEST_GLOBS,
    REQUIRE,
    TEST_GLOBS,
    TEST_PATHS,
)

_FROM_VAR = re.compile(r"(!?)\{\{\s*vars\.(\w+)\s*\}\}")


def check_states(states: Mapping, values: dict[str, Any], report: Report) -> None:
    """`values` is what the shapes read from `states`, with None for whatever they refused."""
    for name, node in states.values.items():
        within = report.within(name)
        if problem := name_problem(name, is_actor=False):
            within.add(states.keys[name], f"the name could not be read back from a subject: {problem}")
        if isinstance(node, Mapping):
            _check_keys(states.keys[name], node, values[name], within)
            _check_patterns(node, within)
            _check_approvals(node, values[name], within)
            for role, target in _references(node):
                if target.text not in values:
                    hint = within.suggest(target.text, values)
                    within.add(target, f'{role} "{target.text}" is not a defined state{hint}')
    initial = [name for name, fields in values.items() if fields and fields.get("initial")]
    if len(initial) == 1:
        _check_reachable(states, initial[0], report)
    elif not initial:
        report.add(states, 'no state is initial: exactly one needs "initial: true"')
    for name in initial[1:]:
        report.within(name).add(states.keys[name], f'exactly one state may be initial, and "{initial[0]}" is')


def _not_one_content(name: Scalar, node: Mapping, contents: list[str]) -> str:
    inherited = [kind for kind in contents if node.keys[kind].file != name.file]
    hint = f'. To drop the inherited one, write "{inherited[0]}: null"' if inherited else ""
    return (
        f"needs exactly one of {', '.join(CONTENT_KINDS)}, but has {' and '.join(contents) or 'none'}{hint}"
    )


def _check_keys(name: Scalar, node: Mapping, fields: dict[str, Any], report: Report) -> None:
    contents = [kind for kind in CONTENT_KINDS if kind in fields]
    if len(contents) != 1:
        report.add(name, _not_one_content(name, node, contents))
    # A value that its shape refused is None here, and counts, so that one fault does not draw a second.
    present = {key for key, value in fields.items() if value is not False}
    if "commit" not in contents and "actor" not in present:
        report.add(name, 'needs an "actor": who may step here')
    if contents == ["check"]:
        _check_report(node.values.get("file"), report)
    for key, complaint in _complaints(contents, present, fields).items():
        if key in present:
            report.add(node.keys[key], f'"{key}" {complaint}')


def _complaints(contents: list[str], present: set[str], fields: dict[str, Any]) -> dict[str, str]:
    """For each key that this state may not have, why."""
    misplaced = {need.key: need.complaint for need in keys.NEEDS if present.isdisjoint(need.others)}
    if contents == ["commit"]:
        misplaced |= dict.fromkeys(keys.NOT_ON_COMMIT_STATES, "is not allowed on a commit state")
    if contents == ["check"]:
        misplaced |= dict.fromkeys(
            keys.NOT_ON_CHECKS, 'does not go with "check", which has "pass" and "fail"'
        )
        misplaced |= _at_odds_with_the_evidence(fields)
    return misplaced


def _check_report(file: Node | None, report: Report) -> None:
    if not isinstance(file, Scalar):
        return
    is_plain = not any(mark in file.text for mark in ("*", "{{", "{%", "<%", "\0")) and file.text[:1] != "!"
    parts = file.text.lower().split("/")
    if not is_plain or file.text != file.text.strip() or not {"", ".", "..", ".git"}.isdisjoint(parts):
        report.add(
            file, f'the "file" of a check must be a plain path from the root, such as {DEFAULT_REPORT}'
        )


def _check_approvals(state: Mapping, fields: dict[str, Any], report: Report) -> None:
    for pattern, edge in (fields.get("on") or {}).items():
        if edge and edge.get("approves") and ("message" not in fields or fields.get("actor") == AGENT):
            place = _child(_child(_child(state, "on"), pattern), "approves") or state
            report.add(place, 'only a person approves, so "approves" belongs in a person\'s "message" state')


def _check_patterns(state: Mapping, report: Report) -> None:
    edges = state.values.get("on")
    for key in edges.keys.values() if isinstance(edges, Mapping) else ():
        try:
            Pattern(key.text)
        except ValueError as error:
            report.add(key, f'bad pattern "{key.text}": {error}')


def _references(state: Node) -> Iterator[tuple[str, Scalar]]:
    """Each state name that `state` mentions, with the role that it has there."""
    edges, retry = _child(state, "on"), _child(state, "retry")
    reset = _child(retry, "reset")
    targets = edges.values.values() if isinstance(edges, Mapping) else ()
    mentions = [
        *(("target", _child(target, "to") or target) for target in targets),
        *((key, _child(state, key)) for key in ("pass", "fail")),
        ("retry.otherwise", _child(retry, "otherwise")),
        *(("retry.reset", item) for item in (reset.items if isinstance(reset, Sequence) else ())),
    ]
    return ((role, node) for role, node in mentions if isinstance(node, Scalar) and not node.is_null)


def _check_reachable(states: Mapping, initial: str, report: Report) -> None:
    reached = {initial}
    queue = [initial]
    while queue:
        for role, target in _references(states.values[queue.pop()]):
            if role != "retry.reset" and target.text in states.values and target.text not in reached:
                reached.add(target.text)
                queue.append(target.text)
    for name, key in states.keys.items():
        if name not in reached:
            report.within(name).add(key, f'is unreachable from "{initial}": route to it, or remove it')


def _child(node: Node | None, key: str) -> Node | None:
    return node.values.get(key) if isinstance(node, Mapping) else None


def _at_odds_with_the_evidence(fields: dict[str, Any]) -> dict[str, str]:
    evidence = fields.get("evidence")
    kinds = evidence if isinstance(evidence, list | tuple) else ()
    if fields.get("inPlace") and (kinds or evidence == REQUIRE or fields.get("mutants")):
        return {
            "inPlace": 'compares nothing, so it goes with neither "mutants" nor evidence that is required'
        }
    if UNHELD in kinds and not fields.get("mutants"):
        return {"evidence": f'names {UNHELD}, which is found only with "mutants: true"'}
    return {}


# `allow` lists that take globs from a var. Only the config's own value counts: an agent can set GTD_VAR_.


def expand_globs(
    values: dict[str, Any],
    states: Mapping,
    variables: dict[str, str],
    places: dict[str, Scalar],
    report: Report,
) -> set[str]:
    """Changes `values` and `variables` in place, and returns the vars that it used."""
    used = set[str]()
    earlier = dict(variables)
    if TEST_PATHS in variables and not variables[TEST_PATHS]:
        variables[TEST_PATHS], earlier[TEST_PATHS] = " ".join(TEST_GLOBS), " ".join(EARLIER_TEST_GLOBS)
    for name, fields in values.items():
        if fields and fields.get("allow"):
            for var in _expand(fields, variables, earlier):
                if var in variables:
                    used.add(var)
                else:
                    hint = report.suggest(var, variables)
                    report.within(name).add(states.keys[name], f'"allow" uses the unset var "{var}"{hint}')
    _check_globs(used, variables, places, report)
    return used


def _expand(fields: dict[str, Any], variables: dict[str, str], earlier: dict[str, str]) -> list[str]:
    """Returns the vars that the state names. `earlier` has the values by which old turns stay legal."""
    items = fields["allow"]
    named = list(filter(None, map(_FROM_VAR.fullmatch, items)))
    for sign, var in (match.groups() for match in named):
        if var == TEST_PATHS:
            fields["allows_tests"] = not sign
    fields["allow"], old = _globs_of(items, variables), _globs_of(items, earlier)
    if old != fields["allow"]:
        fields["allowed_earlier"] = old
    return [match[2] for match in named]


def _globs_of(items: list[str], variables: dict[str, str]) -> list[str]:
    globs = []
    for item in items:
        named = _FROM_VAR.fullmatch(item)
        globs += _signed(named[1], (variables.get(named[2]) or "").split()) if named else [item]
    return globs


def _check_globs(
    used: set[str], variables: dict[str, str], places: dict[str, Scalar], report: Report
) -> None:
    for var in sorted(used):
        for glob in (variables[var] or "").split():
            if problem := glob_problem(glob.removeprefix("!")):
                report.add(places[var], f'"{glob}" in the var "{var}": {problem}')


def _signed(sign: str, globs: list[str]) -> list[str]:
    return [f"{sign}{glob}".removeprefix("!!") for glob in globs]
