import json
import platform
import re
import sys
from itertools import zip_longest

import tree_sitter_rust
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import Insertion, Language, text_of

# With `extern crate`, it also compiles in a crate that has no_std.
_MARKER = (
    "#[allow(warnings, unused_extern_crates, unused_results)] {{ extern crate std as gtd; "
    "static GTD: gtd::sync::Once = gtd::sync::Once::new(); "
    "GTD.call_once(|| {{ gtd::fs::write({0}, [0]).ok(); }}); }}"
)
_NO_CODE_FOR_TESTS = re.compile(r"(\w+::)*(test|bench)|proc_macro(_derive|_attribute)?")
_SET_HERE = {
    "target_os": {"darwin": "macos"}.get(sys.platform, sys.platform),
    "target_family": "unix",
    "target_arch": {"arm64": "aarch64"}.get(platform.machine(), platform.machine()),
}
_NEVER_SET = ("windows", "test", "doc", "doctest", "miri", "kani", "fuzzing")
_CONSTANT = ("const_item", "static_item", "const_block", "array_type", "enum_item", "type_arguments")


class Rust(Language):
    DECLARATIONS = (
        *("attribute_item", "inner_attribute_item", "use_declaration", "empty_statement", "label"),
        *("function_item", "struct_item", "enum_item", "impl_item", "trait_item", "type_item", "mod_item"),
        *("union_item", "macro_definition", "extern_crate_declaration", "foreign_mod_item"),
        *("const_item", "static_item"),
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

    def is_statement(self, node: Node, parent: Node) -> bool:
        return super().is_statement(node, parent) and not _is_constant(node)

    def cannot_run(self, node: Node) -> bool:
        call = node.children[0] if node.type == "expression_statement" else node
        if call.type == "macro_invocation" and text_of(call.children[0]) == "unreachable":
            return True
        return any(map(_keeps_from_tests, _attributes_of(node)))

    def mark(self, statement: Node, number: int, file: str) -> Insertion:
        """The marker goes before the statement's attributes, and is built only if the statement is."""
        insertion, attributes = super().mark(statement, number, file), _attributes_of(statement)
        if not attributes:
            return insertion
        conditions = (" ".join(text_of(one).split()) for one in attributes if _name_of(one) == "cfg")
        return insertion._replace(
            start=attributes[-1].start_byte, before="".join([*conditions, insertion.before])
        )

    def marker(self, number: int, file: str) -> str:
        return _MARKER.format(json.dumps(file, ensure_ascii=False))

    def can_watch(self, operand: Node, condition: Node) -> bool:
        return operand.type != "let_condition" and not _is_constant(operand)

    def condition_of(self, statement: Node) -> Node | None:
        inner = statement.children[0] if statement.type == "expression_statement" else statement
        condition = inner.child_by_field_name("condition") if inner.type == "if_expression" else None
        return None if condition is None or condition.type.startswith("let_") else condition


def _is_constant(node: Node) -> bool:
    """What the compiler works out cannot have a marker. A closure's body runs later, wherever it stands."""
    while (parent := node.parent) and parent.type != "closure_expression":
        if parent.type == "function_item":
            modifiers = (part for part in parent.children if part.type == "function_modifiers")
            return any(word.type == "const" for part in modifiers for word in part.children)
        if parent.type in _CONSTANT or node == parent.child_by_field_name("length"):
            return True
        node = parent
    return False


def _name_of(attribute: Node) -> str:
    return "".join(text_of(part.children[0]) for part in attribute.children if part.type == "attribute")


def _keeps_from_tests(attribute: Node) -> bool:
    if _name_of(attribute) != "cfg":
        return bool(_NO_CODE_FOR_TESTS.fullmatch(_name_of(attribute)))
    return 0 in _truths(next(part for part in attribute.children if part.type == "attribute").children[-1])


def _truths(options: Node) -> list[float]:
    """For each option in these brackets: 0 or 1, or one half if the command decides, as for a feature."""
    truths: list[float] = []
    parts = [part for part in options.named_children if not part.is_extra]
    for part, after in zip_longest(parts, parts[1:]):
        if part.type != "identifier":
            continue
        name = text_of(part)
        if after and after.type == "token_tree":
            least, most = min([1, *(inner := _truths(after))]), max([0, *inner])
            truths.append({"not": 1 - most, "any": most, "all": least}.get(name, 0.5))
        elif name in _SET_HERE:
            truths.append(text_of(after) == f'"{_SET_HERE[name]}"')
        else:
            truths.append(1 if name == "unix" else 0 if name in _NEVER_SET else 0.5)
    return truths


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
