"""The diff as the judge sees it: each test's old and new text."""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from gtd_hooks.evidence.definitions import Definition, TestFile
from gtd_hooks.evidence.lines.sources import Source
from gtd_hooks.evidence.results import Test

SourceAt = Callable[[str], Source | None]
_SKIPS_CHECKS = re.compile(r"\breturn[;\s}]*($|#|//)|^try\b")


class Edit(NamedTuple):
    lost: tuple[str, ...]
    gained: tuple[str, ...]

    @property
    def may_weaken(self) -> bool:
        return bool(self.lost) or any(map(_SKIPS_CHECKS.search, self.gained))


class Texts:
    """`patch` gives the diff with no lines of context. A test that we cannot parse has no text."""

    def __init__(self, old: SourceAt, new: SourceAt, patch: Callable[[], str]) -> None:
        self._old, self._new, self._patch = _test_files(old), _test_files(new), patch

    @cached_property
    def patch(self) -> str:
        return self._patch()

    def old(self, test: Test) -> Definition | None:
        return _effective(test, _definitions(self._old, test))

    def new(self, test: Test) -> Definition | None:
        return _effective(test, _definitions(self._new, test))

    def is_replaced(self, test: Test) -> bool:
        """Whether a second `def` of its name now hides it."""
        old, new = (_definitions(side, test) for side in (self._old, self._new))
        return test.file.endswith(".py") and len(new) > len(old) > 0 and new[-1].tokens != old[-1].tokens

    def edit(self, test: Test, heir: Test) -> Edit | None:
        """The lines that it has lost and gained. A new name alone is no edit."""
        old, new = self.old(test), self.new(heir)
        return _edit(old, new) if old and new else None


def title_of(test: Test) -> str:
    """The same for each row of a table, and in any class or module."""
    return _titles(test)[-1]


def _test_files(source_at: SourceAt) -> Callable[[str], TestFile | None]:
    return cache(lambda path: TestFile(source) if (source := source_at(path)) else None)


def _titles(test: Test) -> list[str]:
    name = re.sub(r" #\d+$", "", test.name)
    if test.file.endswith((".py", ".go", ".rs", ".java")):
        return re.split(r"::|[.$]", re.split(r"[\[(/ ]", name)[0])
    return name.split(" > ")


def _definitions(file_at: Callable[[str], TestFile | None], test: Test) -> list[Definition]:
    titles = _titles(test)
    if test.file.endswith(".rs"):
        # cargo names the crate's root. The start of the test's name says which module's file it is in.
        for depth in range(len(titles) - 1, 0, -1):
            module = os.path.join(os.path.dirname(test.file), *titles[:depth])
            for own in filter(None, map(file_at, (f"{module}.rs", f"{module}/mod.rs"))):
                if own.source.content:
                    return own.find(titles[depth:])
    file = file_at(test.file)
    return file.find(titles) if file else []


def _effective(test: Test, definitions: list[Definition]) -> Definition | None:
    """In JavaScript, namesakes all run, and the second is "name #2"."""
    number = re.search(r" #(\d+)$", test.name)
    index = -1 if test.file.endswith(".py") else int(number[1]) - 1 if number else 0
    return definitions[min(index, len(definitions) - 1)] if definitions else None


@cache
def _edit(old: Definition, new: Definition) -> Edit | None:
    if old.tokens == new.tokens:
        return None
    before = old.lines
    if old.titles[-1] != new.titles[-1]:
        before = [line.replace(old.titles[-1], new.titles[-1]) for line in before]
    edit = Edit(_only_in(before, new.lines), _only_in(new.lines, before))
    return edit if edit.lost or edit.gained else None


def _only_in(lines: list[str], others: list[str]) -> tuple[str, ...]:
    """A row gains a comma when another is put below it. A bracket alone tells a reader nothing."""
    left, found = Counter(line.rstrip(",") for line in others), []
    for line in lines:
        left[line.rstrip(",")] -= 1
        found += [line] if left[line.rstrip(",")] < 0 and line.strip("()[]{},;") else []
    return tuple(found)
