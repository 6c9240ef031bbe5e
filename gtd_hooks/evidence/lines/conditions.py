"""The operands that a change has added to an `and` or an `or`, where only their truth counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lines.languages.language import Insertion, joined_by, text_of, without_brackets
from gtd_hooks.evidence.lines.sources import Source, hunk_of

# Such an operand only keeps a bad value from the next one. Naming it was seldom of use.
_GUARD = re.compile(
    r".+ (is|is not|[!=]==?) (None|null|undefined|nil)|(isinstance|hasattr|callable|Array\.isArray)\([^ ].*\)"
    r"|typeof .+|.+ instanceof .+|(len\(.+\)|.+\.(length|len\(\)|size\(\))) (>|[!=]==?) 0"
    r"|.+\.(is_none|is_some|is_empty|isEmpty)\(\)|ok|[Tt]rue|[Ff]alse"
)


@dataclass(frozen=True)
class Operand:
    """It decides if it is `value`: true in an `or`, and false in an `and`.

    `within` is the operand that it is a part of. If a statement in `told_by` is unrun, that says enough.
    """

    source: Source
    node: Node
    value: bool
    condition: Node
    within: Node | None
    told_by: frozenset[Node]

    def insertion(self, number: int, file: str) -> Insertion:
        language = self.source.language
        before, after = language.when_true if self.value else language.when_false
        marker = language.marker(number, file)
        return Insertion(self.node.start_byte, self.node.end_byte, before, after.format(marker))


class _Part(NamedTuple):
    """`is_negated` says that a `not` lies between it and the whole condition."""

    node: Node
    value: bool
    is_negated: bool
    within: Node | None


def new_operands(old: Source | None, new: Source, hunks: list[tuple[range, range]]) -> Iterator[Operand]:
    changed = list(_conditions(new, [added for _, added in hunks]))
    changed = [condition for condition in changed if any(_parts(condition))]
    if not changed:
        return
    old_conditions = {old.tokens(one) for one in _conditions(old, [range(len(old.content))])} if old else ()
    old_parts = set(_meanings(old, [removed for removed, _ in hunks])) if old else ()
    for condition in changed:
        if new.tokens(condition) in old_conditions:
            continue
        for part in _parts(condition):
            is_old = (new.tokens(without_brackets(part.node)), part.value) in old_parts
            if not (is_old or _is_a_guard(part.node)) and new.language.can_watch(part.node, condition):
                told_by = _told_by(new, condition, leads_past=part.value == part.is_negated)
                yield Operand(new, part.node, part.value, condition, part.within, told_by)


def _conditions(source: Source, hunks: list[range]) -> Iterator[Node]:
    """Those in a statement, and in or beside a hunk."""
    language = source.language
    due = [(child, source.root, False) for child in reversed(source.root.children)]
    while due:
        node, parent, is_inside = due.pop()
        if hunk_of(node, hunks) is None or source.is_leaf(node) or node.is_error or language.cannot_run(node):
            continue
        is_inside = is_inside or language.is_statement(node, parent)
        if is_inside and not any(node.start_point.row in span for span in source.unparsed_rows):
            found = (one for one in language.conditions_in(node) if hunk_of(one, hunks) is not None)
            yield from (without_brackets(one) for one in found if not one.has_error)
        due += [(child, node, is_inside) for child in reversed(node.children)]


def _meanings(source: Source, hunks: list[range]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """A whole condition may have become an operand of either kind."""
    for condition in _conditions(source, hunks):
        yield from ((source.tokens(condition), value) for value in (True, False))
        yield from ((source.tokens(without_brackets(part.node)), part.value) for part in _parts(condition))


def _parts(node: Node, is_negated: bool = False, within: Node | None = None) -> Iterator[_Part]:
    """Each comes before its own parts."""
    bare, is_negated = _without_negations(node, is_negated)
    value = joined_by(bare)
    if value is None:
        return
    due = [bare]
    while due:
        operand = due.pop()
        if joined_by(operand) == value:
            due += (part for part in reversed(operand.named_children) if not part.is_extra)
        else:
            yield _Part(operand, value, is_negated, within)
            yield from _parts(operand, is_negated, operand)


def _without_negations(node: Node, is_negated: bool = False) -> tuple[Node, bool]:
    while (node := without_brackets(node)).child_count and node.children[0].type in ("not", "!"):
        node, is_negated = node.children[-1], not is_negated
    return node, is_negated


def _is_a_guard(operand: Node) -> bool:
    if parts := list(_parts(operand)):
        return all(_is_a_guard(part.node) for part in parts if part.within is None)
    text = " ".join(text_of(_without_negations(operand)[0]).split())
    chain = operand
    while chain.parent and joined_by(chain.parent) is not None:
        chain = chain.parent
    # As in `user and user.name`.
    rest = (chain.text or b"")[operand.end_byte - chain.start_byte :].decode(errors="surrogateescape")
    return bool(_GUARD.fullmatch(text) or re.search(rf"(?<![\w.]){re.escape(text)}[.\[]", rest))


def _told_by(source: Source, condition: Node, *, leads_past: bool) -> frozenset[Node]:
    """The statements around it, the first that it guards, and with `leads_past` the first after those."""
    around, node = [], condition
    while parent := node.parent:
        around += [node] if source.language.is_statement(node, parent) else []
        node = parent
    first = source.first_statement(around[0], condition.end_byte)
    if not (first and leads_past):
        return frozenset(filter(None, [*around, first]))
    body = first.parent if first.parent and first.parent.start_byte >= condition.end_byte else first
    past = source.first_statement(around[0].parent or around[0], body.end_byte)
    return frozenset(filter(None, [*around, first, past]))
