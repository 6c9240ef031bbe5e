"""Rust keeps its unit tests in the source files. Taking such a file apart lets them meet other code."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.sources import Source

_FOR_TESTS = re.compile(r"#!?\[(cfg\((test|all\(([^()]*,)?test[,)])|(\w+::)*(test|rstest|test_case)\b)")


class _Item(NamedTuple):
    """`start` is that of its attributes."""

    node: Node
    start: int
    is_for_tests: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.node.type, text_of(self.node.child_by_field_name("name"))

    @property
    def inner_module(self) -> Node | None:
        return self.node.child_by_field_name("body") if self.node.type == "mod_item" else None


def mixed(code: Source, tests: Source | None) -> bytes:
    """The code of one version of a file, with the tests of another, or with none."""
    return _mixed(code, code.root, tests, tests.root if tests else None)


def tests_in(source: Source) -> list[str]:
    due, found = [source.root], []
    for module in due:
        for item in _items(module):
            if item.is_for_tests:
                found.append(_text(source, item).decode(errors="replace"))
            elif item.inner_module:
                due.append(item.inner_module)
    return found


def is_test_module(path: str, source_at: Callable[[str], Source | None]) -> bool:
    """Whether this file, or a module above it, is compiled only for the tests."""
    module = PurePosixPath(path).with_suffix("")
    module = module.parent if module.name == "mod" else module
    if module.name in ("", "src", "lib", "main"):
        return False
    above = [f"{module.parent}.rs", *(str(module.parent / f"{name}.rs") for name in ("lib", "main", "mod"))]
    items = (item for source in filter(None, map(source_at, above)) for item in _items(source.root))
    is_declared_so = any(item.is_for_tests and item.key == ("mod_item", module.name) for item in items)
    return is_declared_so or (len(module.parts) > 1 and is_test_module(above[0], source_at))


def _mixed(code: Source, module: Node, tests: Source | None, their_module: Node | None) -> bytes:
    """A test item takes the place of its namesake, since a macro must stand above its uses."""
    theirs = list(_items(their_module)) if tests and their_module else []
    due = [(item.key, _text(tests, item)) for item in theirs if tests and item.is_for_tests]
    has_braces = module.type != "source_file"
    pieces, done = [], module.start_byte if has_braces else 0
    for item in _items(module):
        if item.is_for_tests:
            pieces += [code.content[done : item.start], *(text for key, text in due if key == item.key)]
            due, done = [(key, text) for key, text in due if key != item.key], item.node.end_byte
        elif inner := item.inner_module:
            twin = next((other.inner_module for other in theirs if other.key == item.key), None)
            pieces += [code.content[done : inner.start_byte], _mixed(code, inner, tests, twin)]
            done = inner.end_byte
    pieces += [code.content[done : module.end_byte - has_braces], *(text for _, text in due)]
    return b"".join(pieces) + b"}" * has_braces


def _text(source: Source, item: _Item) -> bytes:
    return b"\n" + source.content[item.start : item.node.end_byte]


def _items(module: Node) -> Iterator[_Item]:
    before: list[Node] = []
    for node in module.named_children:
        if node.type == "attribute_item" or text_of(node).startswith("///"):
            before.append(node)
        elif not node.is_extra:
            is_for_tests = any(_FOR_TESTS.match("".join(text_of(one).split())) for one in before)
            yield _Item(node, [*before, node][0].start_byte, is_for_tests)
            before = []
