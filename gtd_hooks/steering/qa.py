"""The qa format: free Markdown, with an optional section of open questions."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gtd_hooks.steering.markdown import MAX_CHARACTERS, TOO_LONG, Finding, Markdown, Section, without_emphasis

_LABELLED = re.compile(
    r"(?:[\s>]|[-+*]\s)*+[*_]*+(suggested\s+default|answer)[*_]*\s*:(?:[*_]+(?=\s|$))?(.*)", re.IGNORECASE
)


@dataclass(frozen=True)
class Label:
    """Where "Suggested default" or "Answer" stands."""

    line: int
    start: int
    end: int
    is_answer: bool


@dataclass(frozen=True)
class Question:
    section: Section
    label: Label | None


@dataclass(frozen=True)
class Plan:
    questions: list[Question]
    findings: list[Finding]


def parse_qa(text: str) -> Plan:
    if len(text) > MAX_CHARACTERS:
        return Plan([], [TOO_LONG])
    document = Markdown(text)
    questions, findings = [], []
    within = False
    for section in document.sections:
        if section.level <= 2:
            within = (
                section.level == 2
                and without_emphasis(section.title).rstrip(": ").lower() == "open questions"
            )
        elif section.level == 3 and within:
            label, problem = _read_label(document, section)
            questions.append(Question(section, label))
            if not section.title:
                problem = "has no text after ###"
            if problem:
                findings.append(Finding(section.line, f'the question "{section.title}" {problem}'))
    return Plan(questions, findings)


def _read_label(document: Markdown, section: Section) -> tuple[Label | None, str | None]:
    lines = document.prose(section.body, section.end)
    match = _LABELLED.match(lines[0][1]) if lines else None
    if match is None:
        return None, 'must be followed by "Suggested default: <text>" or "Answer: <text>"'
    number = lines[0][0]
    label = Label(number, *match.span(1), is_answer=match.group(1).lower() == "answer")
    has_text = match.group(2).strip() or any(
        line.strip() for line in document.lines[number + 1 : section.end]
    )
    return label, None if has_text else f'has nothing after "{match.group(1)}:"'
