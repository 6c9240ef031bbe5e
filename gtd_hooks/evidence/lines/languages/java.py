import json
from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import Insertion, Language, nodes_in

# A class is set up when it is first used, and only then.
_CLASS = (
    "final class GtdMark{0} {{ static {{ new java.io.File({1}).setLastModified(1000); }} "
    "static boolean reach() {{ return true; }} }}\n"
)


class Java(Language):
    BLOCKS = ("block", "constructor_body", "switch_block_statement_group")
    DECLARATIONS = (
        *("class_declaration", "record_declaration", "enum_declaration", "interface_declaration"),
        *("explicit_constructor_invocation", "switch_label", "try_statement"),
    )
    WITH_A_BODY = (
        "if_statement",
        "for_statement",
        "enhanced_for_statement",
        "while_statement",
        "do_statement",
    )
    CLAUSES = ("catch_clause", "switch_rule")
    STRINGS = ("string_literal",)
    NUMBERS = ("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal")

    when_true, when_false = ("((", ") && {})"), ("((", ") || !{})")

    def conditions_in(self, node: Node) -> list[Node]:
        return node.named_children if node.type == "guard" else super().conditions_in(node)

    def can_watch(self, operand: Node, condition: Node) -> bool:
        """What a pattern binds would be out of scope."""
        return all(node.type != "instanceof_expression" for node in nodes_in(operand))

    def marker(self, number: int, file: str) -> str:
        return f"GtdMark{number}.reach()"

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        classes = (_CLASS.format(number, json.dumps(file)) for number, file in files.items())
        yield Insertion(0, root.end_byte, "", "\n" + "".join(classes))


JAVA = Java(tree_sitter_java.language, ".java")
