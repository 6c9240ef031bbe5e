import json
import platform
import re
import sys
from collections.abc import Iterator
from itertools import takewhile

import tree_sitter_go
from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import (
    Insertion,
    Language,
    joined_by,
    nodes_in,
    text_of,
    without_brackets,
)

# Each marker has a function of its own, so that no two files of a package share a name.
_FUNCTION = (
    "var gtdSeen{0} int32; func gtdMark{0}() int "
    "{{ if gtdatomic.CompareAndSwapInt32(&gtdSeen{0}, 0, 1) {{ _ = gtdos.Truncate({1}, 1) }}; return 0 }}\n"
)
_PROCESSOR = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_HERE = {sys.platform, _PROCESSOR}
_SYSTEMS = {
    *("aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "js", "linux", "nacl"),
    *("netbsd", "openbsd", "plan9", "solaris", "wasip1", "windows", "zos"),
}
_PROCESSORS = {
    *("386", "amd64", "arm", "arm64", "loong64", "mips", "mipsle", "mips64", "mips64le", "ppc64", "ppc64le"),
    *("riscv64", "s390x", "sparc64", "wasm"),
}
_NEVER_SET = {*_SYSTEMS, *_PROCESSORS, "ignore", "tools", "gccgo"} - _HERE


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

    def is_for_this_machine(self, path: str, root: Node) -> bool:
        name = path.rpartition("/")[2]
        if name.startswith("_") or not _HERE.issuperset(_platform_in(name)):
            return False
        header = map(text_of, takewhile(lambda node: node.type == "comment", root.children))
        constraints = (line.removeprefix("//go:build ") for line in header if line.startswith("//go:build "))
        return all(map(_may_hold, constraints))

    def marker(self, number: int, file: str) -> str:
        return f"gtdMark{number}()"

    def conditions_in(self, node: Node) -> list[Node]:
        if node.type == "for_statement":
            return [part for part in node.named_children if part.type.endswith("_expression")]
        if node.type == "expression_case" and node.parent and not node.parent.child_by_field_name("value"):
            return [part for values in node.children_by_field_name("value") for part in values.named_children]
        return super().conditions_in(node)

    def support(self, root: Node, files: dict[int, str]) -> Iterator[Insertion]:
        package = next((node for node in root.children if node.type == "package_clause"), root)
        yield Insertion(0, package.end_byte, "", '; import gtdos "os"; import gtdatomic "sync/atomic"')
        functions = (_FUNCTION.format(n, json.dumps(file, ensure_ascii=False)) for n, file in files.items())
        yield Insertion(0, root.end_byte, "", "\n" + "".join(functions))


def _platform_in(name: str) -> list[str]:
    """Only the end of a name counts: a system, a processor, or both in that order."""
    *_, before, last = ["", "", *name.partition(".")[0].split("_")[1:]]
    if last in _PROCESSORS:
        return [before, last] if before in _SYSTEMS else [last]
    return [last] if last in _SYSTEMS else []


def _may_hold(constraint: str) -> bool:
    """A constraint has the syntax of an expression, but for the dot in `go1.21`."""
    root = GO.parse(f"package a; var _ = {constraint.replace('.', '_')}\n".encode())
    return root.has_error or any(_truth(n.children[0]) for n in nodes_in(root) if n.type == "expression_list")


def _truth(node: Node) -> float:
    """0 or 1, or one half if it rests on a tag that the command may set."""
    node = without_brackets(node)
    if node.named_children:
        parts = list(map(_truth, node.named_children))
        return (
            1 - parts[0] if node.type == "unary_expression" else max(parts) if joined_by(node) else min(parts)
        )
    tag = text_of(node)
    return 1 if tag in (*_HERE, "unix", "gc") or tag.startswith("go1_") else 0 if tag in _NEVER_SET else 0.5


GO = Go(tree_sitter_go.language, ".go")
