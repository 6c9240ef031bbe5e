"""Telling a test that was renamed, moved or rewritten from one that was deleted while another was added."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from gtd_hooks.evidence.aliases import heirs_of, in_common, shifted
from gtd_hooks.evidence.definitions import Definition
from gtd_hooks.evidence.results import Test
from gtd_hooks.evidence.table import PASSES, Cell, Seen, Table
from gtd_hooks.evidence.texts import Texts, title_of

_ONE_LINE_REPLACED = re.compile(r"^@@ -\d+ \+\d+ @@.*\n-(.{1,500})\n\+(.{1,500})$", re.MULTILINE)
_MOST_EDITS, _MOST_TESTS = 500, 2000


@dataclass
class Heirs:
    # The same test under a name that holds its position or the time.
    shifted: dict[Test, Test] = field(default_factory=dict)
    renamed: dict[Test, Test] = field(default_factory=dict)
    # Old tests that a second definition of their name hides.
    replaced: list[Test] = field(default_factory=list)
    # Old tests that are gone or replaced, and all that they used is in new or edited ones: the `rewrites`.
    rewritten: set[Test] = field(default_factory=set)
    rewrites: set[Test] = field(default_factory=set)
    # Old tests that go on failing under another name.
    still_failing: set[Test] = field(default_factory=set)

    def account_for(self, old: Test) -> bool:
        return old in self.shifted or old in self.renamed or old in self.rewritten

    def of(self, old: Test) -> Test:
        return self.shifted.get(old) or self.renamed.get(old) or old

    @cached_property
    def all(self) -> set[Test]:
        return {*self.shifted.values(), *self.renamed.values(), *self.rewrites}


def heirs_in(table: Table, texts: Texts) -> Heirs:
    rows, heirs = table.rows, Heirs()
    passed = {test: table.has_passed_at_the_base(test) for test in table.old_tests}
    passes = {test: rows[test].outcome(Cell.NOW) in PASSES for test in table.new_tests}
    gone = [test for test in passed if rows[test].outcome(Cell.NOW) == Seen.ABSENT]
    added = [test for test in passes if test not in passed]

    heirs.shifted = shifted(passed, passes) | heirs_of(gone, table.aliases, list(filter(passes.get, added)))
    taken = set(heirs.shifted.values())
    gone, added = [t for t in gone if t not in heirs.shifted], [t for t in added if t not in taken]
    pairs = _renames_among(gone, added, texts) if gone and added else {}
    heirs.renamed = {old: new for old, new in pairs.items() if passes[new] or not passed[old]}

    edited = [test for test in passes if passes[test] and table.is_in_a_changed_file(test)]
    heirs.replaced = [test for test in edited if passed.get(test) and texts.is_replaced(test)]
    left = [*(test for test in gone if test not in heirs.renamed), *heirs.replaced]
    _find_rewritten([t for t in left if rows[t].outcome(Cell.OLD_TESTS) in PASSES], edited, texts, heirs)

    # A namesake that has failed all along is no heir.
    failing = [
        t for t in table.having(Cell.NOW, {Seen.FAILED}) if table.may_have_changed(t) and passed.get(t, True)
    ]
    if titles := set(map(title_of, failing)):
        heirs.still_failing = {test for test in passed if title_of(heirs.of(test)) in titles}
    return heirs


def _find_rewritten(gone: list[Test], passing: list[Test], texts: Texts, heirs: Heirs) -> None:
    """Only a test that passes can stand in for another. One that is skipped or never collected cannot."""
    if not gone:
        return
    edited = {
        test: new
        for test in passing
        if (new := texts.new(test)) and not ((old := texts.old(test)) and _is_as_before(old, new))
    }
    words = set[str]().union(*{definition.words for definition in edited.values()})
    used = {test: old.uses for test in gone if (old := texts.old(test)) and old.uses and old.uses <= words}
    all_used = set[str]().union(*used.values())
    heirs.rewritten = set(used)
    heirs.rewrites = {test for test, new in edited.items() if not all_used.isdisjoint(new.uses)}


def _is_as_before(old: Definition, new: Definition) -> bool:
    return old.titles == new.titles and old.tokens == new.tokens


def _renames_among(gone: Collection[Test], added: Collection[Test], texts: Texts) -> dict[Test, Test]:
    """A rename changes the line with the name, and not those around it."""
    by_name: dict[str, list[Test]] = {}
    for test in added:
        by_name.setdefault(test.name, []).append(test)
    edits = list(dict.fromkeys(_edits(texts.patch)))[:_MOST_EDITS]
    renames = {}
    for number, test in enumerate(gone):
        own = [test.name.replace(old, new) for old, new in edits if old in test.name and number < _MOST_TESTS]
        candidates = (other for name in [*own, test.name] for other in by_name.get(name, ()))
        if found := [other for other in candidates if _is_alike(test, other, texts)]:
            renames[test] = heir = next((other for other in found if other.file == test.file), found[0])
            by_name[heir.name].remove(heir)
    return renames


def _is_alike(gone: Test, added: Test, texts: Texts) -> bool:
    """An empty namesake is no heir. Where we cannot read the two, the name must do."""
    old, new = texts.old(gone), texts.new(added)
    return not (old and new) or 2 * len(old.uses & new.words) >= len(old.uses)


def _edits(patch: str) -> Iterator[tuple[str, str]]:
    """The words that each lone changed line had and has."""
    for lines in _ONE_LINE_REPLACED.findall(patch):
        old, new = (re.findall(r"\w+|\W", line) for line in lines)
        start = len(in_common(old, new))
        end = len(in_common(old[start:][::-1], new[start:][::-1]))
        # Where words were only added, the one before them shows the place.
        start = max(start - 1, 0) if start + end == len(old) else start
        was, now = ("".join(words[start : len(words) - end]) for words in (old, new))
        if was:
            yield was, now
            yield was.replace(" ", "_"), now.replace(" ", "_")  # As go spells a subtest.
