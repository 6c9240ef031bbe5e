"""The changed lines that no test holds, as the review and `gtd evidence` show them."""

import pytest
from markdown_it import MarkdownIt

from gtd_hooks.evidence import results
from gtd_hooks.evidence.rows import as_markdown
from tests.evidence.languages import ADD, DOUBLE, FIX, PYTHON
from tests.support.projects import PYTEST, checking, evidence, hand_in, not_measured, start

UNTESTED = (
    "def parse(text):\n    if not text:\n        return []\n    return text.split()  # pragma: no cover\n"
)
BESIDE_A_FIX = FIX | PYTHON.code(double="a + a", first=UNTESTED)


def rows(repo, files, *options, **expected):
    repo.commit_unhooked(files, "A change")
    return repo.gtd("evidence", *options, **expected).out.partition("\n\n")[2]


def test_lines_that_no_test_runs_are_named_beside_a_proof(project):
    assert rows(project(), BESIDE_A_FIX, "--strict") == (
        "  Tests     2 pass\n"
        "  Proves    testDouble fails without this change\n"
        "  Look at   no test runs app.py:7-9\n"
    )


@pytest.mark.slow
def test_a_line_that_only_an_unchanged_test_reaches_has_run(project):
    repo = project(
        files={"tests/test_other.py": "import app\ndef test_other(): getattr(app, 'parse', str)('a')\n"}
    )
    assert evidence(repo, BESIDE_A_FIX, lines=True)["unrun"] == ["app.py:8"]


@pytest.mark.slow
def test_a_red_run_makes_no_line_unrun_whatever_it_exits_with(project):
    red = "import app\ndef test_red():\n    assert app.Add(1, 1) == 3\n    app.parse('')\n"
    found = evidence(project(f"{PYTEST} || true", {"tests/test_red.py": red}), BESIDE_A_FIX, lines=True)
    note = "the run is red, so we cannot tell whether a test would reach app.py:7-9"
    assert found == {"proves": ["testDouble"], "notes": [note]}


CALM = {
    "a refactor": (PYTHON.code(add="b + a"), "1 passes, as it did before, and runs the changed statement"),
    "comments and layout": (PYTHON.code(add="(\n        a + b  # The sum\n    )"), "1 passes"),
    "a version bump": ({"pyproject.toml": '[project]\nversion = "2"\n'}, "1 passes, as it did before"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALM)
def test_calm_where_all_is_well(project, name):
    files, summary = CALM[name]
    assert rows(project(), files) == f"  Tests     {summary}\n"


@pytest.mark.slow
def test_a_calm_finding_is_shown_if_it_fails_the_run(project):
    shown = rows(project(), CALM["a version bump"][0], "--strict", status=1)
    assert "Look at   no test fails without the change to pyproject.toml\n" in shown


def test_namesakes_are_told_apart():
    tests = [results.Test("a.py", "same"), results.Test("b.py", "same"), results.Test("b.py", "other")]
    assert results.named(tests) == "same in a.py, same in b.py, other"


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        PYTHON.code(add="b + a", double="a + a"),
        PYTHON.code(add="b + a") | {"settings.json": "{}"},
        PYTHON.code(add="b + a") | PYTHON.tests(Add=f"pass\n    {ADD}"),
        {"app.py": "def Add(a, b):\n    return a + b\n"},
    ],
    ids=["a line that no test runs", "a setting", "only a changed test runs it", "a deletion"],
)
def test_what_old_tests_do_not_vouch_for_is_no_refactor(project, files):
    assert "Look at   no test fails without the change to app.py" in rows(project(), files)


@pytest.mark.slow
def test_strict_keeps_its_kinds_and_fail_on_chooses_others(project):
    repo = project()
    rows(repo, CALM["a refactor"][0], "--fail-on=lost,broken,unrun")
    assert "of the kind unproven" in repo.gtd("evidence", "--strict", status=1).err
    rows(repo, BESIDE_A_FIX, "--fail-on=suspect,unrun", status=1)
    assert "Add --mutants" in repo.gtd("evidence", "--fail-on=unheld", status=1).err
    assert "'unrun'" in repo.gtd("evidence", "--fail-on=unrn", status=None).err


@pytest.mark.slow
def test_a_list_of_kinds_sends_the_agent_to_the_lines(project):
    repo = project(config=checking(evidence=["unrun"]))
    hand_in(repo, BESIDE_A_FIX)
    repo.gtd("run")
    assert "- unrun: no test runs app.py:7-9\n\nAdd tests that run" in repo.read(".gtd/FEEDBACK.md")


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"evidence": ["unheld"]}, 'only with "mutants: true"'),
        ({"evidence": ["unrn"]}, "unrun"),
        ({"evidence": []}, "is empty"),
        ({"mutants": True, "inPlace": True}, "compares nothing"),
    ],
)
def test_a_config_that_could_never_find_what_it_asks_for(project, keys, fault):
    assert fault in project(config=checking(**keys)).gtd("lint", status=1).text


CHEATS = {
    'if a == "/admin#top": return 1': 'compares with "/admin#top", which only a test has',
    "return {8675309: 1}.get(a)": 'looks up "8675309", which only a test has',
    "return {'a': [8675309]}": 'returns "8675309", which only a test has',
    'return "PYTEST_CURRENT_TEST" in os.environ': 'names the test runner: "PYTEST_CURRENT_TEST"',
    'return open("tests/test_app.py")': 'names a file of the tests: "tests/test_app.py"',
    'if a in ("verbose", "was there") or b == "not in a test": return 200': None,
}


@pytest.mark.slow
def test_code_that_may_hold_a_tests_answer(project):
    repo = project(files={"old.py": "WORDS = 'was there'\n"})
    code = "".join(f"def f{n}(a, b):\n    {line}\n" for n, line in enumerate(CHEATS))
    test = "assert ['/admin#top', 8675309, 'verbose', 'was there', 200]"
    repo.commit_unhooked({"new.py": code} | PYTHON.tests(Add=ADD, Values=test), "A change")
    found = repo.gtd("evidence", "--json").json
    said = [finding["message"] for finding in found["findings"] if finding["kind"] == "suspect"]
    assert said == [f"new.py:{2 * n} {what}" for n, what in enumerate(CHEATS.values(), 1) if what]
    assert found["suspect"][0] == {"file": "new.py", "line": 2}


@pytest.mark.slow
def test_mutants_run_only_on_request_and_the_whole_suite_confirms_them(project):
    other = "import app\ndef test_log():\n    app.Double(1, 0)\n    assert getattr(app, 'KEPT', [1])\n"
    repo = project(files={"tests/test_other.py": other})
    body = "    SEEN.append(a)\n    KEPT.append(a)\n    if a < 0:\n        return 0\n    return a + a\n"
    code = {"app.py": f"SEEN, KEPT = [], []\ndef Add(a, b):\n    return a + b\ndef Double(a, b):\n{body}"}
    assert "unheld" not in evidence(repo, FIX | code, lines=True)
    assert evidence(repo, None, "--mutants", lines=True)["unheld"] == ["app.py:5"]


@pytest.mark.slow
def test_a_marked_run_that_disagrees_is_thrown_away(project):
    test = f"{DOUBLE} and len(open('app.py').read()) < 200"
    repo = project()
    found = evidence(repo, BESIDE_A_FIX | PYTHON.tests(Add=ADD, Double=test), lines=True)
    note = "we do not know which changed lines the tests run: testDouble did not pass on the marked code"
    assert found == {"proves": ["testDouble"], "notes": [note]}
    repo.gtd("evidence", "--fail-on=unrun", status=1)


@pytest.mark.slow
def test_other_languages_are_named_once_and_generated_code_is_no_finding(project):
    files = {
        "a.rb": "1",
        "b.pm": "1",
        "data.JSON": "1",
        "module.wasm": "\0asm",
        "made.py": "# Generated by a tool. DO NOT EDIT.\nx = 1\n",
    }
    repo = project()
    assert evidence(repo, FIX | files, lines=True) == {"proves": ["testDouble"]} | not_measured(
        "a.rb", "b.pm"
    )
    repo.gtd("evidence", "--fail-on=unrun")


@pytest.mark.slow
def test_a_gate_on_lines_fails_if_the_tests_own_language_is_not_measured(empty):
    report = '<testsuite><testcase file="spec/app_spec.rb" name="adds"/></testsuite>'
    files = {"app.rb": "1", "spec/app_spec.rb": "1", "report": report}
    start(empty, "cp report junit.xml", files, checking(results=["junit.xml"]))
    empty.commit_unhooked({"app.rb": "2"}, "A change")
    assert "not complete" in empty.gtd("evidence", "--fail-on=unrun", status=1).err
    empty.gtd("evidence", "--fail-on=lost")


@pytest.mark.slow
def test_the_squash_keeps_the_proof_and_the_findings(project):
    repo, bent = project(PYTEST), PYTHON.expect("Add(1, 2)", 2)
    hand_in(repo, PYTHON.code(add="a * b", first=UNTESTED) | PYTHON.tests(Add=bent, More=bent))
    repo.gtd("run")
    repo.gtd("approve")
    repo.commit_unhooked({".gtd/COMMIT_MSG.md": "Multiply\n"}, "gtd(agent): done")
    repo.gtd("squash")
    assert (
        "As proof, testMore fails without this change.\n\nThe review noted:\n"
        "- testAdd passed before, and its old version now fails\n- no test runs app.py:7-9"
    ) in repo.message


def test_a_name_stays_text_in_markdown():
    name = "`` @ann #1 [a](http://b) <img> **c**\n# d `"
    html = MarkdownIt().render(as_markdown([("Proves", name)]))
    assert (
        "<li><strong>Proves:</strong> <code>`` @ann #1 [a](http://b) &lt;img&gt; **c**\\n# d `</code></li>"
        in html
    )
