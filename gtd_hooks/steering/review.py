"""The review format: a title, a base, and chunks of pointers into the code, each with a box to tick."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from gtd_hooks.steering.markdown import (
    MAX_CHARACTERS,
    TOO_LONG,
    FormatFault,
    Markdown,
    Section,
    span,
    without_emphasis,
)
from gtd_hooks.steering.words import BOX

_EXAMPLE = '"- [ ] ./path#line — note"'
_LONGEST_PATH = 1024
_HASH = r"([0-9a-z]{4,64})"
_NO_TITLE = 'the first line must be "# Review: <hash>"'
_TITLE = re.compile(rf"review\s*:\s*{_HASH}", re.IGNORECASE)
_BASE = re.compile(rf"<!--\s*base\s*:\s*{_HASH}\s*-->", re.IGNORECASE)
_WRAPPED_TARGET = re.compile(
    r"(?:`([^`]+)`|\*\*(.+?)\*\*|\[([^]]+)\]\(([^)]*)\))([#:]L?[0-9]+(?:-L?[0-9]+)?)?"
)
_BOUNDARY = re.compile(r"\s*[—–]\s*|\s+--?(?:\s+|$)|[:,](?:\s+|$)|\s+|$")
_LINE = re.compile(r"(?<=\S)[#:]L?([0-9]{1,9})(?:[-:]L?[0-9]{1,9})?$", re.IGNORECASE)
# An extension, or a name such as Makefile or LICENSE.
_LOOKS_COMPLETE = re.compile(r"\.[A-Za-z]\w*$|/(?:[A-Z][a-z]+file|[A-Z]{6,})$")
_MEANT_AS_PATH = re.compile(r"\s*+(?:$|\S*(?:[/\\]|\w\.[A-Za-z]|#L?[0-9]))")
_MEANT_AS_POINTER = re.compile(rf"\s*+[-+*•–]?\s*+{BOX.pattern}\s*\./")
_ESCAPED = re.compile(r"\\([^\w\s]|_)")


@dataclass(frozen=True)
class Target:
    """`end` is where the path and its line end in the text that was read."""

    path: str
    line: int | None
    end: int
    note: str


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
    findings: list[FormatFault]


def parse_review(text: str) -> Review:
    if len(text) > MAX_CHARACTERS:
        return Review(None, [], [TOO_LONG])
    document = Markdown(text)
    first_line = next((number for number, line in enumerate(document.lines) if line.strip()), 0)
    findings = [] if _has_a_title(document, first_line) else [FormatFault(first_line, _NO_TITLE)]
    base = _BASE.search("\n".join(line for _, line in document.prose()))
    if base is None:
        findings.append(FormatFault(first_line, 'the comment "<!-- base: <hash> -->" is missing'))
    chunks = [Chunk(section) for section in document.sections if section.level == 2]
    findings += _fill(chunks, document)
    if not chunks:
        findings.append(
            FormatFault(first_line, 'there is no chunk: add a "## <title>" with pointers under it')
        )
    return Review(base.group(1) if base else None, chunks, sorted(findings, key=lambda finding: finding.line))


def _has_a_title(document: Markdown, line: int) -> bool:
    title = next((s for s in document.sections if s.line == line and s.level == 1), None)
    return bool(title and _TITLE.fullmatch(without_emphasis(title.title)))


def _fill(chunks: list[Chunk], document: Markdown) -> Iterator[FormatFault]:
    """Puts each pointer into its chunk."""
    chunk_at = {line: chunk for chunk in chunks for line in range(chunk.section.line, chunk.section.end)}
    for item in _boxed_items(document):
        if isinstance(item, FormatFault):
            yield item
        elif item.line in chunk_at:
            chunk_at[item.line].pointers.append(item)
        else:
            yield FormatFault(item.line, 'this pointer is outside any chunk: put a "## <title>" above it')
    for section in (chunk.section for chunk in chunks if not chunk.pointers):
        yield FormatFault(section.line, f'the chunk "{section.title}" has no pointer, such as {_EXAMPLE}')


def _boxed_items(document: Markdown) -> list[Pointer | FormatFault]:
    tokens = document.tokens
    items = [
        (span(tokens[index + 2]), span(token)[1], box, read_target(box.string, box.end()))
        for index, token in enumerate(tokens)
        if token.type == "list_item_open"
        and tokens[index + 1].type in ("paragraph_open", "heading_open")
        and (box := BOX.match(tokens[index + 2].content))
    ]
    starts = [line for (line, _), _, _, target in items if target]
    found: list[Pointer | FormatFault] = []
    inside_until = 0
    for (line, below), end, box, target in items:
        if target:
            # A pointer nested in this one is no part of its note.
            following = bisect.bisect_right(starts, line)
            note_end = min([end, *starts[following : following + 1]])
            column = document.lines[line].find(box.group())
            inside_until = max(inside_until, end)
            found.append(
                Pointer(
                    line=line,
                    end=end,
                    box=(column + box.start(1), column + box.end(1)),
                    ticked="x" in box.group(1).lower(),
                    path=target.path,
                    target_line=target.line,
                    note=" ".join(" ".join([target.note, *document.lines[below:note_end]]).split()),
                )
            )
        # Under a pointer, or in plain words, such an item is a person's remark.
        elif line >= inside_until and _MEANT_AS_PATH.match(box.string, box.end()):
            found.append(FormatFault(line, f"a pointer's path must start with ./ as in {_EXAMPLE}"))
    return [*found, *_misread_pointers(document, set(starts))]


def _misread_pointers(document: Markdown, pointer_lines: set[int]) -> Iterator[FormatFault]:
    """Lines that look like pointers, but that Markdown does not take for list items."""
    comments = {
        number
        for token in document.tokens
        if token.type == "html_block" and token.content.lstrip().startswith("<!--")
        for number in range(*span(token))
    }
    for number, line in document.prose():
        if _MEANT_AS_POINTER.match(line) and number not in pointer_lines and number not in comments:
            yield FormatFault(number, f"this is not a list item: write {_EXAMPLE}, after a blank line")


def read_target(text: str, start: int) -> Target | None:
    """What a list item's text points to, from `start`, which is after its box."""
    start = len(text) - len(text[start:].lstrip())
    if wrapped := _WRAPPED_TARGET.match(text, start):
        code, bold, label, destination, suffix = wrapped.groups("")
        written, end = (code or bold or label).strip("`"), wrapped.end()
        if destination and not written.startswith("./"):
            written = unquote(destination.strip("<>"))
        written += suffix
    else:
        end = _end_of_path(text, start)
        written = _ESCAPED.sub(r"\1", text[start:end])
    written = " ".join(part.strip() for part in written.split("\n"))
    number = _LINE.search(written)
    path = written[2 : number.start() if number else None]
    if not (written.startswith("./") and path):
        return None
    separator = _BOUNDARY.match(text, end)
    line = int(number.group(1)) if number else 0
    return Target(path, line or None, end, text[separator.end() if separator else end :])


def _end_of_path(text: str, start: int) -> int:
    """A path may hold spaces and " - ", so it ends at the first separator before which it looks complete."""
    # Should none look so: after a file name with only a space before its note, or at the first separator.
    after_name = first_separator = None
    for gap in _BOUNDARY.finditer(text, start, start + _LONGEST_PATH):
        word = text[start : gap.start()].rpartition(" ")[2]
        separates = gap.group().strip(" \t") != "" or gap.end() == len(text)
        if _LINE.search(word) or (separates and _LOOKS_COMPLETE.search(word)):
            return gap.start()
        if _LOOKS_COMPLETE.search(word):
            after_name = after_name or gap.start()
        if "—" in gap.group() or (separates and after_name):
            return after_name or gap.start()
        if separates:
            first_separator = first_separator or gap.start()
    return after_name or first_separator or len(text)
