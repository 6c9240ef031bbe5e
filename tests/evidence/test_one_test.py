"""A test is one test, however often it runs and whatever its name depends on."""

import pytest

from gtd_hooks.evidence import results
from gtd_hooks.evidence.aliases import shifted
from tests.evidence.languages import ADD, PYTHON, RUST
from tests.support.projects import PYTEST, checking, evidence, start, use_cargo

TWICE = f"DB=a {PYTEST} && DB=b {PYTEST}"
ONLY_IN_A = "__import__('os').environ['DB'] == 'a'"


@pytest.mark.slow
def test_a_test_that_is_broken_or_skipped_in_one_of_its_runs(project):
    repo = project(TWICE, PYTHON.tests(Add=ADD, Other="pass"))
    wrong = PYTHON.code(add=f"0 if {ONLY_IN_A} else a + b") | PYTHON.tests(Add="assert app", Other="pass")
    assert evidence(repo, wrong) == {"broken": ["testAdd"], "unproven": True}
    skipped = PYTHON.code() | PYTHON.tests(Add=f"if {ONLY_IN_A}: pytest.skip()", Other="pass")
    assert evidence(repo, skipped) == {"lost": ["testAdd"]}


@pytest.mark.slow
@pytest.mark.parametrize(("again", "expected"), [("--lf", {}), ("", {"red": True})])
def test_only_a_retry_of_what_failed_replaces_the_failure(project, again, expected):
    repo = project(f"DB=a python3 -m pytest || DB=b python3 -m pytest {again}")
    assert evidence(repo, PYTHON.tests(Add=f"assert not {ONLY_IN_A}")) == expected


def table(*rows):
    test = (
        f"import pytest\n@pytest.mark.parametrize('key, want', {list(rows)})\ndef test_row(key, want): pass\n"
    )
    return {"tests/test_table.py": test}


@pytest.mark.slow
def test_rows_of_a_table_keep_their_identity(project):
    a, b, c = ((key, {key: 1}) for key in "abc")
    repo = project(files=table(b, c))
    assert evidence(repo, table(a, b, c)) == {}
    assert evidence(repo, table(c)) == {"lost": ["test_row[b-want0]"]}


def run_of(names):
    return {results.Test("file", name.rstrip("!")): not name.endswith("!") for name in names.split(", ")}


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ("t[case0]!, t[case1]", "t[case0], t[case1]!, t[case2]", ""),
        ("T/0_a, T/1_b", "T/0_new, T/1_a, T/2_b", ""),
        ("s > 1: a, s > 2: b", "s > 1: b", "s > 1: a"),
        ("T/a, T/a#01", "T/a!, T/a#01, T/a#02", ""),
        ("t[1], t[2], t[3]", "t[0], t[1], t[2]", "t[3]"),
        ("t[py38], t[py39]", "t[py39], t[py40]", "t[py38]"),
        ("t[a-1], t[b-1]", "t[a-2], t[b-1]", "t[a-1]"),
    ],
)
def test_a_position_is_no_part_of_a_name_and_a_value_is(before, after, lost):
    base, now = run_of(before), run_of(after)
    moved = shifted(base, now)
    left = [t.name for t in base if base[t] and not now.get(t) and t not in moved]
    assert ", ".join(left) == lost


@pytest.mark.slow
@pytest.mark.parametrize("value", ["time.time_ns()", "uuid.uuid4().hex"])
def test_a_name_that_changes_with_each_run_is_neither_lost_nor_dropped(project, value):
    def tests(body):
        head = f"import app, pytest, time, uuid\n@pytest.mark.parametrize('t', [{value}])\n"
        return {"tests/test_app.py": f"{head}def test_at(t): {body}\ndef test_other(): pass\n"}

    def kinds(files):
        return {key: len(names) for key, names in evidence(repo, files).items() if key != "unproven"}

    repo = project(files=tests(ADD))
    assert kinds({"README.md": "x"}) == {}
    assert kinds(PYTHON.code(add="a * b") | tests("assert app")) == {"broken": 1}
    assert kinds(PYTHON.code() | {"tests/test_app.py": "def test_other(): pass\n"}) == {"lost": 1}


@pytest.mark.slow
def test_a_line_above_doctests(empty):
    use_cargo(empty)
    examples = "".join(f"/// ```{kind}\n/// let a = 1;\n/// ```\n" for kind in ("no_run", "", ""))
    start(empty, RUST.command, RUST.other_files | {RUST.code_file: f"{examples}pub fn f() {{}}\n"})
    assert "lost" not in evidence(empty, {RUST.code_file: f"\n{examples}pub fn f() {{}}\n"})
    fewer = examples.rpartition("/// ```\n/// let")[0]
    assert evidence(empty, {RUST.code_file: f"{fewer}pub fn f() {{}}\n"})["lost"] == ["app/src/lib.rs - f #3"]


CASE = '<testcase file="./a.js" classname="{}" name="works"{}/>'
REPORTS = {
    "one title in two classes": (
        CASE.format("A", "") + CASE.format("B", ""),
        CASE.format("B", ""),
        "A::works",
    ),
    "one title twice": (CASE.format("A", "") * 2, CASE.format("A", ""), "A::works #2"),
    "disabled": (
        CASE.format("A", "") + CASE.format("B", ""),
        CASE.format("A", ' status="disabled"') + CASE.format("B", ""),
        "A::works",
    ),
}


@pytest.mark.repeats
@pytest.mark.parametrize(
    "around", ["<testsuites>{}</testsuites>", "<testsuite><testsuite>{}</testsuite></testsuite>"]
)
@pytest.mark.parametrize("name", REPORTS)
def test_junit_xml(empty, name, around):
    before, after, lost = REPORTS[name]
    start(empty, "cp tests/xml out.xml", {"tests/xml": around.format(before)}, checking(results=["out.xml"]))
    assert evidence(empty, {"tests/xml": around.format(after)}) == {"lost": [lost]}
