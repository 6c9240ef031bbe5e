"""Fitting sections of quoted text into a Markdown document of a given size."""

import re
from dataclasses import dataclass

from gtd_hooks.support.clip import clip, fenced
from gtd_hooks.support.terminal import harmless

# The usual rule of thumb. Counting bytes keeps it from flattering text in other scripts.
BYTES_PER_TOKEN = 4

# With fewer characters than this, a section is only named among the cuts.
_WORTH_SHOWING = 40


@dataclass(frozen=True)
class Excerpt:
    """`quoted` is users' text. The command `source` prints all of it. `weight` is its claim on room."""

    title: str
    quoted: str
    source: str
    weight: int = 1


def fit(head: str, sections: list[Excerpt], tokens: int) -> str:
    texts = [harmless(section.quoted).strip("\n") for section in sections]
    limit = tokens * BYTES_PER_TOKEN
    whole = _document(head, sections, texts, texts, tokens)
    if _size(whole) <= limit:
        return whole
    # The most characters for each unit of weight that still fit. A short section is never cut for a long one.
    low, high = 0, limit
    while low < high:
        share = (low + high + 1) // 2
        if _size(_document(head, sections, texts, _cut(sections, texts, share), tokens)) <= limit:
            low = share
        else:
            high = share - 1
    return _document(head, sections, texts, _cut(sections, texts, low), tokens)


def code(text: str) -> str:
    """One line of users' text, as a code span."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _cut(sections: list[Excerpt], texts: list[str], share: int) -> list[str]:
    return [_within(text, share * section.weight) for section, text in zip(sections, texts, strict=True)]


def _within(text: str, size: int) -> str:
    if size < min(len(text), _WORTH_SHOWING):
        return ""
    return min(text, clip(text, size).strip("\n"), key=len)


def _document(head: str, sections: list[Excerpt], texts: list[str], shown: list[str], tokens: int) -> str:
    parts, cuts = [head], []
    for section, text, kept in zip(sections, texts, shown, strict=True):
        if kept:
            parts.append(f"## {section.title}\n\n{fenced(kept, 'text')}")
        if kept != text:
            lost = -(-(_size(text) - _size(kept)) // BYTES_PER_TOKEN)
            cuts.append(f"- {section.title}: about {max(lost, 1):,} tokens. See {code(section.source)}")
    if cuts:
        parts.append(f"## What was cut\n\nTo stay within {tokens:,} tokens:\n\n" + "\n".join(cuts))
    return "\n\n".join(parts) + "\n"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
