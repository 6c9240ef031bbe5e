"""Holding a plan or a review guide against the change that it is about."""

import os

from gtd_hooks.cycle.remarks import text_at
from gtd_hooks.cycle.rounds import to_review
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.steering.qa import parse_qa
from gtd_hooks.steering.review import Pointer, parse_review
from gtd_hooks.support.terminal import count, few, shortened

_MOST_NAMED = 20


def gaps_in_guide(view: CycleView, text: str) -> list[str]:
    """What a tick in each of its boxes would approve unseen."""
    change = to_review(view)
    pointers = [pointer for chunk in parse_review(text).chunks for pointer in chunk.pointers]
    named = {os.path.normpath(pointer.path) for pointer in pointers}

    def leads_nowhere(pointer: Pointer) -> bool:
        path = os.path.normpath(pointer.path)
        if path.startswith("..") or not view.repo.objects.info(f"{change.new}:{path}"):
            return path not in change.paths  # A file that the change deletes is a place to look.
        return (pointer.target_line or 0) > len(text_at(view.repo, change.new, path).splitlines()) + 1

    gaps = []
    if missed := [path for path in change.paths if path not in named]:
        gaps.append(f"leaves out {count(len(missed), 'changed file')}: {few(missed, _MOST_NAMED)}")
    if dead := [pointer.target for pointer in pointers if leads_nowhere(pointer)]:
        gaps.append(f"points to no such place: {few(dead, _MOST_NAMED)}")
    return gaps


def open_questions(text: str) -> str:
    """Each question of a plan, above its suggested default."""
    lines, shown = text.split("\n"), ""
    for question in parse_qa(text).questions:
        if question.label and not question.label.is_answer:
            default = " ".join(lines[question.label.line : question.section.end])
            shown += f"  | {shortened(question.section.title, 300)}\n  |   {shortened(default, 300)}\n"
    return shown and f"{shown}\n"
