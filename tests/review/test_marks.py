"""Which text is a `REVIEW:` comment, and what is left without it."""

import pytest

from gtd_hooks.cycle.comments import Typed
from gtd_hooks.cycle.marks import as_bytes, lines_of, marks_in, subject_of, without


def taken_out(data, path="a.py"):
    lines = lines_of(data)
    marks = marks_in(path, lines, range(len(lines)))
    left = without(lines, marks)
    return as_bytes(left), [(subject_of(mark, left) + 1, mark.text) for mark in marks]


@pytest.mark.parametrize(
    ("marked", "left", "comments"),
    [
        ("a\n  # REVIEW: why?\n\nb\n", "a\n\nb\n", [(4, "why?")]),
        ("a = 1  # noqa  #REVIEW: it's 2\n", "a = 1  # noqa\n", [(1, "it's 2")]),
        ("a\n# REVIEW: at the end", "a\n", [(1, "at the end")]),
        ("// REVIEW: one\n// and more\n// REVIEW: two\nb\n", "b\n", [(4, "one and more"), (4, "two")]),
        ("a # REVIEW: one\n# of b\nb\n", "a\n# of b\nb\n", [(1, "one")]),
        ("f(a /* REVIEW: why? */, b);\n", "f(a, b);\n", [(1, "why?")]),
        ("  /* REVIEW: why? */ f();\n", "  f();\n", [(1, "why?")]),
        ("/* REVIEW: one\n * two\n */\nf();\n", "f();\n", [(4, "one two")]),
        ("/** REVIEW: why? */\nf();\n", "f();\n", [(2, "why?")]),
        ("/* REVIEW: open\n", "/*\n", [(1, "open")]),
        ("/*\n * REVIEW: why?\n */\n", "/*\n */\n", [(3, "why?")]),
        ("/*\n * REVIEW: why? */\n", "/*\n */\n", [(2, "why?")]),
        ("<p>It's</p> <!-- REVIEW: it's -->\n", "<p>It's</p>\n", [(1, "it's")]),
        ("{/* REVIEW: why? */}\n<a/>\n", "<a/>\n", [(2, "why?")]),
        ("fn f<'a>(x: &'a T) { // REVIEW: the users'\n", "fn f<'a>(x: &'a T) {\n", [(1, "the users'")]),
        ("select 1; -- REVIEW: slow\n", "select 1;\n", [(1, "slow")]),
        ('a = "#"  # REVIEW: say "hash"\n', 'a = "#"\n', [(1, 'say "hash"')]),
        ("\ufeff# REVIEW: one\r\na  # REVIEW: two\r\n", "\ufeffa\r\n", [(2, "one"), (2, "two")]),
    ],
)
def test_a_mark_goes_and_all_else_stays(marked, left, comments):
    assert taken_out(marked.encode()) == (left.encode(), comments)


@pytest.mark.parametrize(
    "text",
    [
        b'a = "# REVIEW: no"',
        b"a = r'x // REVIEW: no'",
        b"  REVIEW: 'review',",
        b"# See REVIEW: no",
        b"\0# REVIEW: x",
    ],
)
def test_code_is_no_mark(text):
    assert taken_out(text)[1] == []


def test_prose_needs_no_comment_sign_and_other_encodings_stay():
    assert taken_out(b"REVIEW: unclear\ncaf\xe9\n", "README.MD") == (b"caf\xe9\n", [(2, "unclear")])


@pytest.mark.parametrize(
    ("line", "comment"),
    [
        ("a.py:3: see b.py:4: it differs", ("a.py", 3, 3, "see b.py:4: it differs")),
        ("- ./my dir/a.py:9-3: why?\r", ("my dir/a.py", 3, 9, "why?")),
        ("a.c:3:14: error: no", ("a.c", 3, 3, "error: no")),
        ("a.py:3:", None),
        ("see http://host:80/a", None),
    ],
)
def test_the_forms_of_a_typed_comment(line, comment):
    assert Typed.parse(line) == comment
