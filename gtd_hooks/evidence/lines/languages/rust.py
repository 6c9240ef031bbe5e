import json
import re

import tree_sitter_rust
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import Insertion, Language, text_of

# With `extern crate`, it also compiles in a crate that has no_std.
_MARKER = (
    "#[allow(warnings, unused_extern_crates, unused_results)] {{ extern crate std as gtd; "
    "static GTD: gtd::sync::Once = gtd::sync::Once::new(); "
    "GTD.call_once(|| {{ gtd::fs::write({0}, [0]).ok(); }}); }}"
)
_NOT_BUILT_OR_A_TEST = re.compile(r"#\[(cfg\(|(\w+::)*(test|bench)\b|proc_macro)")


class Rust(Language):
    DECLARATIONS = (
        *("attribute_item", "inner_attribute_item", "use_declaration", "empty_statement", "label"),
        *("function_item", "struct_item", "enum_item", "impl_item", "trait_item", "type_item", "mod_item"),
        *("union_item", "macro_definition", "extern_crate_declaration", "foreign_mod_item"),
    )
    CLAUSES = ("match_arm",)
    WITH_A_CONDITION = ("if_expression", "while_expression", "match_pattern")
    STRINGS = ("string_literal", "raw_string_literal")
    NUMBERS = ("integer_literal", "float_literal")

    negation = "!({})"
    when_true, when_false = ("((", ") && {{ {}; true }})"), ("((", ") || {{ {}; false }})")

    def needs_braces(self, node: Node, parent: Node) -> bool:
        is_an_arm = parent.type == "match_arm" and node == parent.child_by_field_name("value")
        return is_an_arm or parent.type == "else_clause"

    def cannot_run(self, node: Node) -> bool:
        """What the compiler works out cannot have a marker."""
        if node.type in ("const_item", "static_item", "const_block", "array_type", "enum_item"):
            return True
        if node.type == "function_item" and re.match(r"[^{(]*(\([^)]*\) )?const ", text_of(node)[:60]):
            return True
        if node.type in ("macro_invocation", "expression_statement") and text_of(node).startswith(
            "unreachable!"
        ):
            return True
        return any(_NOT_BUILT_OR_A_TEST.match(text_of(attribute)) for attribute in _attributes_of(node))

    def is_for_this_machine(self, path: str, source: bytes) -> bool:
        return path.rpartition("/")[2] != "build.rs"

    def mark(self, statement: Node, number: int, file: str) -> Insertion:
        insertion, attributes = super().mark(statement, number, file), _attributes_of(statement)
        return insertion._replace(start=attributes[-1].start_byte) if attributes else insertion

    def marker(self, number: int, file: str) -> str:
        return _MARKER.format(json.dumps(file, ensure_ascii=False))

    def can_watch(self, operand: Node, condition: Node) -> bool:
        return operand.type != "let_condition"

    def condition_of(self, statement: Node) -> Node | None:
        inner = statement.children[0] if statement.type == "expression_statement" else statement
        condition = inner.child_by_field_name("condition") if inner.type == "if_expression" else None
        return None if condition is None or condition.type.startswith("let_") else condition


def _attributes_of(node: Node) -> list[Node]:
    """The nearest first. They stand before it, or in an arm of a match, at its start."""
    found, before = [], node.prev_sibling
    while before and (before.type == "attribute_item" or before.is_extra):
        found += [] if before.is_extra else [before]
        before = before.prev_sibling
    return found + [
        part for part in node.children[:1] if node.type == "match_arm" and part.type == "attribute_item"
    ]


RUST = Rust(tree_sitter_rust.language, ".rs")
