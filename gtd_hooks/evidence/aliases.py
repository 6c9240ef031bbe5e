"""Knowing a test again although its name holds its position, the time or a random word."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping
from itertools import takewhile

from gtd_hooks.evidence.results import Results, Test, by_file

_NUMBER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")
_NAMESAKE = re.compile(r" ?#\d+$")
# What the rows of one table share: `test_x` of `test_x[a]`, `TestX` of `TestX/a`, and `x` of `x > a`.
_PARENT = re.compile(r"[^\[ ]+(?=\[)|[^ ]+(?=/)|.*(?= > )|")


def restore_names(results: Results, wanted: Collection[Test], known: Container[Test]) -> dict[Test, Test]:
    """Where one version of a file gives new names in the place of `wanted` ones, they are the same tests.

    It renames them in `results`, and returns the name that each had there.
    """
    # A test that is named like its file stands for the whole file, which was skipped.
    missing = by_file(test for test in wanted if test not in results.outcomes and test.name != test.file)
    unknown = by_file(test for test in results.outcomes if test not in known)
    aliases: dict[Test, Test] = {}
    for file, tests in missing.items():
        others = unknown.get(file, [])
        if sorted(map(_shape, tests)) == sorted(map(_shape, others)):
            tests, others = sorted(tests, key=_shape), sorted(others, key=_shape)
        if len(tests) == len(others):
            aliases |= zip(tests, others, strict=True)
    for test, alias in aliases.items():
        results.add(test, results.outcomes.pop(alias), is_inline=alias in results.inline)
    return aliases


def heirs_of(gone: Collection[Test], aliases: dict[Test, Test], added: Collection[Test]) -> dict[Test, Test]:
    """For each test whose name changes from run to run, one of `added` that differs in the same place."""
    heirs, candidates = {}, by_file(added)
    for test in filter(aliases.__contains__, gone):
        one, other = (re.findall(r"[\w#]+|.", _shape(name)) for name in (test, aliases[test]))
        start, end = "".join(in_common(one, other)), "".join(in_common(one[::-1], other[::-1])[::-1])
        others = candidates.get(test.file, ())
        fitting = (t for t in others if _shape(t).startswith(start) and _shape(t).endswith(end))
        if heir := next(fitting, None):
            candidates[test.file].remove(heir)
            heirs[test] = heir
    return heirs


def shifted(passed: Mapping[Test, bool], passes: Mapping[Test, bool]) -> dict[Test, Test]:
    """Each test that passed and seems lost, with the name that it has since a row was added or removed."""
    left = [test for test in passed if passed[test] and not passes.get(test)]
    if not left:
        return {}
    old_names, new_names = _without_positions(passed), _without_positions(passes)
    newcomers: dict[Test, list[Test]] = {}
    for test in passes:
        if passes[test] and not passed.get(test):
            newcomers.setdefault(new_names[test], []).append(test)
    return {test: newcomers[old_names[test]].pop() for test in left if newcomers.get(old_names[test])}


def _without_positions(tests: Iterable[Test]) -> dict[Test, Test]:
    tables: dict[tuple[str, str], list[Test]] = {}
    for test in tests:
        parent = _PARENT.match(test.name)
        tables.setdefault((test.file, parent[0] if parent else ""), []).append(test)
    names: dict[Test, Test] = {}
    for (_, parent_name), rows in tables.items():
        own = {test: _NAMESAKE.sub("", test.name[len(parent_name) :]) for test in rows}
        places = [place for place in (0, -1) if _counts_the_rows(list(own.values()), place)]
        names |= {test: test._replace(name=parent_name + _masked(name, places)) for test, name in own.items()}
    return names


def _masked(name: str, places: list[int]) -> str:
    """A row that has nothing but numbers has them as values."""
    numbers = _NUMBER.findall(name) if re.search(r"[^\W\d_]", name) else []
    positions = {numbers[place] for place in places} if numbers else set()
    return _NUMBER.sub(lambda number: "#" if number[0] in positions else number[0], name)


def _counts_the_rows(names: list[str], place: int) -> bool:
    numbers = Counter(int(found[place]) for name in names if (found := _NUMBER.findall(name)))
    return 2 * len(numbers) >= len(names) and max(numbers.values()) == 1 and max(numbers) <= len(names)


def in_common(one: list[str], other: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]


def _shape(test: Test) -> str:
    return re.sub(r"\d+", "#", test.name)
