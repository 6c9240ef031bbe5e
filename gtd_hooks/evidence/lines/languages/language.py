"""What we must know of a language. The defaults suit those with braces."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from gtd_hooks.support.terminal import shortened

_DECIDED_BY = {"or": True, "||": True, "and": False, "&&": False}


class Insertion(NamedTuple):
    """Text to put around some bytes of a file. It holds no line break, so each line keeps its number."""

    start: int
    end: int
    before: str
    after: str = ""


class Language(ABC):
    """The upper-case names are types of the grammar's nodes."""

    # Their children are statements, but for those that only declare something.
    BLOCKS: tuple[str, ...] = ("block",)
    DECLARATIONS: tuple[str, ...] = ()
    # Their body may be one statement with no braces.
    WITH_A_BODY: tuple[str, ...] = ()
    # Such as `case` and `catch`. One has run if its first statement has.
    CLAUSES: tuple[str, ...] = ()
    # Only the truth of their `condition` counts.
    WITH_A_CONDITION: tuple[str, ...] = (
        *("if_statement", "while_statement", "do_statement", "for_statement", "ternary_expression"),
    )
    STRINGS: tuple[str, ...] = ("string",)
    NUMBERS: tuple[str, ...] = ()
    # The code still compiles without such a statement.
    DELETABLE: tuple[str, ...] = ("expression_statement",)

    empty_statement = ";"
    negation = "(!({}))"
    is_compiled = True
    # Further files for the marked run, each as its path and its content.
    files_beside: tuple[tuple[str, bytes], ...] = ()
    # What to put before and after an operand, so that the marker {} runs only if it has that value.
    when_true: tuple[str, str]
    when_false: tuple[str, str]

    def __init__(self, grammar: Callable[[], object], *endings: str) -> None:
        self._grammar, self.endings = grammar, endings

    def parse(self, source: bytes) -> Node:
        return tree_sitter.Parser(tree_sitter.Language(self._grammar())).parse(source).root_node

    def is_statement(self, node: Node, parent: Node) -> bool:
        if (
            not node.is_named
            or node.is_extra
            or node.type in (*self.DECLARATIONS, *self.BLOCKS, *self.CLAUSES)
        ):
            return False
        return parent.type in self.BLOCKS or self.needs_braces(node, parent)

    def needs_braces(self, node: Node, parent: Node) -> bool:
        fields = ("body", "consequence", "alternative")
        return parent.type in self.WITH_A_BODY and node in map(parent.child_by_field_name, fields)

    def is_remark(self, node: Node) -> bool:
        return node.is_extra

    def cannot_run(self, node: Node) -> bool:
        """Whether no test could be expected to run what is in this node, at least not on this machine."""
        return False

    def is_for_this_machine(self, path: str, root: Node) -> bool:
        return True

    def mark(self, statement: Node, number: int, file: str) -> Insertion:
        """Code that touches `file` when the statement is first reached."""
        assert statement.parent
        marker, start, end = self.marker(number, file), statement.start_byte, statement.end_byte
        if self.needs_braces(statement, statement.parent):
            return Insertion(start, end, f"{{ {marker}; ", " }")
        return Insertion(start, end, f"{marker}; ")

    @abstractmethod
    def marker(self, number: int, file: str) -> str:
        """One statement, without its semicolon."""

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        """What the markers of one source file need beside themselves."""
        return iter(())

    def conditions_in(self, node: Node) -> list[Node]:
        """Its own, and not those of its children."""
        return node.children_by_field_name("condition") if node.type in self.WITH_A_CONDITION else []

    def can_watch(self, operand: Node, condition: Node) -> bool:
        """Whether the code is the same to the compiler with `when_true` or `when_false` around it."""
        return True

    def condition_of(self, statement: Node) -> Node | None:
        """A loop's is left alone, since its opposite seldom ends."""
        is_if = statement.type in ("if_statement", "elif_clause")
        return statement.child_by_field_name("condition") if is_if else None


def joined_by(node: Node) -> bool | None:
    """The value of an operand that decides it: true for an `or`, false for an `and`, and else None."""
    if node.type not in ("boolean_operator", "binary_expression", "let_chain"):
        return None
    return next((_DECIDED_BY[part.type] for part in node.children if part.type in _DECIDED_BY), None)


def without_brackets(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = next((part for part in node.named_children if not part.is_extra), node.children[0])
    return node


def nodes_in(top: Node | None) -> Iterator[Node]:
    """With itself."""
    due = [top] if top else []
    while due:
        yield (node := due.pop())
        due += node.children


def quoted(code: str) -> str:
    return f"`{shortened(code, 80)}`"


def is_kept_from_tests(node: Node, is_never_true: Callable[[Node | None], bool]) -> bool:
    """Whether it is the body of an `if` that no test can enter, or such an `if` with no `else`."""
    if node.type == "if_statement":
        has_else = node.child_by_field_name("alternative") is not None
        return not has_else and is_never_true(node.child_by_field_name("condition"))
    parent = node.parent if node.type in ("block", "statement_block") else None
    return parent is not None and is_never_true(parent.child_by_field_name("condition"))


def text_of(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="surrogateescape")
