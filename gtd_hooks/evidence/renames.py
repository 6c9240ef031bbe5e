"""Telling a test that was renamed or moved from one that was deleted while another was added."""

import re
from collections.abc import Collection, Iterator

from gtd_hooks.evidence.names import in_common
from gtd_hooks.evidence.results import Test

_ONE_LINE_REPLACED = re.compile(r"^@@ -\d+ \+\d+ @@.*\n-(.{1,500})\n\+(.{1,500})$", re.MULTILINE)
_MOST_EDITS, _MOST_TESTS = 500, 2000


def renames_among(gone: Collection[Test], added: Collection[Test], patch: str) -> dict[Test, Test]:
    """`patch` has no lines of context. A rename changes the line with the name, and not those around it."""
    by_name: dict[str, list[Test]] = {}
    for test in added:
        by_name.setdefault(test.name, []).append(test)
    edits = list(dict.fromkeys(_edits(patch)))[:_MOST_EDITS]
    renames = {}
    for number, test in enumerate(gone):
        names = (
            [test.name.replace(old, new) for old, new in edits if old in test.name]
            if number < _MOST_TESTS
            else []
        )
        if found := next((by_name[name] for name in [*names, test.name] if by_name.get(name)), None):
            renames[test] = next((other for other in found if other.file == test.file), found[0])
            found.remove(renames[test])
    return renames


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
