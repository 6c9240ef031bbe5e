"""Marks: the comments in a file's text that start with `REVIEW:`. Finding them, and taking them out."""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from gtd_hooks.machine.workflow import MARK

_CLOSERS = {"{/*": "*/}", "/**": "*/", "/*": "*/", "<!--": "-->", "(*": "*)", "{#": "#}", "{-": "-}"}
_OPENER = "|".join([*map(re.escape, _CLOSERS), "#+", "//+", "--+", ";+", "%+"])
# An apostrophe, or a lifetime in Rust, opens no string.
_STRING = r""""(?:\\.|[^"\\])*+"|`[^`]*+`|(?<![\w<&])[a-z]{0,2}'(?:\\.|[^'\\])*+'(?!\w)"""
_AFTER_CODE = re.compile(rf"{_STRING}|(?<![ \t])[ \t]*+(?P<opener>{_OPENER})[ \t]*{MARK}")
_IN_A_BLOCK = re.compile(rf"\ufeff?[ \t]*(?P<opener>\*)[ \t]*{MARK}")
# In code, such a line may be a key or a field.
_IN_PROSE = re.compile(rf"\ufeff?[ \t]*(?P<opener>){MARK}")
_PROSE = (".md", ".rst", ".txt")
_LONGEST_LINE = 10_000


class Mark(NamedTuple):
    """It takes up the lines at the indexes `span`. `rest` is what else they hold."""

    span: range
    text: str
    rest: str

    @property
    def is_beside_code(self) -> bool:
        return bool(bare(self.rest).strip())


def lines_of(data: bytes) -> list[str]:
    """With their endings, so that joining them gives the same bytes. A binary file has none."""
    return [] if b"\0" in data else re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="surrogateescape"))


def bare(line: str) -> str:
    return line.removeprefix("\ufeff").rstrip("\r\n")


def marks_in(path: str, lines: list[str], new: Container[int]) -> list[Mark]:
    """Those that lie in the lines at the indexes `new`."""
    marks: list[Mark] = []
    for first, line in enumerate(lines):
        if first in new and not (marks and first in marks[-1].span) and (start := _start(path, line)):
            marks.append(_mark_from(start, lines, first, new))
    return marks


def _start(path: str, line: str) -> re.Match[str] | None:
    if MARK not in line or len(line) > _LONGEST_LINE:
        return None
    alone = _IN_A_BLOCK.match(line) or (_IN_PROSE.match(line) if path.lower().endswith(_PROSE) else None)
    return alone or next((found for found in _AFTER_CODE.finditer(line) if found["opener"]), None)


def _mark_from(start: re.Match[str], lines: list[str], first: int, new: Container[int]) -> Mark:
    """It goes on to its closer, or else through the new comment lines right below it."""
    opener, before = start["opener"], start.string[: start.start()]
    closer, is_alone = _CLOSERS.get(opener), not bare(before)
    last, texts = first, [start.string[start.end() :]]
    while last + 1 in new and last + 1 < len(lines) and MARK not in (below := lines[last + 1].lstrip()):
        is_continued = opener and is_alone and below.startswith(opener) and not below.startswith("*/")
        if closer in texts[-1] if closer else not is_continued:
            break
        last += 1
        texts.append(re.sub(r"^\* ", "", below) if closer else below.removeprefix(opener))
    if closer and closer not in texts[-1]:
        # The comment holds more than the mark, so its opener stays.
        return Mark(
            range(first, first + 1), texts[0].strip(), start.string[: start.end("opener")] + _end(texts[0])
        )
    texts[-1], _, after = texts[-1].partition(closer or ("*/" if opener == "*" else "\r\n"))
    if opener == "*" and "*/" in lines[last]:
        after = " */" + after
    if is_alone and after.strip():
        after = start[0][: start.start("opener") - start.start()] + after.lstrip()
    rest = before + (after if after.strip() else _end(lines[last]))
    return Mark(range(first, last + 1), " ".join(" ".join(texts).split()), rest)


def _end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def without(lines: list[str], marks: Iterable[Mark]) -> list[str]:
    """What stood in the lines of a mark is empty, so the indexes hold."""
    left = list(lines)
    for mark in marks:
        left[mark.span.start : mark.span.stop] = [""] * len(mark.span)
        left[mark.span.start] = mark.rest if mark.is_beside_code else ""
    if lines and lines[0].startswith("\ufeff") and not left[0].startswith("\ufeff"):
        left[0] = "\ufeff" + left[0]
    return left


def as_bytes(lines: list[str]) -> bytes:
    return "".join(lines).encode(errors="surrogateescape")


def subject_of(mark: Mark, left: list[str]) -> int:
    """The index of the line that it is about, in what is `left`: its own, the next, or else the last."""
    nearest_first = [*range(mark.span.start, len(left)), *reversed(range(mark.span.start))]
    return next((index for index in nearest_first if bare(left[index]).strip()), 0)
