import tree_sitter_typescript
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.javascript import JavaScript

_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature")


class TypeScript(JavaScript):
    DECLARATIONS = (*JavaScript.DECLARATIONS, *_TYPES, "enum_declaration", "abstract_class_declaration")
    DECLARATIONS += ("internal_module", "module", "import_alias")

    # The marked code must still pass the type checker, which may be a part of the build.
    global_object = "(globalThis as any)"

    def cannot_run(self, node: Node) -> bool:
        return node.type in _TYPES or super().cannot_run(node)

    def is_for_this_machine(self, path: str, source: bytes) -> bool:
        return not path.endswith((".d.ts", ".d.mts", ".d.cts"))


TYPESCRIPT = TypeScript(tree_sitter_typescript.language_typescript, ".ts", ".mts", ".cts")
TSX = TypeScript(tree_sitter_typescript.language_tsx, ".tsx")
