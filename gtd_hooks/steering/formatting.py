"""Rewrapping Markdown without changing what it means."""

from __future__ import annotations

from pathlib import Path

import mdformat
from markdown_it import MarkdownIt

from gtd_hooks.errors import GtdError
from gtd_hooks.files import replace_file
from gtd_hooks.steering.markdown import FRONT_MATTER, MAX_CHARACTERS, TOO_LONG
from gtd_hooks.steering.qa import parse_qa
from gtd_hooks.steering.review import parse_review
from gtd_hooks.text import encoding_of

WIDTH = 80
_ENDINGS = (".md", ".markdown", ".txt")


def format_file(path: str) -> None:
    if not path.lower().endswith(_ENDINGS):
        raise GtdError(f"{path} is not a Markdown file: its name must end in one of {', '.join(_ENDINGS)}")
    data = Path(path).read_bytes()
    encoding = encoding_of(data)
    try:
        formatted = format_markdown(data.decode(encoding)).encode(encoding)
    except UnicodeError:
        raise GtdError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except GtdError as error:
        raise GtdError(f"{path}: {error}") from None
    if formatted != data:
        replace_file(path, formatted)


def format_markdown(text: str) -> str:
    """`text` at 80 columns. Its byte order mark, line endings and front matter stay as they are."""
    if len(text) > MAX_CHARACTERS:
        raise GtdError(TOO_LONG.text)
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    plain = text.removeprefix(bom).replace("\r\n", "\n")
    front = match.group() if (match := FRONT_MATTER.match(plain)) else ""
    body = plain[len(front) :]
    formatted = mdformat.text(body, options={"wrap": WIDTH, "number": True}, extensions={"gfm", "tables"})
    if _meaning(formatted) != _meaning(body):
        raise GtdError("rewrapping would change what the file means, so it was left as it is")
    return bom + (front + ("\n" if front and formatted else "") + formatted).replace("\n", newline)


def _meaning(text: str) -> object:
    """What a reader sees, and what our two formats read."""
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    answers = [question.label and question.label.is_answer for question in parse_qa(text).questions]
    pointers = [(p.target, p.ticked) for chunk in parse_review(text).chunks for p in chunk.pointers]
    return "".join(html.replace("[X]", "[x]").split()), answers, pointers
