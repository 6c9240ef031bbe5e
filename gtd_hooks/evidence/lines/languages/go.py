import json
import platform
import re
import sys
from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import Insertion, Language

# Each marker has a function of its own, so that no two files of a package share a name.
_FUNCTION = (
    "var gtdSeen{0} int32; func gtdMark{0}() int "
    "{{ if gtdatomic.CompareAndSwapInt32(&gtdSeen{0}, 0, 1) {{ _ = gtdos.Truncate({1}, 1) }}; return 0 }}\n"
)
_PROCESSOR = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_TAGS_HERE = {sys.platform, _PROCESSOR, "unix", "gc", "cgo"}
_PLATFORM = re.compile(
    r"_(windows|darwin|linux|\w*bsd|plan9|solaris|aix|js|wasm|amd64|arm|arm64|386)(?=[_.])"
)


class Go(Language):
    BLOCKS = ("statement_list",)
    DECLARATIONS = ("block", "type_declaration", "const_declaration", "empty_statement")
    WITH_A_BODY = ("if_statement",)
    WITH_A_CONDITION = ("if_statement", "for_clause")
    CLAUSES = ("expression_case", "type_case", "communication_case")
    STRINGS = ("interpreted_string_literal", "raw_string_literal")
    NUMBERS = ("int_literal", "float_literal")
    DELETABLE = (
        *("expression_statement", "assignment_statement", "inc_statement", "dec_statement"),
        *("defer_statement", "break_statement", "continue_statement"),
    )

    empty_statement = "{}"
    # A comparison has no type of its own, so it also goes with a named kind of bool.
    when_true, when_false = ("((", ") && {} == 0)"), ("((", ") || {} != 0)")

    def is_remark(self, node: Node) -> bool:
        return node.is_extra and not re.match(
            rb"//go:|//export|.*#(include|cgo)", node.text or b"", re.DOTALL
        )

    def is_for_this_machine(self, path: str, source: bytes) -> bool:
        if not _TAGS_HERE.issuperset(_PLATFORM.findall(path.rpartition("/")[2])):
            return False
        constraint = re.search(r"^//go:build (.*)", source.decode(errors="replace"), re.MULTILINE)
        choices = constraint[1].split("||") if constraint else [""]
        return any(all(map(_holds, re.findall(r"!?[\w.]+", choice))) for choice in choices)

    def marker(self, number: int, file: str) -> str:
        return f"gtdMark{number}()"

    def conditions_in(self, node: Node) -> list[Node]:
        if node.type == "for_statement":
            return [part for part in node.named_children if part.type.endswith("_expression")]
        if node.type == "expression_case" and node.parent and not node.parent.child_by_field_name("value"):
            return [part for values in node.children_by_field_name("value") for part in values.named_children]
        return super().conditions_in(node)

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        package = next(node for node in root.children if node.type == "package_clause")
        yield Insertion(0, package.end_byte, "", '; import gtdos "os"; import gtdatomic "sync/atomic"')
        functions = (_FUNCTION.format(n, json.dumps(file, ensure_ascii=False)) for n, file in files.items())
        yield Insertion(0, root.end_byte, "", "\n" + "".join(functions))


def _holds(tag: str) -> bool:
    name = tag.removeprefix("!")
    return (name in _TAGS_HERE or name.startswith("go1.")) == (name == tag)


GO = Go(tree_sitter_go.language, ".go")
