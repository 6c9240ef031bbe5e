"""The qa format: free Markdown, with an optional section of open questions."""

import re
from dataclasses import dataclass

from gtd_hooks.steering.markdown import MAX_CHARACTERS, TOO_LONG, FormatFault, Markdown, Section, letters_of

_OPEN_QUESTIONS = "openquestions"
LABELLED = re.compile(
    r"(?:[\s>]|[-+*]\s)*+[*_]*+(suggested\s+default|answer)[*_]*\s*:(?:[*_]+(?=\s|$))?(.*)", re.IGNORECASE
)


@dataclass(frozen=True)
class Label:
    """Where "Suggested default" or "Answer" stands."""

    line: int
    start: int
    end: int
    is_answer: bool
    has_text: bool


@dataclass(frozen=True)
class Question:
    section: Section
    label: Label | None


@dataclass(frozen=True)
class Plan:
    questions: list[Question]
    findings: list[FormatFault]


def parse_qa(text: str) -> Plan:
    if len(text) > MAX_CHARACTERS:
        return Plan([], [TOO_LONG])
    document = Markdown(text, _OPEN_QUESTIONS)
    questions, findings = [], []
    within = False
    for section in document.sections:
        if section.level <= 2:
            within = section.level == 2 and letters_of(section.title) == _OPEN_QUESTIONS
        elif section.level == 3 and within:
            label, problem = _read_label(document, section)
            questions.append(Question(section, label))
            if not section.title:
                findings.append(FormatFault(section.line, "the question is missing: write it after the ###"))
            elif problem:
                findings.append(FormatFault(section.line, f'the question "{section.title}" {problem}'))
    return Plan(questions, findings)


def _read_label(document: Markdown, section: Section) -> tuple[Label | None, str | None]:
    lines = document.prose(section.body, section.end)
    match = LABELLED.match(lines[0][1]) if lines else None
    if match is None:
        return None, 'must be followed by "Suggested default: <text>" or "Answer: <text>"'
    number = lines[0][0]
    # A rule between two questions is no answer.
    has_text = bool(match.group(2).strip()) or any(
        line.strip(" \t-*_>") for line in document.lines[number + 1 : section.end]
    )
    label = Label(number, *match.span(1), is_answer=match.group(1).lower() == "answer", has_text=has_text)
    return label, None if has_text else f'has nothing after "{match.group(1)}:"'
