"""Which statements a change has touched, in each language. A line that ends in `!` must be found."""

import re

import pytest

from gtd_hooks.evidence.lines.conditions import new_operands
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.lines.statements import altered_statements, changed_code
from gtd_hooks.git.diffs import hunks_between

NEW_FILES = {
    "a.py": '''"""Words."""
from __future__ import annotations
LIMIT = 3 !
if TYPE_CHECKING:
    Alias = int
if typing.TYPE_CHECKING: !
    Alias = int
else:
    Alias = None !
class Shape(Protocol):
    def area(self): ...
class Echo(asyncio.Protocol):
    @abstract_factory
    def made(self): return 0 !
if cls.__name__ == "A" or state == WIN or api.version_info or word == "sys.platform": !
    rf"{a()}" !
if not compat.PY2 and a:
    new = True
if __name__ == "__main__":
    main()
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
  if (a === "process.platform" || require.mainModule) a(); !
  if (process.platform === "win32") a();
  if (require.main === module) {
    a();
  }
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
fn sized<const N: usize>() -> [u8; N] {
    [0; if N > 1 { N } else { 1 }] !
}
pub(crate) const unsafe fn two() -> u8 { 2 }
static LATE: Lazy<u8> = Lazy::new(|| {
    f(1) !
});
#[cfg(all(unix, not(target_os = "none")))]
fn here() { f(1); } !
#[cfg(feature = "more")]
fn perhaps() { f(1); } !
#[cfg(any(windows, all(test, feature = "more")))]
fn elsewhere() { f(1); }
#[test_helpers::traced]
fn traced() { unreachable_soon!(); } !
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


def code_of(empty, opened, before, after):
    empty.commit_unhooked({"README.md": "", **before}, "The base")
    empty.commit_unhooked(after, "A change")
    repo = opened(empty)
    return changed_code(repo, repo.resolve("HEAD~"), repo.resolve("HEAD"), list(after))


BODIES = {"py": "f()", "go": "package a\nfunc f() { g() }", "rs": "fn f() { g(); }"}
BODIES |= {"java": "class A { void f() { g(); } }", "js": "f()", "ts": "f()"}
# Each file has its first lines. `sub/` is a project of its own.
MEASURED = {
    **dict.fromkeys(["src/main/java/com/example/A.java", "shop/vendor/a.py", "stats/dist/a.py"], ""),
    **dict.fromkeys(["app/setup.py", "src/app.config.ts", "src/build.rs", "a.min.py"], ""),
    **dict.fromkeys(["windows.go", "a_windows_helper.go", "a_js_util.go", "a_unix.go"], ""),
    "ids.py": '"""Hands out auto-generated ids, which are\ngenerated by a counter."""\n',
    "careful.py": "# DO NOT EDIT without a review.\n",
    "maker.py": 'HEAD = "# Generated by maker. DO NOT EDIT."\n',
    "grouped.go": "//go:build !(windows || plan9) && go1.18\n\n",
    "tagged.go": "//go:build integration\n\n",
    "quoting.go": "/*\n//go:build ignore\n*/\n",
}
LEFT_OUT = {
    **dict.fromkeys(["examples/a.py", "sub/examples/a.rs", "sub/build.rs", "setup.py", "vite.config.ts"], ""),
    **dict.fromkeys(["a/node_modules/b.js", "a.min.js", "a.d.ts", "_a.go", "a_windows.go", "a_s390x.go"], ""),
    "a_plan9_amd64.go": "",
    "made.go": "// A licence.\n\n// Code generated by a tool. DO NOT EDIT.\n",
    "0001.py": "# Generated by Django 5.2\n",
    "made.js": "/** @generated */\n",
    "other.go": "//go:build (windows || plan9) && cgo\n\n",
    "script.go": "//go:build ignore\n\n",
    "old.go": "//go:build !go1.18\n\n",
}


def test_a_file_is_left_out_only_by_its_languages_own_rule(empty, opened):
    files = {path: head + BODIES[path.rpartition(".")[2]] for path, head in (MEASURED | LEFT_OUT).items()}
    code = code_of(empty, opened, {"sub/Cargo.toml": ""}, files)
    assert {statement.place.file for statement in code.statements} == set(MEASURED)
    assert set(code.others) == set(LEFT_OUT)


# A line with OLD changes each time. One with GAP has syntax that the grammar lacks.
NEWER_SYNTAX = {
    "a.ts": "export type * from 'GAP';\nf(OLD);\n",
    "a.tsx": "function f() {\n  g(OLD);\n  return <p>Tom & GAP</p>;\n}\n",
    "a.py": "def f[GAP = int](a):\n    return OLD\n",
    "a.go": "package a\nfunc f() {\n\tGAP := new(42)\n\tg(OLD)\n}\n",
}


@pytest.mark.parametrize("has_changed", [False, True])
def test_syntax_that_the_grammar_lacks_costs_only_its_statement(empty, opened, has_changed):
    def places(word):
        return [(path, text[: text.index(word)].count("\n") + 1) for path, text in NEWER_SYNTAX.items()]

    after = {
        path: re.sub("OLD|GAP" if has_changed else "OLD", "b", text) for path, text in NEWER_SYNTAX.items()
    }
    code = code_of(empty, opened, NEWER_SYNTAX, after)
    assert [statement.place for statement in code.statements] == places("OLD")
    assert code.unparsed == (places("GAP") if has_changed else [])
    assert (code.unmeasured, code.is_all_measured) == ([], not has_changed)


def test_a_change_in_what_the_parser_skips_is_not_mere_layout(empty, opened):
    code = code_of(empty, opened, *({"a.go": f"package a\nvar b = new({number})\n"} for number in (1, 2)))
    assert (code.unaltered, code.unparsed) == (set(), [("a.go", 2)])
