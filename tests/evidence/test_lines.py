"""The changed lines that no test holds, as the review and `gtd evidence` show them."""

import pytest
from markdown_it import MarkdownIt

from gtd_hooks.evidence import results
from gtd_hooks.evidence.rows import as_markdown
from tests.evidence.languages import ADD, DOUBLE, FIX, JAVASCRIPT, PYTHON
from tests.support.npm import from_npm
from tests.support.projects import PYTEST, checking, evidence, hand_in, not_measured, start, use_tools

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
    note = "no test runs app.py:7-9, but a failing test may have stopped short of that"
    assert found == {"proves": ["testDouble"], "notes": [note]}


def ends(condition, *cases, body="return True"):
    """A new function, with a test of each case."""
    code = PYTHON.code(first=f"def ends(c):\n    if {condition}:\n        {body}\n    return False\n")
    return code | PYTHON.tests(Add=ADD, Ends=f"[app.ends(c) for c in {cases!r}]")


@pytest.mark.slow
def test_the_half_of_a_fix_that_no_test_needs(project):
    repo = project(files=ends("c == '/'", "/", "a"))
    files = ends("c == '/' or c == '?' or c == '#'", "/", "a")
    files["tests/test_query.py"] = "import app\ndef test_query(): assert app.ends('?')\n"
    assert rows(repo, files, "--strict") == (
        "  Tests     3 pass\n"
        "  Proves    test_query fails without this change\n"
        "  Look at   app.py:7: in no test is `c == '#'` true\n"
    )
    failed = repo.gtd("evidence", "--json", "--fail-on=undecided", status=1)
    assert failed.json["undecided"] == [{"file": "app.py", "line": 7}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "said"),
    [
        (ends("c > 0 and c < 9 and c != 5", 1, 0), "app.py:7: in no test is `c < 9` false or `c != 5` false"),
        (ends("c == 1 or (c > 5 and c < 9)", 1, 0), "app.py:7: in no test is `c > 5 and c < 9` true"),
        (ends("c == 1 or c == 2", 0), "no test runs app.py:8"),
        (ends("c > 0 and c < 9", 1), "no test runs app.py:9"),
    ],
)
def test_one_row_for_a_condition_and_none_where_a_line_is_unrun(project, files, said):
    assert rows(project(), files).partition("Look at   ")[2] == f"{said}\n"


@pytest.mark.slow
def test_a_red_run_makes_no_condition_undecided(project):
    repo = project(f"{PYTEST} || true", {"tests/test_red.py": "def test_red(): assert False\n"})
    found = evidence(repo, ends("c == 1 or c == 2", 1, 0), lines=True)
    note = "a part of app.py:7 decides no test, but a failing test may have stopped short of that"
    assert found == {"proves": ["testEnds"], "notes": [note]}


@pytest.mark.slow
def test_watching_the_operands_never_costs_the_unrun_lines(project):
    picky = "def test_picky(): assert 'and not' not in open('app.py').read()\n"
    repo = project(files={"tests/test_picky.py": picky})
    found = evidence(repo, ends("c == 1 or c == 2", 0), lines=True)
    note = "the changed conditions were not measured: test_picky did not pass on the marked code"
    assert found == {"proves": ["testEnds"], "unrun": ["app.py:8"], "notes": [note]}
    assert "not complete" in repo.gtd("evidence", "--fail-on=undecided", status=1).err


@pytest.mark.slow
def test_a_change_that_no_test_reaches_is_unrun_since_the_control_fires(project):
    assert evidence(project(), PYTHON.code(first=UNTESTED), lines=True)["unrun"] == [
        f"app.py:{line}" for line in (7, 8, 9)
    ]


# As Gradle's build cache does, it runs the tests once for each state of the files that KEY names.
CACHING = f"""
kept="$HOME/kept-$(cat KEY | git hash-object --stdin)"
[ -f "$kept" ] || env -i PATH="$PATH" {PYTEST} --disable-plugin-autoload \
    --junitxml="$kept" -o junit_family=xunit1
cp "$kept" junit.xml
"""


@pytest.mark.slow
def test_a_build_cache_cannot_replay_the_marked_run(project):
    files = {"build.sh": CACHING.replace("KEY", "app.py tests/*.py")}
    repo = project("sh build.sh", files, config=checking(results=["junit.xml"]))
    first = evidence(repo, BESIDE_A_FIX, lines=True)
    assert first["unrun"] == ["app.py:7", "app.py:8", "app.py:9"]
    assert evidence(repo, lines=True) == first


@pytest.mark.slow
def test_a_marked_run_in_which_no_marker_fires_has_measured_nothing(project):
    repo = project(
        "sh build.sh",
        {"build.sh": CACHING.replace("KEY", "build.sh")},
        config=checking(results=["junit.xml"]),
    )
    found = evidence(repo, PYTHON.code(add="b + a"), lines=True)
    assert "unrun" not in found
    assert "no marker fired" in found["notes"][0]


@pytest.mark.slow
@pytest.mark.node
def test_a_spy_on_the_file_system_neither_sees_nor_swallows_a_marker(empty):
    use_tools(empty, "node")
    start(empty, JAVASCRIPT.command, JAVASCRIPT.code() | JAVASCRIPT.tests(Add="app.Add(1, 2)"))
    test = (
        'const spy = t.mock.method(require("fs"), "mkdirSync", () => {}); '
        "assert.equal(app.Double(2), 4); assert.equal(spy.mock.callCount(), 0)"
    )
    files = JAVASCRIPT.code(double="a + a") | JAVASCRIPT.tests(Add="app.Add(1, 2)", Double=test)
    assert evidence(empty, files, lines=True) == {"proves": ["testDouble"]}


@pytest.mark.slow
def test_linters_before_the_tests_let_the_markers_pass(empty):
    use_tools(empty, "node")
    (empty.path / "node_modules").symlink_to(
        from_npm("js-linters", "eslint@9", "prettier@3") / "node_modules"
    )
    command = "node_modules/.bin/eslint app.js && node_modules/.bin/prettier --check app.js && node --test"
    rules = {"eslint.config.js": "module.exports = [{ rules: { 'no-void': 2 } }];\n"}
    start(empty, command, JAVASCRIPT.code() | JAVASCRIPT.tests(Add="app.Add(1, 2)") | rules)
    change = JAVASCRIPT.code(double="a + a") | {"app.bench.js": "measure();\n"}
    assert evidence(empty, change, lines=True) == {"unrun": ["app.js:2"], "unproven": True}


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
def test_a_marked_run_that_disagrees_is_thrown_away(project):
    test = f"{DOUBLE} and len(open('app.py').read()) < 200"
    repo = project()
    found = evidence(repo, BESIDE_A_FIX | PYTHON.tests(Add=ADD, Double=test), lines=True)
    note = "we do not know which changed lines the tests run: testDouble did not pass on the marked code"
    assert found == {"proves": ["testDouble"], "notes": [note]}
    repo.gtd("evidence", "--fail-on=unrun", status=1)


@pytest.mark.slow
def test_a_changed_statement_that_we_cannot_parse_is_a_gap(project):
    repo, files = project(), FIX | {"later.py": "def f[T = int](a):\n    return a\n"}
    note = "the change at later.py:1 was not measured, since we cannot parse its syntax"
    assert evidence(repo, files, lines=True) == {
        "proves": ["testDouble"],
        "unrun": ["later.py:2"],
        "notes": [note],
    }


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
    merged = repo.copy()
    merged.git("switch", "-q", "main")
    merged.commit_unhooked({"other": ""}, "Main moves on")
    merged.git("switch", "-q", "topic")
    merged.git("merge", "-q", "--no-edit", "main")
    for one, lead in ((repo, "As proof"), (merged, "On the code as it was reviewed")):
        one.commit_unhooked({".gtd/COMMIT_MSG.md": "Multiply\n"}, "gtd(agent): done")
        one.gtd("squash")
        assert (
            f"{lead}, testMore fails without this change.\n\nThe review noted:\n"
            "- testAdd passed before, and its old version now fails\n- no test runs app.py:7-9"
        ) in one.message


def test_a_name_stays_text_in_markdown():
    name = "`` @ann #1 [a](http://b) <img> **c**\n# d `"
    html = MarkdownIt().render(as_markdown([("Proves", name)]))
    assert (
        "<li><strong>Proves:</strong> <code>`` @ann #1 [a](http://b) &lt;img&gt; **c**\\n# d `</code></li>"
        in html
    )
