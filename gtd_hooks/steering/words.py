"""The words of Markdown text, without what a formatter or a tick may change."""

import re
from collections.abc import Iterator

BOX = re.compile(r"\\?\[( ?[xX]? ?)\\?\]")
_ITEM_START = r"^(?:[\s>]|[-+*]\s|[0-9]+[.)]\s)*+"
UNTICKED = re.compile(_ITEM_START + r"\\?\[ ?\\?\]")
_LINE_MARKUP = re.compile(rf"{_ITEM_START}(?:{BOX.pattern}|#+\s)?")
# What formatters add, remove or swap.
_MARKUP = re.compile(r"[\\*_`|]|[—–]|(?<!\S)[-=:~]+(?!\S)")


def words_in(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its line."""
    for number, line in enumerate(text.split("\n")):
        bare = _MARKUP.sub(lambda m: "" if m.group() == "\\" else " ", _LINE_MARKUP.sub("", line, count=1))
        yield from ((number, word) for word in bare.casefold().split())
