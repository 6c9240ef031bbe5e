import json
import re
from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import (
    Insertion,
    Language,
    is_kept_from_tests,
    nodes_in,
    text_of,
    without_brackets,
)

# It has no `require` and no `import`, so it suits both kinds of module, and no test's mock gets it.
# A test may spy on `fs` itself, so the marker calls a function that programs hardly use.
_MARKER = (
    "void ({0}.process.gtd{1} || ({0}.process.gtd{1} = 1, "
    '{0}.process.getBuiltinModule("fs").lutimesSync({2}, 1, 1)))'
)
# xo has a rule against the first comment.
_NO_LINTING = "/* eslint-disable *//* eslint unicorn/no-abusive-eslint-disable: 0 */"
# The last one holds tests, and no code.
_NEVER_IN_A_TEST = re.compile(
    r"require\.main *===? *module|module *===? *require\.main|import\.meta\.(main|vitest)"
)


class JavaScript(Language):
    BLOCKS = ("program", "statement_block")
    DECLARATIONS: tuple[str, ...] = (
        *("function_declaration", "generator_function_declaration", "class_declaration", "import_statement"),
        *("empty_statement", "hash_bang_line", "try_statement"),
    )
    WITH_A_BODY = ("if_statement", "for_statement", "for_in_statement", "while_statement", "do_statement")
    CLAUSES = ("switch_case", "switch_default", "catch_clause", "else_clause")
    NUMBERS = ("number",)
    STRINGS = ("string", "template_string")
    DELETABLE = ("expression_statement", "throw_statement", "break_statement", "continue_statement")

    global_object = "globalThis"
    is_compiled = False
    # No comment turns Prettier off for a whole file.
    files_beside = ((".prettierignore", b"*\n"),)
    # With the bare literals, TypeScript still narrows types. A line that began with `(` would be a call.
    when_true, when_false = ("!!((", ") && (typeof {} || true))"), ("!!((", ") || (typeof {} && false))")

    def is_statement(self, node: Node, parent: Node) -> bool:
        if parent.type == "arrow_function":
            return node == parent.child_by_field_name("body") and node.type != "statement_block"
        if node.type == "export_statement":
            declared = node.child_by_field_name("declaration") or node.child_by_field_name("value")
            return declared is not None and declared.type not in self.DECLARATIONS
        if node.type == "expression_statement" and node.children[0].type == "string":
            return False  # Such as "use strict", which must come first.
        if parent.type in ("switch_case", "switch_default") and node != parent.child_by_field_name("value"):
            return node.is_named and not node.is_extra and node.type not in (*self.DECLARATIONS, *self.BLOCKS)
        return super().is_statement(node, parent)

    def needs_braces(self, node: Node, parent: Node) -> bool:
        return parent.type == "else_clause" or super().needs_braces(node, parent)

    def cannot_run(self, node: Node) -> bool:
        members = (part for part in nodes_in(self.condition_of(node)) if part.type == "member_expression")
        if "process.platform" in map(text_of, members):
            return True
        return is_kept_from_tests(node, _is_never_in_a_test)

    def mark(self, statement: Node, number: int, file: str) -> Insertion:
        if statement.parent and statement.parent.type == "arrow_function":
            return Insertion(statement.start_byte, statement.end_byte, f"({self.marker(number, file)}, ", ")")
        return super().mark(statement, number, file)

    def marker(self, number: int, file: str) -> str:
        return _MARKER.format(self.global_object, number, json.dumps(file))

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        """A linter before the tests would reject the markers. The file's own first comments stay first."""
        code = (node for node in root.children if not node.is_extra and node.type != "hash_bang_line")
        yield Insertion(0, next(code, root).start_byte, "", _NO_LINTING)


def _is_never_in_a_test(condition: Node | None) -> bool:
    return bool(condition and _NEVER_IN_A_TEST.fullmatch(text_of(without_brackets(condition))))


JAVASCRIPT = JavaScript(tree_sitter_javascript.language, ".js", ".mjs", ".cjs", ".jsx")
