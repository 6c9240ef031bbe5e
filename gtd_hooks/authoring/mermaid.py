"""The workflow as a Mermaid state diagram."""

import re

from gtd_hooks.machine.workflow import State, Workflow

_ANY_CHANGE = "* **"
_KEYWORD = re.compile(
    "accdescr|acctitle|as|class|click|default|end|hide|href|note|root|root_end|root_start|scale|state"
    r"|statediagram|\d.*|.*direction|.*(style|classdef).*",
    re.IGNORECASE,
)
# Punctuation with a meaning in Mermaid or HTML, and words that Mermaid acts on anywhere in a line.
_SPECIAL = re.compile(
    r"[^\w ./*!()+,=@·→'?-]|(?<=-)-|d(?=irection)|s(?=tyle)|c(?=lassDef)|(?<![^\W_])_", re.IGNORECASE
)


def diagram(workflow: Workflow) -> str:
    ids = _identifiers(workflow)
    states = workflow.states.values()
    lines = [f'state "{_text(state.name)}" as {ids[state.name]}' for state in states]
    lines.append(f"[*] --> {ids[workflow.initial.name]}")
    for state in states:
        for target in dict.fromkeys(edge.target for edge in state.edges):
            lines.append(f"{ids[state.name]} --> {ids[target]} : {_text(_label(state, target))}")
        if state.is_finale:
            lines.append(f"{ids[state.name]} --> [*]")
    lines += [
        f"note right of {ids[state.name]} : {_text(summary(state))}"
        for state in states
        if not state.is_finale
    ]
    return "stateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines)


def summary(state: State) -> str:
    retry = [f"retry {state.retry.limit}→{state.retry.otherwise}"] if state.retry else []
    return " · ".join([state.actor, "check" if state.commands else state.kind, *retry])


def _label(state: State, target: str) -> str:
    """All edges to `target`, with each glob written once: `A/M a.md, C`."""
    edges = [edge for edge in state.edges if edge.target == target]
    if any(edge.pattern.text == _ANY_CHANGE and not edge.approves for edge in edges):
        # It covers the narrower patterns, which would only lengthen the label.
        edges = [e for e in edges if e.pattern.text == _ANY_CHANGE or e.pattern.is_clean or e.approves]
    statuses: dict[str, list[str]] = {}
    for edge in edges:
        glob = edge.pattern.text.removeprefix(edge.pattern.status).lstrip()
        rest = f"{glob} (approves)".lstrip() if edge.approves else glob
        statuses.setdefault(rest, []).append(edge.pattern.status)
    return ", ".join(f"{'/'.join(letters)} {rest}".rstrip() for rest, letters in statuses.items())


def _identifiers(workflow: Workflow) -> dict[str, str]:
    ids: dict[str, str] = {}
    for name in workflow.states:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        if _KEYWORD.fullmatch(stem):
            stem = f"s{len(ids)}"
        candidate, number = stem, 1
        while candidate in ids.values():
            number += 1
            candidate = f"{stem}_{number}"
        ids[name] = candidate
    return ids


def _text(text: str) -> str:
    text = _SPECIAL.sub(lambda match: f"#{ord(match.group())};", text)
    # Labels are Markdown, where a leading star would turn into a bullet, and two runs of stars into emphasis.
    text = re.sub(r"^\* ", "#42; ", text)
    return text.replace("*", "#42;") if len(re.findall(r"\*+", text)) > 1 else text
