"""Mutants: which are made, which tests run on them, and what is said of them."""

import pytest

from gtd_hooks.evidence.lines.mutants import mutants_of
from gtd_hooks.evidence.lines.sources import language_of, parsed
from gtd_hooks.evidence.lines.statements import ChangedCode, altered_statements
from tests.evidence.languages import ADD, DOUBLE, FIX, GO, PYTHON
from tests.support.projects import evidence, start, use_go


def with_mutants(repo, files, *options, **expected):
    repo.commit_unhooked(files, "A change")
    return repo.gtd("evidence", "--mutants", "--json", *options, **expected).json


def said_in(found):
    return [finding["message"] for finding in found["findings"] if finding["kind"] == "unheld"]


@pytest.mark.slow
def test_a_boundary_and_a_number_are_tried_first_and_shown(project):
    code = PYTHON.code(
        first="def fee(total):\n    if total >= 50:\n        return 0\n    return max(total, 7)\n"
    )
    tests = PYTHON.tests(Add=ADD, Fee="assert (app.fee(60), app.fee(10)) == (0, 10)")
    found = with_mutants(project(), code | tests)
    assert said_in(found) == [
        "app.py:7: the tests also pass with `total > 50`",
        "app.py:9: the tests also pass with `return max(total, 8)`",
    ]
    assert found["unheld"] == [{"file": "app.py", "line": 7}, {"file": "app.py", "line": 9}]
    assert found["mutants"] == {"tried": 4, "caught": 2, "notTried": 3}
    assert found["notes"] == ["mutants: 4 tried, 2 caught, 3 not tried"]


@pytest.mark.slow
def test_mutants_run_only_on_request_and_the_whole_suite_confirms_them(project):
    reads = "import app\ndef test_kept(): assert getattr(app, 'KEPT', [1])\n"
    repo = project(files={"tests/test_other.py": reads})
    body = "    SEEN.append(a)\n    KEPT.append(a)\n    return a + a\n"
    code = {"app.py": f"SEEN, KEPT = [], []\ndef Add(a, b):\n    return a + b\ndef Double(a, b):\n{body}"}
    assert "unheld" not in evidence(repo, FIX | code, lines=True)
    found = repo.gtd("evidence", "--mutants", "--json").json
    assert said_in(found) == ["app.py:5: the tests also pass without `SEEN.append(a)`"]
    assert found["mutants"] == {"tried": 4, "caught": 3, "notTried": 0}


@pytest.mark.slow
def test_a_test_that_does_not_reach_the_line_does_not_run_on_a_mutant_that_is_caught(project, tmp_path):
    notes = f"open({str(tmp_path / 'seen')!r}, 'a').write(open('app.py').read())"
    repo = project(files=PYTHON.tests(Add=notes))
    found = with_mutants(repo, PYTHON.code(double="a * 2") | PYTHON.tests(Add=notes, Double=DOUBLE))
    assert found["mutants"] == {"tried": 2, "caught": 2, "notTried": 0}
    seen = (tmp_path / "seen").read_text()
    assert "a * 2" in seen
    assert "a * 3" not in seen


@pytest.mark.slow
def test_a_test_that_needs_its_neighbour_does_not_catch_a_mutant_by_running_alone(project):
    tests = PYTHON.tests(Add="app.READY = True", Double="assert app.READY and app.Double(0, 0) == 0")
    found = with_mutants(project(), PYTHON.code(double="a * 2") | tests)
    assert said_in(found) == ["app.py:5: the tests also pass with `return a * 3`"]


@pytest.mark.slow
def test_a_mutant_that_does_not_compile_was_not_tried_and_none_tried_is_a_gap(empty, go_cache):
    use_go(empty, go_cache)
    start(empty, GO.command, GO.other_files | GO.code() | GO.tests(Add=GO.expect("Add(1, 2)", 3)))
    code = GO.code(double="a + a + int(uint8(255)) - most", first="const most = 255\n")
    tests = GO.tests(Add=GO.expect("Add(1, 2)", 3), Double=GO.expect("Double(2, 0)", 4))
    found = with_mutants(empty, code | tests, "--fail-on=unheld", status=1)
    assert found["notes"] == [
        "no mutant was tried, so we cannot tell whether the tests hold the change",
        "mutants: 0 tried, 0 caught, 1 not tried (1 did not compile)",
    ]


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        (
            "a.py",
            "log.info(a > 1)\nx = 0x10, 1.5, 1_000",
            ["with `x = 0x10, 1.5, 1001`", "without `x = 0x10, 1.5, 1_000`"],
        ),
        ("a.ts", "if (f<1>(a) <= b) {}", ["with `f<1>(a) < b`", "with the opposite of `f<1>(a) <= b`"]),
        (
            "a.rs",
            "fn f() { let a: Vec<u8> = vec![0; b.0 + 1]; let c = b.0; }",
            ["with `let a: Vec<u8> = vec![1; b.0 + 1];`"],
        ),
        ("a.go", "package a\nfunc f() { a := make([]int, 0, 8); b := g(-1) }", []),
        ("A.java", "class A { int[] f() { return new int[8]; } }", []),
    ],
)
def test_which_mutants_are_made(path, text, said):
    source, rows = parsed(path, language_of(path), text.encode()), range(2)
    statements = altered_statements(None, source, [(range(0), rows)])
    assert [mutant.how for mutant in mutants_of(ChangedCode(rows=[(source, rows)]), statements)] == said
