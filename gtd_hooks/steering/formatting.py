"""Rewrapping Markdown without changing what it means.

Only the white space in paragraphs moves. Printing the parsed document anew would drop what the parser
does not keep, such as unused link definitions, and escape what it does not know, such as footnotes.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from gtd_hooks.steering.markdown import LINE_BREAK, MAX_CHARACTERS, TOO_LONG, span
from gtd_hooks.steering.qa import LABELLED, parse_qa
from gtd_hooks.steering.review import Target, parse_review, read_target
from gtd_hooks.steering.words import BOX
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import read_named, replace_file
from gtd_hooks.support.text import NOT_UTF_8

WIDTH = 80
_ENDINGS = (".md", ".markdown", ".txt")

_FRONT_MATTER = re.compile(
    r"---\n(?:#.*\n)*[\w-]+:.*\n(?:.*\n)*?(?:---|\.\.\.)$|\+\+\+\n(?:.*\n)*?\+\+\+$", re.M
)
# Display maths and directives, where lines matter to the renderers that know them.
_LAID_OUT = re.compile(r"^[ \t]*(?:\$\$|:::|!!! )", re.M)
# A word runs on through code, a tag or a link's destination. The bounds keep unclosed ones cheap.
_WORD = re.compile(
    r"(?:\\[^ \t\n]|(`++)[\s\S]{1,999}?(?<!`)\1(?!`)|`+"
    r"|<[A-Za-z/!][^<>]{0,999}>|\]\([^()]{0,999}\)|[^ \t\n])+"
)
# What would start another block, or look like it, at the start of a line.
_STARTS_BLOCK = re.compile(
    r"(?:[-+*=_:|]+|#{1,6}|[0-9]{1,9}[.)])$|[>|]|<(?!\w+:)|```|~~~|\$\$|:::|!!!|\[\^.*\]:"
)
_ALERT = re.compile(r"\[!\w+\]")


@dataclass(frozen=True)
class Rewrap:
    """`text` takes the place of the lines from `line` up to `end`, short of the last one's line ending."""

    line: int
    end: int
    text: str


def format_file(path: str) -> None:
    if not path.lower().endswith(_ENDINGS):
        raise GtdError(f"{path} is not a Markdown file: its name must end in one of {', '.join(_ENDINGS)}")
    try:
        with open(path, "rb") as file:
            data = read_named(file, "the file")
        formatted = format_markdown(data.decode()).encode()
        if formatted != data:
            replace_file(path, formatted)
    except UnicodeError:
        raise GtdError(f"{path}: {NOT_UTF_8}") from None
    except OSError as error:
        raise GtdError(f"{path}: {error.strerror}") from None
    except GtdError as error:
        raise GtdError(f"{path}: {error}") from None


def format_markdown(text: str) -> str:
    return _apply(text, rewraps(text))


def rewraps(text: str) -> list[Rewrap]:
    """The paragraphs that change at 80 columns."""
    if len(text) > MAX_CHARACTERS:
        raise GtdError(TOO_LONG.text)
    if "\0" in text:
        raise GtdError(NOT_UTF_8)
    found = list(_rewraps(text))
    if found and _meaning(_apply(text, found)) != _meaning(text):
        raise GtdError("rewrapping would change what the file means, so it was left as it is")
    return found


def _apply(text: str, changes: list[Rewrap]) -> str:
    # Lines at the even places, and their endings between them.
    pieces = re.split(f"({LINE_BREAK.pattern})", text)
    for change in reversed(changes):
        pieces[2 * change.line : 2 * change.end - 1] = [change.text]
    return "".join(pieces)


def _body(text: str) -> str:
    """What Markdown is to read: plain line endings, and blank lines in place of front matter."""
    plain = LINE_BREAK.sub("\n", text.removeprefix("\ufeff"))
    front = _FRONT_MATTER.match(plain)
    return "\n" * front.group().count("\n") + plain[front.end() :] if front else plain


def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _rewraps(text: str) -> Iterator[Rewrap]:
    lines, endings = LINE_BREAK.split(text), LINE_BREAK.findall(text) or ["\n"]
    tokens = _parser().disable(["inline", "text_join"]).parse(_body(text))
    for index, token in enumerate(tokens):
        content = tokens[index + 1].content if token.type == "paragraph_open" else ""
        line, end = span(token)
        # The parser trims a line that holds only a no-break space.
        if not content or content.count("\n") != end - line - 1 or _LAID_OUT.search(content):
            continue
        margins = [
            source[: source.rindex(own.strip())]
            for source, own in zip(lines[line:end], content.split("\n"), strict=True)
        ]
        wrapped = _wrap(content, margins)
        if (
            wrapped != lines[line:end]
            # No-break spaces at either end are trimmed too, but are not ours to drop.
            and _ink(wrapped) == _ink(lines[line:end])
            # Where no dash marks the end of a pointer's path, a line break may decide it.
            and _destination(content)
            == _destination("\n".join(new.removeprefix(margins[0]).lstrip(" \t>") for new in wrapped))
        ):
            yield Rewrap(line, end, endings[min(line, len(endings) - 1)].join(wrapped))


def _ink(lines: list[str]) -> str:
    return re.sub(r"[ \t>]", "", "".join(lines))


def _target(content: str) -> Target | None:
    box = BOX.match(content.replace("\xa0", " "))
    return read_target(box.string, box.end()) if box else None


def _destination(content: str) -> tuple[str, int | None] | None:
    target = _target(content)
    return (target.path, target.line) if target else None


def _wrap(content: str, margins: list[str]) -> list[str]:
    """`margins` are the bullets, quotation marks and spaces before each of the paragraph's lines."""
    indent = re.sub(r"[^>\t]", " ", margins[0].removeprefix("\ufeff"))
    lines: list[str] = []
    for line, words in _runs(content):
        lines.append((indent if line is None else margins[line]) + words[0])
        for word in words[1:]:
            if _columns(f"{lines[-1]} {word}") <= WIDTH:
                lines[-1] += f" {word}"
            else:
                lines.append(indent + word)
    return lines


@dataclass(frozen=True)
class _Word:
    text: str
    start: int
    # The white space before it.
    gap: str
    # A backslash at the end of a line breaks it, so none may come to stand there, or cease to.
    after_backslash: bool
    starts_note: bool
    stands_out: bool

    @property
    def spaces_before_the_break(self) -> str:
        return self.gap.partition("\n")[0]

    @property
    def after_hard_break(self) -> bool:
        spaces = self.spaces_before_the_break
        return "\n" in self.gap and (spaces.endswith("  ") or (self.after_backslash and not spaces))

    @property
    def may_start_a_line(self) -> bool:
        return not (self.stands_out or self.starts_note or self.after_backslash)

    def must_start_a_line(self, previous: str) -> bool:
        is_apart = self.stands_out or self.starts_note or bool(_ALERT.fullmatch(previous))
        return self.after_hard_break or ("\n" in self.gap and is_apart)


def _words(content: str, head_end: int) -> Iterator[_Word]:
    """`head_end` is where a pointer's path ends."""
    position = 0
    for match in _WORD.finditer(content):
        text, start = re.sub(r"\n[ \t]*", " ", match.group()), match.start()
        yield _Word(
            text,
            start,
            gap=content[position:start],
            after_backslash=content.endswith("\\", 0, position),
            starts_note=position == head_end and text[0] not in "—–",
            stands_out=bool(_STARTS_BLOCK.match(text) or LABELLED.match(content, start, start + 40)),
        )
        position = match.end()


def _runs(content: str) -> list[tuple[int | None, list[str]]]:
    """The words between the line breaks that must stay, each run with the line whose margin it must keep."""
    target = _target(content)
    head_end = target.end if target else 0
    runs: list[tuple[int | None, list[str]]] = []
    for word in _words(content, head_end):
        words = runs[-1][1] if runs else []
        if not words:
            runs.append((0, [word.text]))
        elif word.start < head_end and not word.after_hard_break:
            words[-1] += (" " if "\n" in word.gap else word.gap) + word.text
        elif word.must_start_a_line(words[-1]):
            if word.after_hard_break or word.after_backslash:
                words[-1] += word.spaces_before_the_break
            runs.append((content.count("\n", 0, word.start) if word.stands_out else None, [word.text]))
        elif word.may_start_a_line:
            words.append(word.text)
        else:
            words[-1] += f" {word.text}"
    return runs


def _columns(text: str) -> int:
    if text.isascii():
        return len(text.expandtabs(4))
    shown = (char for char in text.expandtabs(4) if unicodedata.category(char) not in ("Mn", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in shown)


def _meaning(text: str) -> object:
    """What a reader sees, and what our two formats read."""
    html = _parser().render(_body(text))
    labels = [q.label and (q.label.is_answer, q.label.has_text) for q in parse_qa(text).questions]
    pointers = [(p.target, p.ticked) for chunk in parse_review(text).chunks for p in chunk.pointers]
    return html.split(), labels, pointers
