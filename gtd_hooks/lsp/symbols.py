"""The outline of a steering file."""

from lsprotocol import types

from gtd_hooks.lsp.buffer import Buffer
from gtd_hooks.steering.qa import Question, parse_qa
from gtd_hooks.steering.review import Chunk, Pointer, parse_review

# Editors reject a symbol without a name.
UNTITLED = "(untitled)"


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
