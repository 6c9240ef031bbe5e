"""The Markdown structure that both formats build on. Lines count from 0."""

import functools
import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_CHARACTERS = 1 << 20
LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class FormatFault:
    line: int
    text: str

    def show(self, path: str) -> str:
        return f"{path}:{self.line + 1}: {self.text}"


TOO_LONG = FormatFault(0, "the file is over the limit of 1 MiB")


@dataclass(frozen=True)
class Section:
    """A heading on the lines from `line` up to `body`, and all under it up to `end`."""

    level: int
    title: str
    line: int
    body: int
    end: int


@functools.cache
def _parser() -> MarkdownIt:
    # Inline parsing would read __init__.py as bold. Indented text is a person's note, not code.
    return MarkdownIt("commonmark").disable(["inline", "text_join", "reference", "code"])


class Markdown:
    """`known_title` is the letters of a heading that counts however it is underlined."""

    def __init__(self, text: str, known_title: str | None = None) -> None:
        text = LINE_BREAK.sub("\n", text.removeprefix("\ufeff")).replace("\xa0", " ")
        self.lines = text.split("\n")
        self.tokens = _parser().parse(text)
        self._fenced = {n for token in self.tokens if token.type == "fence" for n in range(*span(token))}
        self.sections = self._sections(known_title)

    def prose(self, start: int = 0, end: int | None = None) -> list[tuple[int, str]]:
        """The lines in a range that are neither blank nor fenced code, with their numbers."""
        numbers = range(start, len(self.lines) if end is None else end)
        return [(n, self.lines[n]) for n in numbers if n not in self._fenced and self.lines[n].strip()]

    def _sections(self, known_title: str | None) -> list[Section]:
        sections = []
        # For each level, where the nearest heading below of that level or higher starts.
        ends = [len(self.lines)] * 7
        for index in reversed(range(len(self.tokens))):
            token = self.tokens[index]
            if token.type == "heading_open" and token.level == 0:
                level, (line, body) = int(token.tag[1]), span(token)
                title = " ".join(self.tokens[index + 1].content.split())
                # People who type --- right under their text mean a rule, though Markdown makes a heading.
                if self.lines[body - 1].strip() == "---" and letters_of(title) != known_title:
                    continue
                sections.append(Section(level, title, line, body, ends[level]))
                ends[level:] = [line] * (7 - level)
        return sections[::-1]


def span(token: Token) -> tuple[int, int]:
    start, end = token.map or (0, 0)
    return start, end


def letters_of(title: str) -> str:
    """A title without its case, numbering, emphasis and punctuation."""
    return "".join(filter(str.isalpha, title)).lower()


def without_emphasis(text: str) -> str:
    return re.sub(r"[*_`]", "", text).strip()
