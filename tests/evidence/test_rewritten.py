"""Telling a test that was reorganised from one that was lost, by its text."""

import pytest

from gtd_hooks.evidence import results
from gtd_hooks.evidence.lines.languages.rust import RUST
from gtd_hooks.evidence.lines.sources import parsed
from gtd_hooks.evidence.rust_tests import is_test_module, mixed
from gtd_hooks.evidence.rust_tests import tests_in as inline_tests_in
from tests.evidence.world import CHANGED, World, texts_of

OLD = '''def test_slug():
    """Words become one."""
    assert len(slug("a b")) == 3, "too long"
    assert slug("X") == "x"
'''
BOTH = 'assert len(slug("a b")) == 3 and slug("X") == "x"'
NEW = {
    "into a class": (
        f"class TestIt:\n    def test_slug(self):\n        {BOTH}\n",
        "TestIt::test_slug",
        "rewritten",
    ),
    "a split": (
        'def test_a(): assert len(slug("a b")) == 3\ndef test_b(): assert slug("X") == "x"\n',
        "test_a test_b",
        "rewritten",
    ),
    "a table": (
        'CASES = [("a b", len, 3), ("X", str, "x")]\n@mark.parametrize("a, f, b", CASES)\n'
        "def test_all(a, f, b): assert f(slug(a)) == b\n",
        "test_all[0] test_all[1]",
        "rewritten",
    ),
    "into a helper": (f"def check(): {BOTH}\ndef test_all(): check()\n", "test_all", "rewritten"),
    "half of it": ('def test_b(): assert slug("X") == "x"\n', "test_b", "lost"),
    "into a function that nothing calls": (f"def check(): {BOTH}\ndef test_b(): pass\n", "test_b", "lost"),
    "into a comment": (f"def test_b():\n    pass  # {BOTH}\n", "test_b", "lost"),
}


@pytest.mark.parametrize("name", NEW)
def test_a_test_whose_name_is_gone(name):
    text, names, kind = NEW[name]
    tests = {"test_slug": "P P - -"} | dict.fromkeys(names.split(), "- - P P")
    assert World(tests, code=(), old={CHANGED: OLD}, new={CHANGED: text}).said() == {kind: "test_slug"}


@pytest.mark.parametrize(
    ("old", "heir", "expected"),
    [
        ("P P - -", "- - S S", {"lost": "test_slug", "unproven": True}),
        ("P F - -", "- - F P", {"lost": "test_slug", "broken": "test_slug", "proves": "TestIt::test_slug"}),
        ("F F - -", "- - F F", {"unproven": True, "notes": 1}),
        ("P P - -", "- - P P", {"rewritten": "test_slug", "unproven": True}),
    ],
    ids=["its heir is skipped", "it would fail", "it fails on under its new name", "no heir passes anyway"],
)
def test_only_a_passing_test_is_rewritten_and_only_by_one(old, heir, expected):
    new = {CHANGED: NEW["into a class"][0]}
    assert (
        World({"test_slug": old, "TestIt::test_slug": heir}, old={CHANGED: OLD}, new=new).said() == expected
    )


@pytest.mark.parametrize(("second", "kind"), [("pass", "lost"), (BOTH, "rewritten")])
def test_a_second_def_of_its_name(second, kind):
    new = {CHANGED: f"{OLD}def test_slug(): {second}\n"}
    assert World({"test_slug": "P P P P"}, code=(), old={CHANGED: OLD}, new=new).said() == {kind: "test_slug"}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("assert cfg.debug is False", "assert cfg.debug is False", "rewritten"),
        ("assert cfg.debug is False", "assert cfg", "lost"),
        ("with raises(ValueError): div(1, 0)", "assert div(0, 1)", "lost"),
    ],
)
def test_a_test_with_no_call_and_one_that_expects_an_error(old, new, kind):
    old, new = {CHANGED: f"def test_a(cfg):\n  {old}\n"}, {CHANGED: f"def test_b(cfg):\n  {new}\n"}
    assert World({"test_a": "P P - -", "test_b": "- - P P"}, code=(), old=old, new=new).said() == {
        kind: "test_a"
    }


DEFINITIONS = {
    "a.test.ts": (
        'import { slug } from "./slug";\ndescribe("slug", () => {\n  it("other", () => {});\n'
        '  it.each([["a b", 3]])("of %s", (a, n) => { expect(slug(a).length).toBe(n) });\n});',
        "slug > of a b",
        4,
    ),
    "a.test.js": (
        'const CASES = [["a b", 3]];\nfor (const [a, n] of CASES) {\n'
        "  test(`of ${a}`, () => assert.strictEqual(slug(a).length, n));\n}",
        "of a b",
        2,
    ),
    "a_test.go": (
        'package a\nfunc TestSlug(t *testing.T) {\n\tt.Run("row", func(t *testing.T) {\n'
        '\t\tif len(slug("a b")) != 3 { t.Errorf("got %d", 0) }\n\t})\n}\n',
        "TestSlug/row",
        2,
    ),
    "src/lib.rs": (
        '#[cfg(test)]\nmod tests {\n  #[test]\n  fn of() { assert_eq!(slug("a b").len(), 3, "no"); }\n}\n',
        "tests::of",
        4,
    ),
    "ATest.java": ('class ATest {\n  @Test void of() { assertEquals(3, A.slug("a b")); }\n}', "of()", 2),
    "test_a.py": (
        "class T:\n    def test_of(self): pass\nclass U(T):\n    def test_of(self):\n"
        '        self.assertEqual(len(slug("a b")), 3, "no")\n',
        "U.test_of",
        4,
    ),
}


@pytest.mark.parametrize("path", DEFINITIONS)
@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["LF", "BOM CRLF"]
)
def test_what_a_test_uses_in_each_language(path, save):
    text, name, line = DEFINITIONS[path]
    definition = texts_of({path: save(text)}, {}).old(results.Test(path, name))
    assert (definition.uses, definition.place.line) == ({"slug", "a b", "3"}, line)


def rust(text):
    return parsed("src/lib.rs", RUST, text.encode())


def lib(code, tests):
    return rust(
        f"#[cfg(test)]\n#[macro_use]\nmod macros;\nfn f() {{ {code} }}\n"
        f"#[cfg(any(test, unix))]\nfn g() {{ {code} }}\n"
        f"mod inner {{\n  fn h() {{ {code} }}\n  #[tokio::test]\n  async fn t() {{ {tests} }}\n}}\n"
        f"/// Words.\n#[cfg(all(test, unix))]\nmod tests {{ fn t() {{ {tests} }} }}\n"
    )


def test_rusts_inline_tests_go_with_the_other_code():
    old, new = lib("old", "old_test"), lib("new", "new_test")
    assert rust(mixed(old, new).decode()).means_the_same_as(lib("old", "new_test"))
    bare = rust(mixed(new, None).decode())
    assert (inline_tests_in(bare), bare.content.count(b"new")) == ([], 3)
    assert sorted(inline_tests_in(rust(mixed(bare, old).decode()))) == sorted(inline_tests_in(old))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/macros.rs", True),
        ("src/macros/more.rs", True),
        ("src/inner.rs", False),
        ("examples/app.rs", False),
        ("build.rs", False),
    ],
)
def test_a_module_that_only_the_tests_compile(path, expected):
    assert is_test_module(path, lambda name: lib("", "") if name == "src/lib.rs" else rust("")) == expected


def test_the_code_beside_an_inline_test_is_no_part_of_it():
    text = "fn f() {{ {} }}\nmod tests {{\n  fn help() {{\n{}\n}}\n  fn t() {{ f(); help() }}\n}}\n"
    old, test = {"src/lib.rs": text.format(1, 1)}, results.Test("src/lib.rs", "tests::t")
    edits = [texts_of(old, {"src/lib.rs": text.format(2, n)}).edit(test, test) for n in (1, 3)]
    assert edits == [None, (("1",), ("3",))]
