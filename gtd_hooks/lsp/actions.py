"""The outline of a steering file, and what can be done at the cursor."""

import os
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from gtd_hooks.lsp.buffer import Buffer
from gtd_hooks.lsp.project import Project
from gtd_hooks.steering.qa import Question, parse_qa
from gtd_hooks.steering.review import Chunk, Pointer, Review, parse_review

# Editors reject a symbol without a name.
UNTITLED = "(untitled)"
# A title, and the edits that it stands for.
Action = tuple[str, list[types.TextEdit]]


# The outline of a steering file.


def outline(buffer: Buffer, mode: str) -> list[types.DocumentSymbol]:
    if mode == "qa":
        return [_question(buffer, question) for question in parse_qa(buffer.text).questions]
    return [_chunk(buffer, chunk) for chunk in parse_review(buffer.text).chunks]


def flattened(buffer: Buffer, symbols: list[types.DocumentSymbol]) -> list[types.SymbolInformation]:
    """The outline for an editor that shows no tree."""
    return [
        types.SymbolInformation(
            name=symbol.name,
            kind=symbol.kind,
            location=types.Location(buffer.uri, symbol.range),
            container_name=None if symbol is parent else parent.name,
        )
        for parent in symbols
        for symbol in (parent, *(parent.children or ()))
    ]


def _question(buffer: Buffer, question: Question) -> types.DocumentSymbol:
    section, label = question.section, question.label
    status = "unanswered"
    if label and label.has_text:
        status = "answered" if label.is_answer else "suggested"
    return types.DocumentSymbol(
        name=f"[{status}] {section.title or UNTITLED}",
        kind=types.SymbolKind.String,
        range=buffer.block(section.line, section.end),
        selection_range=buffer.line(section.line),
    )


def _chunk(buffer: Buffer, chunk: Chunk) -> types.DocumentSymbol:
    ticked = sum(pointer.ticked for pointer in chunk.pointers)
    return types.DocumentSymbol(
        name=f"{chunk.section.title or UNTITLED} ({ticked}/{len(chunk.pointers)})",
        kind=types.SymbolKind.Namespace,
        range=buffer.block(chunk.section.line, chunk.section.end),
        selection_range=buffer.line(chunk.section.line),
        children=[_pointer(buffer, pointer) for pointer in chunk.pointers],
    )


def _pointer(buffer: Buffer, pointer: Pointer) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=f"[{'x' if pointer.ticked else ' '}] {pointer.target}",
        detail=pointer.note or None,
        kind=types.SymbolKind.File,
        range=buffer.block(pointer.line, pointer.end),
        selection_range=buffer.line(pointer.line),
    )


def actions_at(buffer: Buffer, mode: str, selection: types.Range) -> list[Action]:
    start, end = selection.start, selection.end
    # A selection of whole lines ends at the start of the next one.
    lines = range(start.line, end.line + (end.character > 0 or end.line == start.line))
    return list(_accepting(buffer, lines) if mode == "qa" else _ticking(buffer, lines))


def definition_at(project: Project, buffer: Buffer, line: int) -> types.Location | None:
    pointers = _pointers_on(parse_review(buffer.text), range(line, line + 1))
    path = project.locate(pointers[0].path) if pointers else None
    if not (path and os.path.isfile(path)):
        return None
    start = types.Position(_nearest_line(path, pointers[0].target_line or 1), 0)
    return types.Location(Path(path).as_uri(), types.Range(start, start))


def _nearest_line(path: str, wanted: int) -> int:
    """Counted from 0. The file may have shrunk since the review was written."""
    try:
        with open(path, "rb") as file:
            return max((number for number, _ in zip(range(wanted), file, strict=False)), default=0)
    except OSError:
        return wanted - 1


def _accepting(buffer: Buffer, lines: range) -> Iterator[Action]:
    suggested = [
        (question.section, types.TextEdit(buffer.columns(label.line, label.start, label.end), "Answer"))
        for question in parse_qa(buffer.text).questions
        if (label := question.label) and label.has_text and not label.is_answer
    ]
    edits = [edit for section, edit in suggested if _overlaps(lines, section.line, section.end)]
    if len(edits) == 1:
        yield "Accept the suggested default", edits
    elif edits:
        yield f"Accept the {len(edits)} selected defaults", edits


def _ticking(buffer: Buffer, lines: range) -> Iterator[Action]:
    review = parse_review(buffer.text)
    selected = _pointers_on(review, lines)
    groups = [(selected[0].target if len(selected) == 1 else "the selected pointers", selected)]
    groups += [
        (f'all in "{chunk.section.title or UNTITLED}"', chunk.pointers)
        for chunk in review.chunks
        if _overlaps(lines, chunk.section.line, chunk.section.end)
    ]
    for name, pointers in groups:
        for verb, mark, ticked in (("Tick", "x", True), ("Untick", " ", False)):
            boxes = [buffer.columns(p.line, *p.box) for p in pointers if p.ticked != ticked]
            if boxes:
                yield f"{verb} {name}", [types.TextEdit(box, mark) for box in boxes]


def _pointers_on(review: Review, lines: range) -> list[Pointer]:
    """Where pointers are nested, a line belongs to the innermost."""
    pointers = [pointer for chunk in review.chunks for pointer in chunk.pointers]
    around_first = [pointer for pointer in pointers if pointer.line <= lines.start < pointer.end]
    return around_first[-1:] + [pointer for pointer in pointers if pointer.line in lines[1:]]


def _overlaps(lines: range, start: int, end: int) -> bool:
    return start < lines.stop and lines.start < end
