import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import (
    Insertion,
    Language,
    is_kept_from_tests,
    nodes_in,
    text_of,
)

# `posix` is built in, and a test that patches `os` or `open` does not reach it. The marker's value is None.
# It notes each of pytest's tests that reaches it, up to a limit.
_MARKER = (
    "(lambda p: (lambda test, seen: None if test in seen or seen.__len__() > 200 else seen.add(test) or "
    r"(lambda f: p.close(p.write(f, test + b'\n') and f))(p.open({1!a}, p.O_WRONLY | p.O_APPEND)))"
    "(p.environ.get(b'PYTEST_CURRENT_TEST', b''), p.__dict__.setdefault('gtd{0}', {{*()}})))"
    "(__import__('posix'))"
)
_NEVER_IN_A_TEST = re.compile(r"""(\w+\.)?TYPE_CHECKING|__name__ *== *["']__main__["']""")
_TELLS_THE_PLATFORM = re.compile(
    r"sys\.(version_info|platform|implementation)|version_info|os\.name|platform\.(system|python_implementation)"
)
_PLATFORM_FLAG = re.compile(r"(\w+\.)?_?(PY\d+\w*|(IS_)?(PYPY|WINDOWS|WIN))")
_ONLY_DECLARES = re.compile(r"@(\w+\.)?(abstract(method|property|classmethod|staticmethod)|overload)")
_STANDS_IN = re.compile(r"\.\.\.$|raise NotImplementedError\b|(\w+\.)?assert_never\(")
_FIRST_EXPRESSION = (
    "with_clause",
    "with_item",
    "as_pattern",
    "parenthesized_expression",
    "tuple",
    "list_splat",
)


class Python(Language):
    BLOCKS = ("module", "block")
    DECLARATIONS = (
        *("function_definition", "class_definition", "decorated_definition", "type_alias_statement"),
        *("import_statement", "import_from_statement", "future_import_statement"),
        *("global_statement", "nonlocal_statement", "pass_statement", "try_statement"),
    )
    CLAUSES = ("except_clause", "case_clause")
    WITH_A_CONDITION = ("if_statement", "elif_clause", "while_statement")
    NUMBERS = ("integer", "float")
    DELETABLE = (
        *("expression_statement", "raise_statement", "return_statement", "break_statement"),
        *("continue_statement", "delete_statement"),
    )

    empty_statement = "pass"
    negation = "(not ({}))"
    is_compiled = False
    when_true, when_false = ("((", ") and not {})"), ("((", ") or {})")

    def is_statement(self, node: Node, parent: Node) -> bool:
        return node.type == "elif_clause" or (super().is_statement(node, parent) and not self.is_remark(node))

    def is_remark(self, node: Node) -> bool:
        if node.type == "expression_statement" and node.child_count == 1:
            only = node.children[0]
            is_text = only.type in ("string", "concatenated_string")
            return is_text and all(part.type != "interpolation" for part in nodes_in(only))
        return node.is_extra

    def cannot_run(self, node: Node) -> bool:
        match node.type:
            case "if_statement" | "elif_clause" if _asks_for_the_platform(node):
                return True
            case "except_clause":
                return text_of(node.child_by_field_name("value")) in ("ImportError", "ModuleNotFoundError")
            case "decorated_definition":
                return any(
                    _ONLY_DECLARES.fullmatch(text_of(part).partition("#")[0].strip())
                    for part in node.children[:-1]
                )
            case "expression_statement" | "raise_statement":
                first = node.children[0]
                is_a_type = first.type == "assignment" and not first.child_by_field_name("right")
                return is_a_type or bool(_STANDS_IN.match(text_of(node)))
        return is_kept_from_tests(node, lambda test: bool(_NEVER_IN_A_TEST.fullmatch(text_of(test))))

    def mark(self, statement: Node, number: int, file: str) -> Insertion:
        """A statement with a block cannot follow a semicolon, so its first expression gets the marker."""
        if statement.type in self.WITH_A_CONDITION:
            # As a value in a tuple, an `or` would be asked for its truth twice.
            (test,) = self.conditions_in(statement)
            return Insertion(test.start_byte, test.end_byte, f" {self.marker(number, file)} or (", ")")
        if statement.type not in ("for_statement", "with_statement", "match_statement"):
            return super().mark(statement, number, file)
        first = statement.child_by_field_name("right") or statement.named_children[0]
        while first.type in _FIRST_EXPRESSION and first.named_children:
            first = next((part for part in first.named_children if not part.is_extra), first.children[0])
        return Insertion(first.start_byte, first.end_byte, f" ({self.marker(number, file)}, (", "))[1]")

    def marker(self, number: int, file: str) -> str:
        return _MARKER.format(number, file)

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        """A linter before the tests would reject the markers. ruff heeds this line too."""
        yield Insertion(0, root.end_byte, "", "\n# flake8: noqa\n")

    def conditions_in(self, node: Node) -> list[Node]:
        if node.type not in ("if_clause", "conditional_expression"):
            return super().conditions_in(node)
        parts = [part for part in node.named_children if not part.is_extra]
        return parts[1:2] if node.type == "conditional_expression" else parts


def _asks_for_the_platform(statement: Node) -> bool:
    """We cannot tell which branch the project's Python takes. A flag counts only where its truth is asked."""
    for node in nodes_in(statement.child_by_field_name("condition")):
        parent = node.parent
        if node.type not in ("identifier", "attribute") or not parent:
            continue
        is_a_field = node == parent.child_by_field_name("attribute")
        if not is_a_field and _TELLS_THE_PLATFORM.fullmatch(text_of(node)):
            return True
        is_asked = parent == statement or parent.type in ("not_operator", "boolean_operator")
        if is_asked and _PLATFORM_FLAG.fullmatch(text_of(node)):
            return True
    return False


PYTHON = Python(tree_sitter_python.language, ".py")
