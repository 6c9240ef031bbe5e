"""One version of a source file, parsed."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.go import GO
from gtd_hooks.evidence.lines.languages.java import JAVA
from gtd_hooks.evidence.lines.languages.javascript import JAVASCRIPT
from gtd_hooks.evidence.lines.languages.language import Insertion, Language, text_of
from gtd_hooks.evidence.lines.languages.python import PYTHON
from gtd_hooks.evidence.lines.languages.rust import RUST
from gtd_hooks.evidence.lines.languages.typescript import TSX, TYPESCRIPT
from gtd_hooks.git.repo import Repo

_LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA)
MOST_BYTES = 1 << 20
_STRING = re.compile(r"""(\w*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Source:
    path: str
    language: Language
    content: bytes
    root: Node

    @cached_property
    def unparsed_rows(self) -> list[range]:
        due, spans = [self.root], []
        for node in due:
            if node.is_error or node.is_missing:
                spans.append(range(node.start_point.row, node.end_point.row + 1))
            elif node.has_error:
                due += node.children
        return spans

    def with_insertions(self, insertions: Iterable[Insertion]) -> bytes:
        """Where several meet, the inner one closes first and opens last."""
        parts = []
        for start, end, before, after in insertions:
            parts += [((start, 1, -end), before), ((end, 0, -start), after)]
        pieces, done = [], 0
        for (at, _, _), text in sorted(parts, key=lambda part: part[0]):
            pieces += [self.content[done:at], text.encode(errors="surrogateescape")]
            done = at
        return b"".join([*pieces, self.content[done:]])

    def means_the_same_as(self, other: "Source") -> bool:
        """Whether only comments and layout differ."""
        pairs = zip_longest(self._structure(self.root), other._structure(other.root))
        return all(mine == theirs for mine, theirs in pairs)

    def token(self, leaf: Node) -> str:
        """Empty for what a formatter may add or drop."""
        if leaf.type in self.language.STRINGS and (parts := _STRING.fullmatch(text_of(leaf))):
            is_plain = parts[3] != "`" and not parts[2] and "r" not in parts[1].lower()
            return f"{parts[1].lower()}'{content_of(leaf)}" if is_plain else text_of(leaf)
        if _is_optional_punctuation(leaf):
            return ""
        return text_of(leaf).replace("\r\n", "\n") if leaf.is_named else text_of(leaf).strip()

    def tokens(self, top: Node) -> tuple[str, ...]:
        """The same if only comments and layout differ."""
        return tuple(self._structure(top))

    def first_statement(self, top: Node, start: int) -> Node | None:
        """The first in `top` that begins at the byte `start` or later."""
        due = [(child, top) for child in reversed(top.children)]
        while due:
            node, parent = due.pop()
            if node.start_byte >= start and self.language.is_statement(node, parent):
                return node
            due += [(child, node) for child in reversed(node.children) if child.end_byte > start]
        return None

    def is_leaf(self, node: Node) -> bool:
        return not node.child_count or node.is_extra or node.type in self.language.STRINGS

    def _structure(self, top: Node) -> Iterator[str]:
        due: list[Node | None] = [top]
        while due:
            node = due.pop()
            if node is None:
                yield ")"
            elif self.language.is_remark(node):
                continue
            elif self.is_leaf(node) and node != self.root:
                yield from filter(None, [self.token(node)])
            elif node.type == "parenthesized_expression":
                due += reversed(node.children)
            else:
                yield f"({node.type}"
                due += [None, *reversed(node.children)]


def language_of(path: str) -> Language | None:
    return next((language for language in _LANGUAGES if path.lower().endswith(language.endings)), None)


def source_in(repo: Repo, tree: str, path: str) -> Source | None:
    """A file that is not there is empty. None unless we can parse all of it."""
    source = partly_parsed_in(repo, tree, path)
    return None if source is None or source.root.has_error else source


def partly_parsed_in(repo: Repo, tree: str, path: str) -> Source | None:
    """It may have `unparsed_rows`, as where the language is newer than our grammar."""
    language, info = language_of(path), repo.objects.blob_info(tree, path)
    if language is None or (info and info.size > MOST_BYTES):
        return None
    content = repo.read_file(info.oid, path) if info else b""
    root = language.parse(content)
    return None if root.is_error else Source(path, language, content, root)


def parsed(path: str, language: Language, content: bytes) -> Source | None:
    root = language.parse(content)
    return None if root.has_error else Source(path, language, content, root)


def hunk_of(node: Node, hunks: list[range]) -> int | None:
    """The index of the first that it lies in, or on the line before or after."""
    index = bisect_left(hunks, node.start_point.row, key=lambda hunk: hunk.stop)
    return index if index < len(hunks) and hunks[index].start - 1 <= node.end_point.row else None


def content_of(literal: Node) -> str:
    """Of a string or a number, the same whichever quotes it has."""
    parts = _STRING.fullmatch(text_of(literal))
    return re.sub(r"""\\(["'])|\r(\n)|(\\.)""", r"\1\2\3", parts[4]) if parts else text_of(literal)


def _is_optional_punctuation(leaf: Node) -> bool:
    if leaf.type not in ",;()" or (parent := leaf.parent) is None:
        return False
    is_last = leaf.next_sibling is None or leaf.next_sibling.type in ")]}"
    is_trailing = leaf.type in ",;" and is_last and parent.type not in ("subscript", "token_tree")
    return is_trailing or parent.type == "parenthesized_expression"
