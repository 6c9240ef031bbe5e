"""The workflow as a Mermaid state diagram."""

from __future__ import annotations

import re

from gtd_hooks.machine.workflow import State, Workflow

_KEYWORDS = {
    "accdescr",
    "acctitle",
    "as",
    "class",
    "classdef",
    "click",
    "default",
    "direction",
    "end",
    "hide",
    "href",
    "note",
    "root",
    "root_end",
    "root_start",
    "scale",
    "state",
    "statediagram",
    "style",
}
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
        for edge in state.edges:
            label = _text(edge.pattern.text) + (" (approves)" if edge.approves else "")
            lines.append(f"{ids[state.name]} --> {ids[edge.target]} : {label}")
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


def _identifiers(workflow: Workflow) -> dict[str, str]:
    ids: dict[str, str] = {}
    for name in workflow.states:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        if (
            stem.lower() in _KEYWORDS
            or stem[0].isdigit()
            or re.search("direction$|style|classdef", stem.lower())
        ):
            stem = f"s{len(ids)}"
        candidate, number = stem, 1
        while candidate in ids.values():
            number += 1
            candidate = f"{stem}_{number}"
        ids[name] = candidate
    return ids


def _text(text: str) -> str:
    text = _SPECIAL.sub(lambda match: f"#{ord(match.group())};", text)
    # Labels are Markdown, where two runs of stars would turn into emphasis and vanish.
    return text.replace("*", "#42;") if len(re.findall(r"\*+", text.removeprefix("* "))) > 1 else text
