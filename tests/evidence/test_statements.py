"""Which statements a change has touched, in each language. A line that ends in `!` must be found."""

import re

import pytest

from gtd_hooks.evidence.lines.conditions import new_operands
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.lines.statements import altered_statements
from gtd_hooks.git.diffs import hunks_between

NEW_FILES = {
    "a.py": '''"""Words."""
from __future__ import annotations
LIMIT = 3 !
if TYPE_CHECKING:
    Alias = int
class Shape(Protocol):
    def area(self): return 0
class Base:
    size: int
    @abc.abstractmethod
    def one(self): return 1
    def two(self):
        raise NotImplementedError
def f(a):
    if a: !
        return g( !
            a,
        )
    elif a > 1:  # pragma: no cover !
        pass
    try:
        import b
    except ImportError:
        b = None
    except OSError:
        raise !
if sys.version_info < (3, 9):
    old = True
''',
    "a.ts": """"use strict";
import { b } from "b";
interface A { f(): void }
export type B = 1;
declare const c: number;
export abstract class C { abstract g(): void }
export const d = (a: A) => !
  a.f(); !
export function e(a) {
  if (a) !
    return; !
  else
    throw a; !
  switch (a) { !
    case 1:
      break; !
  }
}
""",
    "a.go": """package a
var b = 1
func f(a int) int {
	type c int
	if a > 0 { !
		a++ !
	} else if a < 0 { !
	}
	return a !
}
""",
    "a.rs": """const fn one() -> u8 { 1 }
fn f(a: u8) -> u8 {
    use b::c;
    #[cfg(windows)]
    c();
    match a { !
        0 => 1, !
        _ => unreachable!(),
    }
}
#[cfg(test)]
mod tests { fn t() { f(1); } }
""",
    "A.java": """abstract class A {
    int b = 1;
    A() {
        super();
        b++; !
    }
    abstract void f();
    void g() {
        while (b > 0) !
            b--; !
    }
}
""",
}


def source(path, text):
    return parsed(path, language_of(path), re.sub(r" !$", "", text, flags=re.M).encode())


def assert_found(repo, path, old, new):
    sides = [source(path, text) for text in (old, new)]
    hunks = hunks_between(repo, *(side.content.split(b"\n") for side in sides))
    found = {statement.place.line for statement in altered_statements(*sides, hunks)}
    assert found == {number for number, line in enumerate(new.split("\n"), 1) if line.endswith(" !")}


@pytest.fixture
def repo(empty, opened):
    return opened(empty)


@pytest.mark.parametrize("path", NEW_FILES)
def test_what_cannot_run_is_no_statement(repo, path):
    assert_found(repo, path, "", NEW_FILES[path])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if a:\n  b()\n  c()\n", "if a:\n  b()\n  d() !\n"),
        ("f(\n  a,\n  b,\n  c,\n)\n", "f( !\n  a,\n  c,\n)\n"),
        ("a = f(1)\nb = 2\n", "a = f(\n  1,\n)  # why\nb = 3 !\n"),
        ("a()\n", "if b: !\n  a() !\n"),
        ("a()\nb()\n", "a()\na() !\nb()\n"),
        ("try:\n  a()\nexcept A:\n\n\n  b()\n  c()\n", "try:\n  a()\nexcept B:\n\n\n  b() !\n  c()\n"),
    ],
)
def test_only_what_reads_otherwise_has_changed(repo, old, new):
    assert_found(repo, "a.py", old, new)


@pytest.mark.parametrize(
    ("path", "old", "new", "watched"),
    [
        ("a.py", "if c == '/': f()", 'if c == "/" or c == "?" or c in s: f()', ['c == "?"', "c in s"]),
        ("a.py", "if a and b: f()", "if a or b: f()", ["a", "b"]),
        ("a.py", "if (a or\n  b or\n  c): f()", "if (a or\n  b or\n  d or\n  c): f()", ["d"]),
        ("a.py", "", "if a or not (b and c): f()", ["a", "not (b and c)", "b", "c"]),
        ("a.py", "if a or b: f()\n\n\n\ng()", "if a or b: f()\n\n\n\nwhile (a or b): g()", []),
        ("a.py", "", "x = a or b\nassert a and b\nif f(a or b): g()\ndef h(c=1 if a or b else 2): ...", []),
        ("a.py", "", "if a is None or not isinstance(a, (B, C)) or len(a) > 0 or a > 1: f()", ["a > 1"]),
        ("a.py", "", "if user and user.name and on: f()", ["user.name", "on"]),
        ("a.js", "", "if (typeof a === 'string' && a !== undefined && a.b) f(a ?? b, a && b)", ["a.b"]),
        ("a.go", "", "package a\nfunc f() { if err != nil || n > 1 { g() } }", ["n > 1"]),
        ("a.rs", "", "fn f() { if a.is_none() || n > 1 { g() } }", ["n > 1"]),
    ],
)
def test_only_new_operands_of_real_conditions_are_watched(repo, path, old, new, watched):
    sides = [source(path, text) for text in (old, new)]
    hunks = hunks_between(repo, *(side.content.split(b"\n") for side in sides))
    assert [operand.node.text.decode() for operand in new_operands(*sides, hunks)] == watched


@pytest.mark.parametrize(
    ("path", "old", "new", "is_the_same"),
    [
        (
            "a.py",
            "x = f('a', b)\n",
            '\ufeff"""Words."""\r\n# Why\r\nx = (f(\r\n  "a",\r\n  b,\r\n))\r\n',
            True,
        ),
        ("a.js", "f('it\\'s')\n", '/* why */ f("it\'s");\n', True),
        ("a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n", False),
        ("a.py", "x = (a)\n", "x = (a,)\n", False),
        ("a.py", "x = a[1]\n", "x = a[1,]\n", False),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", False),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n", False),
        ("a.py", "x = '{a}'\n", "x = f'{a}'\n", False),
        ("a.js", "function f() { return 1 }", "function f() { return\n 1 }", False),
        ("a.go", "package a\n", "//go:build ignore\npackage a\n", False),
        ("a.rs", "fn f() { v![1; 2] }", "fn f() { v![1, 2] }", False),
    ],
)
def test_comments_and_layout(path, old, new, is_the_same):
    assert source(path, new).means_the_same_as(source(path, old)) == is_the_same
