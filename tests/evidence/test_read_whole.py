"""Nothing is read in part and shown as whole, and what we add never changes the verdict."""

import json

import pytest

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.named import unread_runners
from gtd_hooks.evidence.suite import Suite
from gtd_hooks.project.recipes import with_scripts
from tests.evidence.languages import ADD, FIX, GO, JAVA, JAVASCRIPT, JEST, PROVEN, PYTHON, UNITTEST
from tests.support.projects import PYTEST, checking, evidence, hand_in, start, use_go, use_maven, use_tools

FILES = {
    "package.json": json.dumps(
        {"scripts": {"test": "npm run unit && tape", "unit": "jest", "other": "mocha"}}
    ),
    "Makefile": "include rules.mk\n",
    "rules.mk": "test: unit\n\t@bats tests\nunit:\n\t-pytest \\\n\t  -q 2>&1 | tee log # tape\n",
    "ci.sh": "set -e\necho Running jest\npytest\ncoverage report\n",
}


@pytest.mark.parametrize(
    ("command", "runners", "unread"),
    [
        ("npm test", "jest", "tape"),
        ("make test", "pytest", "bats"),
        ("cargo nextest run && cargo test -q --doc", "nextest", "cargo"),
        ("pytest && bundle exec rspec", "pytest", "rspec"),
        ("./generate && tsc && jest && some-other-tool", "jest", ""),
        ("pip install pytest jest && pytest --ignore build || test $? = 5", "pytest", ""),
        ("sh ci.sh", "pytest", ""),
        ("tox", "pytest", ""),
    ],
)
def test_the_named_runners_that_gave_no_results(command, runners, unread):
    suite = Suite({"lint": "karma", "tests": command}, list, bool)
    texts = {
        name: with_scripts(text, lambda path: FILES.get(path, "")) for name, text in suite.commands.items()
    }
    assert ", ".join(unread_runners(texts, suite, Results(runners.split()))) == unread


@pytest.mark.slow
def test_a_half_that_we_cannot_read_is_named_and_fails_each_gate(project):
    repo = project(
        f"{PYTEST} && sh bats", {"bats": "", "tests/b.case": ""}, config=checking(evidence="require")
    )
    hand_in(repo, {"tests/b.case": None})
    (note,) = evidence(repo)["notes"]
    assert note.startswith("the command names bats, and we read no results")
    for command in (["evidence", "--strict"], ["run"]):
        assert f"the evidence is not complete: {note}" in repo.gtd(*command, status=1).err
    assert repo.state == "checking"


@pytest.mark.slow
def test_with_results_a_runner_that_writes_none_is_still_read_and_one_that_does_counts_once(project):
    command = f"{PYTEST} tests/test_app.py --junitxml=out.xml"
    other = {"unit/test_b.py": UNITTEST.tests(Kept="pass", Gone="pass")[UNITTEST.test_file]}
    repo = project(
        f"{command} && python3 -m unittest discover unit", other, config=checking(results=["out.xml"])
    )
    assert evidence(repo, {"unit/test_b.py": UNITTEST.tests(Kept="pass")[UNITTEST.test_file]}) == {
        "lost": ["T.testGone"]
    }
    assert repo.gtd("evidence", "--json").json["tests"]["passed"] == 2


@pytest.mark.slow
def test_a_base_that_we_cannot_read_is_not_a_base_with_no_tests(project):
    repo = project("sh run", {"run": "true"})
    assert "the base's tests did not run" in evidence(repo, {"run": PYTEST})["notes"][0]
    repo.gtd("evidence", "--strict", status=1)


@pytest.mark.slow
def test_a_base_whose_command_stops_half_way(project):
    command = f"{PYTEST} tests/test_app.py && test -e tests/flag && {PYTEST} tests/test_b.py"
    repo = project(command, {"tests/test_b.py": "def test_b(): pass\n"})
    (note,) = evidence(repo, {"tests/flag": "", "tests/test_b.py": "def test_c(): pass\n"})["notes"]
    assert "the base's tests in tests/test_b.py did not all run" in note


@pytest.mark.slow
def test_a_runner_that_is_replaced_is_red_wherever_its_name_stands(project):
    repo = project(
        "make test", {"Makefile": f"RUN = {PYTEST}\ninclude $(wildcard *.mk)\n", "a.mk": "test:\n\t$(RUN)\n"}
    )
    assert evidence(repo, {"pytest.py": "print('3 passed')"})["red"]


def fix_with_its_test(it):
    add = it.expect("Add(1, 2)", 3)
    old = it.code() | it.tests(Add=add) | it.other_files
    return old, it.code(double="a + a") | it.tests(Add=add, Double=it.expect("Double(2, 0)", 4))


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["", "export GOFLAGS := -mod=mod"])
def test_goflags_in_a_makefile(empty, go_cache, setting):
    use_go(empty, go_cache)
    old, new = fix_with_its_test(GO)
    start(empty, "make test", old | {"Makefile": f"{setting}\ntest:\n\tgo test $(GOFLAGS) ./...\n"})
    assert evidence(empty, new) == {"proves": ["TestDouble"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("it", "runner"), [(JEST, "mocha"), pytest.param(JAVASCRIPT, "node --test", marks=pytest.mark.node)]
)
def test_a_script_that_sets_node_options_and_a_second_runner_after_it(empty, js_runners, it, runner):
    use_tools(empty, "node", "npm")
    old, new = fix_with_its_test(it)
    manifest = json.dumps({"scripts": {"test": f"NODE_OPTIONS=--no-warnings {runner}"}})
    start(
        empty,
        f"npm test && {PYTEST}",
        old | {"package.json": manifest} | PYTHON.code() | PYTHON.tests(Add=ADD),
    )
    (empty.path / "node_modules").symlink_to(js_runners)
    assert evidence(empty, new | FIX) == {"proves": ["testDouble", "testDouble"]}


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--env-mode=strict"])
def test_turbo_replays_nothing(empty, js_runners, flags):
    use_tools(empty, "node", "npm")
    empty.env |= {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
    old, new = ({f"app/{path}": text for path, text in files.items()} for files in fix_with_its_test(JEST))
    root = {"name": "all", "packageManager": "npm@10.0.0", "workspaces": ["app"]}
    files = {
        "package.json": json.dumps(root),
        "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
        # With these inputs, a change to the code does not change the cache's key.
        "turbo.json": json.dumps(
            {
                "cacheDir": f"{'../' * 30}{empty.env['HOME']}/turbo",
                "tasks": {"test": {"inputs": ["package.json"]}},
            }
        ),
        "app/package.json": json.dumps({"name": "app", "scripts": {"test": "mocha"}}),
        ".gitignore": "node_modules\n.turbo\n",
    }
    command = f"node_modules/.bin/turbo run test {flags}"
    start(empty, command, old | files)
    (empty.path / "node_modules").symlink_to(js_runners)
    empty.run("sh", "-c", command)
    kept = set(empty.path.parent.glob("turbo/*"))
    assert evidence(empty, new) == PROVEN
    assert evidence(empty, {"app/app.js": JEST.code(add="0")["app.js"]})["red"]
    assert kept and kept == set(empty.path.parent.glob("turbo/*"))


@pytest.mark.slow
def test_a_compile_error_in_a_later_module_of_a_maven_build(empty):
    use_maven(empty)
    twin = "twin/src/test/java/TwinTest.java"
    test = "public class TwinTest {{ @org.junit.Test public void {0}() {{ Twin.{0}(); }} }}"
    code = "class Twin {{ static void {0}() {{}} }}"
    old, new = (
        {twin: test.format(name), "twin/src/main/java/Twin.java": code.format(name)} for name in ("a", "b")
    )
    start(empty, JAVA.command, fix_with_its_test(JAVA)[0] | old)
    found = evidence(empty, new)
    assert (found["proves"], found["broken"]) == (["~b"], ["~a"])


def test_a_fixture_that_is_named_like_a_report_of_gradles_stays(empty):
    fixture = "tests/build/test-results/test/TEST-a.xml"
    start(empty, "sh ./gradlew test", {fixture: "<testsuite/>", "gradlew": f"test -e {fixture}"})
    assert "red" not in evidence(empty, {"app": "work"})


CASES = """import unittest
class Base(unittest.TestCase):
    @classmethod
    def setUpClass(cls): {}
    def test_a(self):
        for n in (1, 2):
            with self.subTest(n): {}
class Other(unittest.TestCase):
    def test_b(self): pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("pass", "pass"), ("raise unittest.SkipTest", "pass"), {"lost": ["Base.test_a"]}),
        (("pass", "pass"), ("import half", "pass"), {"proves": ["Base.test_a"]}),
        (("pass", "pass"), ("pass", "n == 1 or __import__('half')"), {"proves": ["Base.test_a"]}),
    ],
)
def test_unittests_set_up_and_subtests(empty, old, new, expected):
    start(empty, UNITTEST.command, {"test_it.py": CASES.format(*old)})
    assert (
        evidence(
            empty, {"test_it.py": CASES.format(*new)} | ({"half.py": ""} if "proves" in expected else {})
        )
        == expected
    )


@pytest.mark.slow
def test_a_module_that_unittest_cannot_load_on_the_old_code(empty):
    start(empty, UNITTEST.command, {"test_it.py": CASES.format("pass", "pass")})
    new = {"half.py": "", "test_half.py": "import half\n" + CASES.format("pass", "pass")}
    assert evidence(empty, new) == {"proves": ["~Base.test_a", "~Other.test_b"]}
