"""Finding lines that run, but that the tests do not hold: each is made wrong in its turn."""

import contextlib
import re
import time
from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.lines.languages.language import quoted, text_of, without_brackets
from gtd_hooks.evidence.lines.markers import Markers, RunEdited
from gtd_hooks.evidence.lines.measured import Mutated, Place, Remark
from gtd_hooks.evidence.lines.statements import ChangedCode, Statement, own_leaves
from gtd_hooks.evidence.results import STEP_FAILED, Outcome, Test

MOST_MUTANTS = 20
# Broken code may never end. All mutants together get the second pair of limits.
_LEAST_SECONDS, _TIMES_THE_SUITE = 10, 3
_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL = 120, 20
# Without the first kind a function returns much the same. No test is expected to miss the second.
_NOT_WORTH_A_RUN = re.compile(
    r"return( (None|False))?$|super\b|__\w+__ *=|([\w.]*\.)?_?(log|logger|logging|console|slog|LOG|LOGGER)\."
    r"|(debug|trace|info|warn|debug_assert\w*)!"
)
_MOVED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_COMPARISONS = ("comparison_operator", "binary_expression")
_WHOLE = re.compile(r"0|[1-9](_?[0-9]){0,17}")
# A number in one of these is a name, a type, or a negative one that stands for "all" or "none".
_NO_VALUES = ("field_expression", "literal_type", "array_type", "unary_expression", "unary_operator")
# A buffer that is one too large does no harm.
_ALLOCATES = re.compile(r"(\bvec!\[.*;|\b(with_capacity|reserve|make)\(|\bnew \w+\[)[^;{]*$")
# In a language with no compiler, any other failure to load comes from running the mutant.
_NOT_COMPILED = re.compile(rf"SyntaxError|TS\d{{4}}|{STEP_FAILED}")


class _Mutant(NamedTuple):
    """`text` takes the place of `node`. `how` ends the sentence "the tests also pass"."""

    statement: Statement
    node: Node
    text: str
    how: str

    @property
    def place(self) -> Place:
        return Place(self.statement.source.path, self.node.start_point.row + 1)

    @property
    def edits(self) -> dict[str, bytes]:
        source, text = self.statement.source, self.text.encode(errors="surrogateescape")
        before, after = source.content[: self.node.start_byte], source.content[self.node.end_byte :]
        return {source.path: before + text + after}


class _Fate(Enum):
    SURVIVED = auto()
    CAUGHT = auto()
    NOT_COMPILED = auto()


def run_mutants(
    run: RunEdited, code: ChangedCode, markers: Markers, passing: list[Test], suite: float
) -> Mutated:
    """`suite` is the time that all tests take, in seconds."""
    reached = () if markers.disagreement else markers.reached
    mutants = mutants_of(code, [statement for statement in code.statements if statement in reached])
    found, runs = Mutated(len(mutants)), _Runs(run, markers, passing, suite)
    deadline = time.monotonic() + max(_LEAST_SECONDS_FOR_ALL, _TIMES_THE_SUITE_FOR_ALL * suite)
    with contextlib.suppress(Incomplete):
        for mutant in mutants:
            if found.tried + found.not_compiled == MOST_MUTANTS or time.monotonic() > deadline:
                break
            if any(remark.place == mutant.place for remark in found.unheld):
                continue
            match runs.fate_of(mutant):
                case _Fate.SURVIVED:
                    found.unheld.append(Remark(mutant.place, f"the tests also pass {mutant.how}"))
                case _Fate.CAUGHT:
                    found.caught += 1
                case _Fate.NOT_COMPILED:
                    found.not_compiled += 1
    found.unheld.sort()
    return found


def mutants_of(code: ChangedCode, statements: list[Statement]) -> list[_Mutant]:
    """Boundaries, then numbers, then the rest. Each kind is spread over the whole change."""
    rows = {source.path: set(changed) for source, changed in code.rows}
    statements = [one for one in statements if not _NOT_WORTH_A_RUN.match(text_of(one.node))]
    leaves = [
        (statement, leaf)
        for statement in statements
        for leaf in own_leaves(statement.source, statement.node)
        if leaf.start_point.row in rows[statement.source.path]
    ]
    kinds = (
        chain.from_iterable(_with_a_boundary_moved(*pair) for pair in leaves),
        chain.from_iterable(_with_a_number_changed(*pair) for pair in leaves),
        chain.from_iterable(map(_negated_or_deleted, statements)),
    )
    return [mutant for kind in kinds for mutant in _spread(list(kind))]


def _spread(mutants: list[_Mutant]) -> list[_Mutant]:
    step = len(mutants) // MOST_MUTANTS + 1
    return [mutant for start in range(step) for mutant in mutants[start::step]]


def _with_a_boundary_moved(statement: Statement, leaf: Node) -> Iterator[_Mutant]:
    if leaf.type in _MOVED and leaf.parent and leaf.parent.type in _COMPARISONS:
        yield _with_another_token(statement, leaf, _MOVED[leaf.type])


def _with_a_number_changed(statement: Statement, leaf: Node) -> Iterator[_Mutant]:
    if leaf.type not in statement.source.language.NUMBERS or not _WHOLE.fullmatch(text_of(leaf)):
        return
    before = statement.source.content[leaf.start_byte - leaf.start_point.column : leaf.start_byte].decode(
        errors="replace"
    )
    if leaf.parent and leaf.parent.type not in _NO_VALUES and not _ALLOCATES.search(before):
        yield _with_another_token(statement, leaf, str(int(text_of(leaf)) + 1))


def _with_another_token(statement: Statement, leaf: Node, text: str) -> _Mutant:
    """It is shown in as much of its expression as is short."""
    shown = leaf.parent or leaf
    while shown.type not in _COMPARISONS and shown != statement.node and (parent := shown.parent):
        if parent.start_point.row != parent.end_point.row or len(text_of(parent)) > 60:
            break
        shown = parent
    content = statement.source.content
    before, after = content[shown.start_byte : leaf.start_byte], content[leaf.end_byte : shown.end_byte]
    start = before if len(before) < 60 else b"[...] " + before[-50:].partition(b" ")[2]
    written = (start + text.encode() + after.partition(b"\n")[0]).decode(errors="replace")
    return _Mutant(statement, leaf, text, f"with {quoted(written)}")


def _negated_or_deleted(statement: Statement) -> Iterator[_Mutant]:
    node, language = statement.node, statement.source.language
    if condition := language.condition_of(node):
        how = f"with the opposite of {quoted(text_of(without_brackets(condition)))}"
        yield _Mutant(statement, condition, f" {language.negation.format(text_of(condition))}", how)
    elif node.type in language.DELETABLE:
        yield _Mutant(statement, node, language.empty_statement, f"without {quoted(text_of(node))}")


class _Runs:
    def __init__(self, run: RunEdited, markers: Markers, passing: list[Test], suite: float) -> None:
        self._run, self._markers, self._passing = run, markers, passing
        self._seconds = max(_LEAST_SECONDS, _TIMES_THE_SUITE * suite)
        self._pass_alone: dict[tuple[Test, ...], bool] = {}

    def fate_of(self, mutant: _Mutant) -> _Fate:
        """The tests that reach it come first. It has survived only once all tests have passed."""
        few, more = self._markers.reached_by[mutant.statement], self._markers.reached[mutant.statement]
        if 0 < len(few) < len(self._passing):
            fate = self._try(mutant, few, by_name=True)
            if fate == _Fate.SURVIVED:
                return self._try(mutant, self._passing)
            if self._can_run_alone(few):
                return fate
        fate = self._try(mutant, more)
        is_settled = fate != _Fate.SURVIVED or len(more) >= len(self._passing)
        return fate if is_settled else self._try(mutant, self._passing)

    def _can_run_alone(self, tests: list[Test]) -> bool:
        """A test that needs its neighbours would seem to catch every mutant."""
        if tuple(tests) not in self._pass_alone:
            results = self._run("running some tests by themselves", {}, tests, self._seconds, by_name=True)
            self._pass_alone[tuple(tests)] = all(map(results.passes, tests))
        return self._pass_alone[tuple(tests)]

    def _try(self, mutant: _Mutant, tests: list[Test], *, by_name: bool = False) -> _Fate:
        what, started = f"trying a mutant of {mutant.place}", time.monotonic()
        results = self._run(what, mutant.edits, tests, self._seconds, by_name=by_name)
        if all(map(results.passes, tests)):
            return _Fate.SURVIVED
        has_failed = Outcome.FAILED in map(results.outcomes.get, tests)
        if has_failed or results.broke_off or time.monotonic() - started >= self._seconds:
            return _Fate.CAUGHT
        is_compiled = mutant.statement.source.language.is_compiled
        has_not_run = is_compiled or any(map(_NOT_COMPILED.search, results.unloaded.values()))
        return _Fate.NOT_COMPILED if has_not_run else _Fate.CAUGHT
