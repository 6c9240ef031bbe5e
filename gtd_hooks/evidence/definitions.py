"""Where a test file defines each test, and what that definition is made of."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.lines.sources import Source, content_of

_FUNCTIONS = ("function_definition", "function_declaration", "function_item", "method_declaration")
_GROUPS = ("class_definition", "class_declaration", "mod_item")
_VALUES = ("assignment", "variable_declarator", "var_spec", "const_spec", "const_item", "static_item")
_CALLS = ("call", "call_expression", "method_invocation", "new_expression", "macro_invocation")
# JavaScript declares a test by a call, such as `it(...)` or `describe.each(...)(...)`.
_DECLARING = re.compile(r"[xf]?(?:(describe|suite|context)|it|test|specify)(?![\w$])")
_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{[^}]*\}|\$[\w.]+")

# How a test is written, as against what it tests.
_OF_THE_FRAMEWORK = re.compile(
    r"[xf]?(it|test)|(?i:assert\w*|expect)|to[A-Z]\w*|(not|deep|strict)?\w*Equal\w*|equal|ok|throws|raises"
    r"|each|forEach|parametrize|param|subTest|Run|Parallel|Helper|Fail|FailNow|unwrap|vec"
)
_ONLY_REPORTS = re.compile(r"(Error|Fatal|Log)f?|panic|fail")
_TAKES_A_TITLE = re.compile(r"[xf]?(it|test)|Run|parametrize")
_NO_CONTENT = (
    "def",
    "self",
    "pass",
    "fn",
    "func",
    "t",
    "testing",
    "T",
    "it",
    "test",
    "Test",
    "void",
    "public",
)
_TAKES_A_CONDITION = re.compile(r"assert(True|False)?")


class _Part(NamedTuple):
    """A test, a helper or a table. Many tests may share one, so each is read once."""

    node: Node
    uses: frozenset[str]
    words: frozenset[str]
    tokens: list[str]
    lines: list[str]
    # Those of the file's tables and helpers that it names.
    names: list[str]


@dataclass(frozen=True, eq=False)
class Definition:
    """`titles` are those of its classes, modules or suites, and then its own."""

    file: "TestFile"
    node: Node
    titles: tuple[str, ...]

    @property
    def place(self) -> Place:
        return Place(self.file.source.path, self.node.start_point.row + 1)

    @cached_property
    def uses(self) -> frozenset[str]:
        """Its literals and the names that it calls, with those of its tables. With none, all of its words."""
        own, *others = self._parts
        uses = own.uses.union(*(part.uses for part in others if part.node.type in _VALUES))
        return uses or frozenset(filter(str.isidentifier, own.words)) - {*self.titles, *_NO_CONTENT}

    @cached_property
    def words(self) -> frozenset[str]:
        """Every name and literal in it, and in its tables and helpers."""
        return frozenset[str]().union(*(part.words for part in self._parts))

    @property
    def tokens(self) -> list[list[str]]:
        """The same if only comments and layout differ."""
        return [part.tokens for part in self._parts]

    @property
    def lines(self) -> list[str]:
        return [line for part in self._parts for line in part.lines]

    @cached_property
    def _parts(self) -> list[_Part]:
        """Itself, and what it names of the file's tables and helpers."""
        parts, seen = [self.file.part(self.node)], {self.titles[-1]}
        for part in parts:
            nodes = [
                node for name in part.names if name not in seen for node in self.file.named(name, self.node)
            ]
            parts += map(self.file.part, nodes)
            seen.update(part.names)
        return parts


@dataclass
class TestFile:
    source: Source
    _by_title: dict[str, list[Definition]] = field(default_factory=dict)
    # Those whose title is made at run time.
    _by_pattern: list[tuple[str, Definition]] = field(default_factory=list)
    _named: dict[str, list[Node]] = field(default_factory=dict)
    _parts: dict[int, _Part] = field(default_factory=dict)

    def __post_init__(self) -> None:
        due: list[tuple[Node, tuple[str, ...], Node | None]] = [(self.source.root, (), None)]
        while due:
            due += reversed(self._visit(*due.pop()))

    def find(self, titles: list[str]) -> list[Definition]:
        """The definitions that fit best. In Python, the last of these hides the others."""
        found = self._by_title.get(titles[-1]) or [
            one for pattern, one in self._by_pattern if re.fullmatch(pattern, titles[-1], re.DOTALL)
        ]
        return [one for one in found if list(one.titles[:-1]) == titles[:-1]] or found[:1]

    def named(self, name: str, user: Node) -> list[Node]:
        """The one that is nearest in scope, since each class or suite may have its own."""
        nodes = self._named.get(name, [])
        if self.source.path.endswith(".rs") and "test" not in self.source.path:
            # All that lies outside the tests' own module is the code under test.
            nodes = [node for node in nodes if node.parent == user.parent != self.source.root]
        return [max(reversed(nodes), key=lambda node: _shared_start(node, user))] if nodes else []

    def part(self, node: Node) -> _Part:
        if node.id not in self._parts:
            leaves, lines = list(self._leaves(node)), (line.strip() for line in text_of(node).splitlines())
            self._parts[node.id] = _Part(
                node,
                frozenset(_uses(self.source, node)),
                frozenset(map(content_of, leaves)),
                list(filter(None, map(self.source.token, leaves))),
                list(filter(None, lines)),
                [name for name in dict.fromkeys(map(text_of, leaves)) if name in self._named],
            )
        return self._parts[node.id]

    def _leaves(self, top: Node) -> Iterator[Node]:
        due = [top]
        while due:
            node = due.pop()
            if not self.source.language.is_remark(node):
                yield from [node] if self.source.is_leaf(node) else ()
                due += () if self.source.is_leaf(node) else reversed(node.children)

    def _visit(
        self, node: Node, titles: tuple[str, ...], statement: Node | None
    ) -> list[tuple[Node, tuple[str, ...], Node | None]]:
        """`statement` is the outermost one within a suite: a loop belongs to the tests that it declares."""
        name = text_of(node.child_by_field_name("name") or node.child_by_field_name("left"))
        has_calls = self.source.path.lower().endswith(("js", "jsx", "ts", "tsx"))
        if node.type in _FUNCTIONS:
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            self._named.setdefault(name, []).append(whole)
            if not has_calls:
                self._by_title.setdefault(name, []).append(Definition(self, whole, (*titles, name)))
                return []
        elif node.type in _VALUES and not re.search(r"\b(require|import)\(", text_of(node)[:200]):
            self._named.setdefault(name, []).append(node)
        elif node.type in _GROUPS:
            return [(child, (*titles, name), None) for child in node.named_children]
        elif has_calls and node.type == "call_expression" and (call := _DECLARING.match(text_of(node)[:12])):
            arguments = node.child_by_field_name("arguments")
            if arguments and arguments.named_children:
                return self._visit_declaring(bool(call[1]), arguments, titles, statement or node)
        statement = statement or (node if node.type.endswith(("_statement", "_declaration")) else None)
        return [(child, titles, statement) for child in node.named_children]

    def _visit_declaring(
        self, is_a_suite: bool, arguments: Node, titles: tuple[str, ...], statement: Node
    ) -> list[tuple[Node, tuple[str, ...], Node | None]]:
        first = arguments.named_children[0]
        title = content_of(first) if first.type in self.source.language.STRINGS else "$title"
        if is_a_suite:
            return [(child, (*titles, title), None) for child in arguments.named_children]
        definition = Definition(self, statement, (*titles, title))
        self._by_title.setdefault(title, []).append(definition)
        if _PLACEHOLDER.search(title):
            self._by_pattern.append((".*".join(map(re.escape, _PLACEHOLDER.split(title, 3))), definition))
        return []


def _shared_start(node: Node, user: Node) -> int:
    """Where the smallest node that holds both starts."""
    while node.parent and not node.start_byte <= user.start_byte < node.end_byte:
        node = node.parent
    return node.start_byte


def _uses(source: Source, top: Node) -> Iterator[str]:
    due = [top]
    while due:
        node = due.pop()
        if node.type in (*source.language.STRINGS, *source.language.NUMBERS):
            yield content_of(node)
        elif node.type == "identifier" and text_of(node).endswith(("Error", "Exception")):
            yield text_of(node)
        elif node.type == "assert_statement":
            due += node.named_children[:1]
        elif node.type in _CALLS:
            name, parts = _called(node)
            yield from [] if _is_plumbing(name) else [name]
            due += parts
        elif not source.language.is_remark(node):
            # In a macro's arguments, a call is only a name and a bracket.
            after = node.next_sibling if node.type == "identifier" else None
            if after and after.type == "token_tree" and not _is_plumbing(text_of(node)):
                yield text_of(node)
            due += node.named_children


def _is_plumbing(name: str) -> bool:
    is_a_helper = _OF_THE_FRAMEWORK.fullmatch(name) or _ONLY_REPORTS.fullmatch(name)
    return not name or bool(is_a_helper) or hasattr(builtins, name)


def _called(call: Node) -> tuple[str, list[Node]]:
    """Its name, and its parts without a title or a message."""
    *callee, arguments = call.children
    name = (re.findall(r"(\w+)!?$", "".join(map(text_of, callee))[-100:]) or [""])[0]
    is_curried = any(part.type in _CALLS for part in callee) and _DECLARING.match(text_of(call)[:12])
    groups: list[list[Node]] = [[]]
    for part in arguments.children:
        groups += [[]] if part.type == "," else []
        groups[-1].append(part)
    if _ONLY_REPORTS.fullmatch(name):
        groups = []
    elif _TAKES_A_TITLE.fullmatch(name) or is_curried:
        groups = groups[1:]
    elif name.startswith("assert"):
        groups = groups[: 1 if _TAKES_A_CONDITION.fullmatch(name) else 2]
    return name, [*callee, *(part for group in groups for part in group)]
