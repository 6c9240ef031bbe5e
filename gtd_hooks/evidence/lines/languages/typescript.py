import tree_sitter_typescript
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.javascript import JavaScript
from gtd_hooks.evidence.lines.languages.language import joined_by, nodes_in

_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature")
_CASTS = ("non_null_expression", "as_expression", "satisfies_expression")


class TypeScript(JavaScript):
    DECLARATIONS = (*JavaScript.DECLARATIONS, *_TYPES, "enum_declaration", "abstract_class_declaration")
    DECLARATIONS += ("internal_module", "module", "import_alias")

    # The marked code must still pass the type checker, which may be a part of the build.
    global_object = "(globalThis as any)"

    def cannot_run(self, node: Node) -> bool:
        return node.type in _TYPES or super().cannot_run(node)

    def can_watch(self, operand: Node, condition: Node) -> bool:
        """The grammar takes `a || b!` for `(a || b)!`."""
        casts = (node for node in nodes_in(condition) if node.type in _CASTS)
        return all(joined_by(cast.children[0]) is None for cast in casts)


TYPESCRIPT = TypeScript(tree_sitter_typescript.language_typescript, ".ts", ".mts", ".cts")
TSX = TypeScript(tree_sitter_typescript.language_tsx, ".tsx")
