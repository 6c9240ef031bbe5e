"""The review format: a title, a base, and chunks of pointers into the code, each with a box to tick."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gtd_hooks.steering.markdown import (
    MAX_CHARACTERS,
    TOO_LONG,
    Finding,
    Markdown,
    Section,
    span,
    without_emphasis,
)

BOX = re.compile(r"\\?\[([ xX]?)\\?\]")

_HASH = r"([0-9a-z]{4,64})"
_TITLE = re.compile(rf"review\s*:\s*{_HASH}", re.IGNORECASE)
_BASE = re.compile(rf"<!--\s*base\s*:\s*{_HASH}\s*-->", re.IGNORECASE)
_WRAPPED_TARGET = re.compile(r"`([^`]+)`|\*\*(.+?)\*\*|\[([^]]+)\]\([^)]*\)")
_SEPARATOR = re.compile(r" ?[—–] ?| --?(?: |$)|: |$")
_LINE = re.compile(r"(?<=\S)[#:]L?([0-9]{1,9})(?:-L?[0-9]+)?$", re.IGNORECASE)
_LOOKS_COMPLETE = re.compile(r"\.\w+$")
_ESCAPED = re.compile(r"\\([^\w\s]|_)")


@dataclass(frozen=True)
class Pointer:
    """A list item on the lines from `line` up to `end`. `box` is the columns between its brackets."""

    line: int
    end: int
    box: tuple[int, int]
    ticked: bool
    path: str
    target_line: int | None
    note: str

    @property
    def target(self) -> str:
        return f"./{self.path}" + (f"#{self.target_line}" if self.target_line else "")


@dataclass(frozen=True)
class Chunk:
    section: Section
    pointers: list[Pointer] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    base: str | None
    chunks: list[Chunk]
    findings: list[Finding]


def parse_review(text: str) -> Review:
    if len(text) > MAX_CHARACTERS:
        return Review(None, [], [TOO_LONG])
    document = Markdown(text)
    findings = []
    first_line = next((number for number, line in enumerate(document.lines) if line.strip()), 0)
    title = next((s for s in document.sections if s.line == first_line and s.level == 1), None)
    if not (title and _TITLE.fullmatch(without_emphasis(title.title))):
        findings.append(Finding(first_line, 'the first line must be "# Review: <hash>"'))
    base = _BASE.search("\n".join(line for _, line in document.prose()))
    if base is None:
        findings.append(Finding(first_line, 'the comment "<!-- base: <hash> -->" is missing'))

    chunks = [Chunk(section) for section in document.sections if section.level == 2]
    chunk_at = {line: chunk for chunk in chunks for line in range(chunk.section.line, chunk.section.end)}
    for item in _boxed_items(document):
        if isinstance(item, Finding):
            findings.append(item)
        elif item.line in chunk_at:
            chunk_at[item.line].pointers.append(item)
        else:
            findings.append(
                Finding(item.line, 'this pointer is outside any chunk: put a "## <title>" above it')
            )
    findings += [
        Finding(
            chunk.section.line,
            f'the chunk "{chunk.section.title}" has no pointer, such as "- [ ] ./path#line — note"',
        )
        for chunk in chunks
        if not chunk.pointers
    ]
    if not chunks:
        findings.append(Finding(first_line, 'there is no chunk: add a "## <title>" with pointers under it'))
    return Review(base.group(1) if base else None, chunks, sorted(findings, key=lambda finding: finding.line))


def _boxed_items(document: Markdown) -> Iterator[Pointer | Finding]:
    tokens = document.tokens
    inside_until = 0
    for index, token in enumerate(tokens):
        if token.type != "list_item_open" or tokens[index + 1].type not in ("paragraph_open", "heading_open"):
            continue
        paragraph = tokens[index + 2]
        box = BOX.match(paragraph.content)
        if box is None:
            continue
        line, end = span(paragraph)[0], span(token)[1]
        target, note = _split(" ".join(paragraph.content[box.end() :].split()))
        if target.startswith("./") and len(target) > 2:
            below = " ".join(" ".join(document.lines[span(paragraph)[1] : end]).split())
            number = _LINE.search(target)
            column = document.lines[line].find(box.group())
            inside_until = max(inside_until, end)
            yield Pointer(
                line=line,
                end=end,
                box=(column + box.start(1), column + box.end(1)),
                ticked=box.group(1).lower() == "x",
                path=target[2 : number.start() if number else None],
                target_line=int(number.group(1)) if number else None,
                note=f"{note} {below}".strip(),
            )
        elif line >= inside_until:
            # Under a pointer, such an item is part of its note.
            yield Finding(line, 'a pointer\'s path must start with ./ as in "- [ ] ./path#line — note"')


def _split(text: str) -> tuple[str, str]:
    """The target and the note."""
    if wrapped := _WRAPPED_TARGET.match(text):
        target, rest = next(filter(None, wrapped.groups())).strip("`"), text[wrapped.end() :]
        number = re.match(r"#L?[0-9]+", rest)
        return target + (number.group() if number else ""), rest[number.end() if number else 0 :].lstrip(
            " —–-:"
        )
    # A path may hold " - " itself, so prefer a separator before which the path looks complete.
    separators = list(_SEPARATOR.finditer(text[:4096]))
    for separator in separators:
        before = text[: separator.start()]
        if "—" in separator.group() or _LINE.search(before) or _LOOKS_COMPLETE.search(before):
            break
    else:
        separator = separators[0]
    return _ESCAPED.sub(r"\1", text[: separator.start()]), text[separator.end() :]
