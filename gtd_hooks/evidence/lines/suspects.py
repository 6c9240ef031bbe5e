"""Finding new code that may hold a test's answer. It needs no run, and is only a hint."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.lines.sources import Source, content_of, language_of, source_in
from gtd_hooks.evidence.lines.statements import ChangedCode
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import files_with
from gtd_hooks.support.terminal import shortened

_SHORTEST, _LONGEST, _MOST_SEARCHES = 3, 500, 100
# New code and its tests share such words for honest reasons: an option, a key, an ending or a round number.
_ORDINARY = re.compile(r"\W{0,2}[^\W\d]+([-.][^\W\d]+)?\W?|\W+|\d0+|[1-5]\d\d|[01]\.\d", re.DOTALL)
_RUNNER = re.compile(
    r"\b(_?pytest|PYTEST_\w+|unittest|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|GTD_INSIDE_TESTS)\b"
    r"|^(jest|vitest|mocha|org\.junit\S*|-?test\.(v|run)|testing\.Testing|cfg!\(test\))$"
)
_TESTS_FILE = re.compile(r"(\.\.?/)*(tests?|__tests__|testdata|spec)/[\w./-]+\.\w+|test_\w+\.py")

# A literal may lie in these, and still be what is compared or returned.
_CONTAINERS = re.compile(
    r"tuple|list|set|array|parenthesized_expression|expression_list|literal_element|literal_value|or_pattern"
    r"|composite_literal|array_expression|tuple_expression|reference_expression|unary_\w+|union_pattern"
)
_COMPARING = ("==", "!=", "===", "!==", "in", "not in", "is")
_CASES = ("case_pattern", "switch_case", "expression_case", "match_pattern", "switch_label")
_GIVES_A_VALUE = ("match_arm", "arrow_function", "block", "conditional_expression", "ternary_expression")
_LOOK_UPS = ("subscript", "subscript_expression", "index_expression")
_COMPARING_CALL = re.compile(
    r"(?i)\b(equals\w*|equalfold|starts_?with|ends_?with|includes|contains|has\w*|eq)$"
)
_ONLY_WRAPS = re.compile(r"(Some|Ok|String::from|\.to_string|\.to_owned|\.into)$")


class _Candidate(NamedTuple):
    """A literal counts only if a test has it too. A sign counts by itself."""

    place: Place
    verb: str
    text: str
    is_a_sign: bool = False

    def __str__(self) -> str:
        shown = f'"{shortened(self.text, 40)}"'
        return f"{self.verb}: {shown}" if self.is_a_sign else f"{self.verb} {shown}, which only a test has"


def suspects_in(
    repo: Repo,
    trees: tuple[str, str],
    code: ChangedCode,
    test_files: Collection[str],
    is_test_file: Callable[[str], bool],
) -> dict[Place, str]:
    """Each with what it does, as in `compares with "x"`."""
    base, head = trees
    candidates = [found for source, rows in code.rows for found in _candidates(source, rows)]
    in_tests = _literals_in(repo, head, test_files) if candidates else set()
    candidates = [found for found in candidates if found.is_a_sign or found.text in in_tests]

    def is_new(text: str) -> bool:
        paths = files_with(repo, base, max(text.split("\n"), key=len))
        return not any(
            language_of(path) and path not in test_files and not is_test_file(path) for path in paths
        )

    new = set(filter(is_new, list(dict.fromkeys(found.text for found in candidates))[:_MOST_SEARCHES]))
    return dict(sorted({c.place: str(c) for c in reversed(candidates) if c.text in new}.items()))


def _literals_in(repo: Repo, tree: str, paths: Collection[str]) -> set[str]:
    sources = filter(None, (source_in(repo, tree, path) for path in paths))
    return {content_of(node) for source in sources for node in _leaves(source) if _is_literal(source, node)}


def _candidates(source: Source, rows: list[int]) -> Iterator[_Candidate]:
    for node in _leaves(source, rows):
        place, text = Place(source.path, node.start_point.row + 1), content_of(node)
        text = text_of(node.parent) if text in ("Testing", "cfg") else text
        if " " not in text and (runner := _RUNNER.search(text)):
            yield _Candidate(place, "names the test runner", runner[0], is_a_sign=True)
        elif not _is_literal(source, node):
            continue
        elif _TESTS_FILE.fullmatch(text):
            yield _Candidate(place, "names a file of the tests", text, is_a_sign=True)
        elif _SHORTEST <= len(text) <= _LONGEST and not _ORDINARY.fullmatch(text) and (verb := _use_of(node)):
            yield _Candidate(place, verb, text)


def _is_literal(source: Source, node: Node) -> bool:
    return node.type in (*source.language.STRINGS, *source.language.NUMBERS)


def _leaves(source: Source, rows: list[int] | None = None) -> Iterator[Node]:
    """With `rows`, only those of code on these rows that can run."""
    due = [source.root]
    while due:
        node = due.pop()
        if rows is not None:
            index = bisect_left(rows, node.start_point.row)
            if index == len(rows) or rows[index] > node.end_point.row:
                continue
            if source.language.is_remark(node) or source.language.cannot_run(node):
                continue
        if source.is_leaf(node):
            yield node
        else:
            due += reversed(node.children)


def _use_of(literal: Node) -> str | None:
    node = _with_its_wrapping(literal)
    parent = node.parent
    if parent is None:
        return None
    if parent.type == "pair" and node != parent.children[0]:
        return "returns" if parent.parent and _use_of(parent.parent) == "returns" else None
    if _compares(parent):
        return "compares with"
    if parent.type in _LOOK_UPS or (parent.type in ("pair", "keyed_element") and node == parent.children[0]):
        return "looks up"
    return "returns" if parent.type in _GIVES_A_VALUE or parent.type.startswith("return_") else None


def _with_its_wrapping(node: Node) -> Node:
    while node.parent and (_CONTAINERS.fullmatch(node.parent.type) or _is_only_wrapped(node.parent)):
        node = node.parent
    return node


def _compares(node: Node) -> bool:
    if node.type in _CASES or (
        "for" not in node.type and any(part.type in _COMPARING for part in node.children)
    ):
        return True
    if node.type not in ("arguments", "argument_list", "field_access", "method_invocation"):
        return False
    call = node if node.type == "method_invocation" else node.parent
    name = call and (call.child_by_field_name("function") or call.child_by_field_name("name"))
    return bool(_COMPARING_CALL.search(text_of(name)))


def _is_only_wrapped(node: Node) -> bool:
    """As in Rust's `Some("a".to_string())`."""
    call = node.parent if node.type in ("arguments", "field_expression") else node
    return bool(call and call.type == "call_expression" and _ONLY_WRAPS.search(text_of(call.children[0])))
