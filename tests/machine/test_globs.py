import functools
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.machine.globs import Glob, GlobList
from gtd_hooks.machine.patterns import Change, Pattern
from tests.support.strategies import joined

SHORT_PATHS = ["".join(path) for size in range(1, 5) for path in itertools.product("ab/", repeat=size)]


@functools.cache
def naive(glob, path):
    """The definition, by plain recursion."""
    tails = [path[n:] for n in range(len(path) + 1)]
    if glob.startswith("**/"):
        return any(naive(glob[3:], tail) for n, tail in enumerate(tails) if n == 0 or path[n - 1] == "/")
    if glob.startswith("**"):
        return any(naive(glob[2:], tail) for tail in tails)
    if glob.startswith("*"):
        return any(naive(glob[1:], tail) for n, tail in enumerate(tails) if "/" not in path[:n])
    return glob == path or (glob[:1] == path[:1] and naive(glob[1:], path[1:]))


def test_globs_agree_with_a_naive_matcher():
    matched = []

    @settings(max_examples=600)
    @given(
        joined(["a", "b", "/", "*", "**", "**/", ".", "?"], 1, 6),
        st.lists(joined(["a", "b", "/", ".", "?", "\n"], 1, 6), max_size=4),
    )
    def agree(glob, drawn):
        for path in [*drawn, *SHORT_PATHS]:
            assert Glob(glob).matches(path) == naive(glob, path), path
            matched.append(naive(glob, path))

    agree()
    assert sum(matched) > 2000


@given(st.lists(st.builds(str.__add__, st.sampled_from(["", "!"]), joined(["a", "b", "/", "*", "**"], 1, 4))))
def test_in_a_list_the_last_glob_that_matches_decides(globs):
    paths = ["a", "b", "a/a", "a/b", "b/a/b", ".a", "a/.b", "a b", "a\\b"]
    deciding = {path: glob for glob in globs for path in paths if naive(glob.removeprefix("!"), path)}
    assert GlobList(globs).among(paths) == [path for path in paths if deciding.get(path, "!")[0] != "!"]


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.md", "docs/a.md", False),
        ("**/*.md", "a.md", True),
        ("a/**/b", "a/b", True),
        ("a/**", "a", False),
        ("*", ".hidden", True),
        ("[id].ts", "[id].ts", True),
        ("[id].ts", "i.ts", False),
        ("a?", "ab", False),
        ("A.md", "a.md", False),
        ("a.md", "a.md\n", False),
        ("*a" * 60 + "b*", "a" * 4000, False),
        ("*" * 100_000 + "b*", "a" * 4000, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_examples(glob, path, expected):
    assert Glob(glob).matches(path) == expected


def test_a_pattern_takes_a_status_and_may_invert_its_glob():
    code = Pattern("* !.gtd/**")
    assert code.fires([Change("A", ".gtd/x"), Change("D", "src/x")])
    assert not code.fires([Change("A", ".gtd/x")])
    assert not code.fires([])
    assert Pattern("A my notes.md").fires([Change("A", "my notes.md")])
    assert not Pattern("A x").fires([Change("M", "x")])
    assert Pattern("C").fires([])
    assert not Pattern("C").fires([Change("A", "x")])


@pytest.mark.parametrize("text", ["", "A", "X a", "a b", "C x", "A !", "A ./x", "A /x", "A src/", "**"])
def test_bad_patterns(text):
    with pytest.raises(ValueError, match=r"\w"):
        Pattern(text)
