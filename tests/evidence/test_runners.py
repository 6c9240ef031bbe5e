"""Each runner for real, with the user's command unchanged. The old code must be what really runs."""

import json
import shutil

import pytest

from tests.evidence.languages import FIX, JAVASCRIPT, PROVEN, PYTHON
from tests.support.projects import PYTEST, evidence, not_measured, start, use_cargo, use_tools

pytestmark = pytest.mark.slow

OLD = {"Add": PYTHON.expect("Add(1, 2)", 3)}
USES = "from app import {}\ndef test_it(): pass\n"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("make test", {"Makefile": f"test:\n\t{PYTEST}\n"}),
        (f"{PYTEST} -p xdist -n 2", {}),
        (f"{PYTEST} -x --junitxml=../own.xml", {}),
        (f"PYTHONPATH=. {PYTEST}", {}),
        ("sh run", {"run": f"export PYTHONPATH=.\n{PYTEST}\n"}),
        (f"PYTEST_PLUGINS= PYTEST_ADDOPTS=-q {PYTEST}", {}),
    ],
)
def test_pytest(project, command, files):
    assert evidence(project(command, files), FIX) == PROVEN


def test_a_python_that_takes_nothing_of_ours_still_works(project):
    repo = project("python3 -I -m pytest -p no:cacheprovider -o pythonpath=.")
    assert "we cannot read what ran" in evidence(repo, FIX)["notes"][0]


def test_a_test_sees_the_users_environment_and_may_run_pytest_itself(project):
    nested = """import os, subprocess, sys
def test_outer(tmp_path):
    assert "PYTEST_PLUGINS" not in os.environ
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
"""
    assert evidence(project(files={"tests/test_outer.py": nested}), FIX) == PROVEN


def test_the_runner_shows_which_files_are_tests(empty):
    def moved(files):
        return {path.replace("tests/test_app", "qa/sums"): text for path, text in files.items()}

    ini = {"pytest.ini": "[pytest]\ntestpaths = qa\npython_files = *.py\n"}
    start(empty, PYTEST, moved(PYTHON.code() | PYTHON.tests(**OLD)) | ini)
    assert evidence(empty, moved(FIX)) == PROVEN


def test_a_build_is_run_on_the_old_code_and_leaves_the_persons_alone(empty):
    config = (
        "{extends: quick, states: {checking: {check: {tests: null, build: cp source app.py, run: '%s'}}}}"
    )
    source = {"source": PYTHON.code()["app.py"], ".gitignore": "app.py\n__pycache__/\n"}
    start(empty, "", source | PYTHON.tests(**OLD), config % f"python3 -B {PYTEST[8:]}")
    change = {"source": FIX["app.py"], "tests/test_app.py": FIX["tests/test_app.py"]}
    assert evidence(empty, change) == PROVEN | not_measured("source")
    assert evidence(empty, PYTHON.tests(**OLD)) == {"unproven": True} | not_measured("source")
    assert not empty.exists("app.py")


SUITE = """{head}
describe("app", () => {{
{tests}
}});
"""
HEAD = 'const app = require("app");'


@pytest.mark.parametrize("program", ["mocha *.test.js", "jest", "vitest run --globals"])
def test_each_runner_through_npm_in_a_workspace(empty, js_runners, program):
    def suite(**checks):
        lines = (
            f'it("{name}", () => require("assert").equal(app.{call}, {value}));'
            for name, (call, value) in checks.items()
        )
        return SUITE.format(head=HEAD, tests="\n".join(lines))

    def code(**bodies):
        return {"packages/app/index.js": JAVASCRIPT.code(**bodies)["app.js"]}

    use_tools(empty, "node", "npm")
    other = HEAD + 'it("other", () => require("fs").appendFileSync(process.env.HOME + "/other-runs", "x"));'
    files = {"app.test.js": suite(adds=("Add(1, 2)", 3), zero=("Add(0, 0)", 0)), "other.test.js": other}
    start(empty, "npm test", code() | files | {"package.json": json.dumps({"scripts": {"test": program}})})
    shutil.copytree(js_runners, empty.path / "node_modules", symlinks=True)
    (empty.path / "node_modules/app").symlink_to("../packages/app")
    change = code(add="a * b", double="a + a") | {
        "app.test.js": suite(zero=("Add(0, 0)", 0), doubles=("Double(2)", 4)),
        "half.js": "",
        "half.test.js": HEAD + 'require("./half.js"); it("halves", () => {});',
    }
    expected = {"proves": ["app > doubles", "~halves"], "lost": ["app > adds"], "broken": ["app > adds"]}
    assert evidence(empty, change) == expected
    # Of the eight runs, only the check's, the base's, and two more of a quick suite are whole.
    assert empty.read("../other-runs") in ("xx", "xxxx")


def test_mochas_bail_hides_no_broken_test(empty, js_runners):
    def suite(adds, zero):
        checks = {"adds": f"app.Add(1, 2), {adds}", "zero": f"app.Add(1, 0), {zero}"}
        tests = "\n".join(f'it("{name}", () => require("assert").equal({c}));' for name, c in checks.items())
        return {"test/app.js": SUITE.format(head='const app = require("../app");', tests=tests)}

    use_tools(empty, "node")
    start(empty, "node_modules/.bin/mocha --bail", JAVASCRIPT.code() | suite(3, 1) | {"package.json": "{}"})
    (empty.path / "node_modules").symlink_to(js_runners)
    both = ["app > adds", "app > zero"]
    assert evidence(empty, JAVASCRIPT.code(add="a * b") | suite(2, 0)) == {"proves": both, "broken": both}


@pytest.mark.node
@pytest.mark.parametrize(
    "flags", ["--test-reporter=tap", "--test-reporter=dot --test-reporter-destination=stderr"]
)
def test_node_keeps_its_own_reporter(empty, flags):
    use_tools(empty, "node", "npm")
    it, manifest = JAVASCRIPT, json.dumps({"scripts": {"test": f"node --test {flags}"}})
    start(empty, "npm test", it.code() | it.tests(Add=it.expect("Add(1, 2)", 3)) | {"package.json": manifest})
    tests = it.tests(Add=it.expect("Add(1, 2)", 3), Double=it.expect("Double(2, 0)", 4))
    assert evidence(empty, it.code(double="a + a") | tests) == PROVEN


def crate(double, **tests):
    inner = "".join(
        f"    #[test]\n    fn {name}() {{\n        {body};\n    }}\n" for name, body in tests.items()
    )
    module = f"#[cfg(test)]\nmod tests {{\n    use super::*;\n{inner}}}\n"
    return {"src/twice.rs": f"pub fn double(a: i32) -> i32 {{ {double} }}\n{module}"}


@pytest.mark.slow
def test_rusts_inline_tests_are_tests(empty):
    def is_(value):
        return f"assert_eq!(double(2), {value})"

    use_cargo(empty)
    manifest = '[package]\nname = "app"\nedition = "2021"\n[lib]\ndoctest = false\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": "pub mod twice;\n"}
    start(empty, "cargo test", crate("a + 3", old=is_(5)) | files)
    assert evidence(empty, crate("a + 3", old=is_(5), more="assert!(double(0) > 0)")) == {}
    assert evidence(empty, crate("a + a", old=is_(4)), edits=True) == {
        "proves": ["twice::tests::old"],
        "broken": ["twice::tests::old"],
        "edit": [f"{is_(5)};", f"{is_(4)};"],
    }
    half = {
        "src/half.rs": "pub fn half() {}\n#[test]\nfn halves() { half() }\n",
        "src/lib.rs": "pub mod twice;\npub mod half;\n",
    }
    assert evidence(empty, crate("a + 3") | half) == {
        "proves": ["~half::halves"],
        "lost": ["twice::tests::old"],
    }


JUNIT = """mkdir -p {0}; for t in tests/*; do
    sh $t && result= || result='<failure/>'
    case="<testcase classname='All' name='${{t#*/}}'>$result</testcase>"
    echo "<testsuite>$case</testsuite>" > {0}/TEST-${{t#*/}}.xml
done
"""


@pytest.mark.parametrize(
    ("program", "directory", "config"),
    [
        ("mvnw", "core/target/surefire-reports", ""),
        ("gradlew", "build/test-results/test", ""),
        ("run", "build/xml", "{extends: quick, states: {checking: {results: ['build/**/*.xml']}}}"),
    ],
)
def test_junit_files_count_only_if_this_run_wrote_them(empty, program, directory, config):
    files = {program: JUNIT.format(directory), "app": "old", "tests/a": "true", "tests/b": "true"}
    start(empty, f"sh ./{program}", files | {".gitignore": "build/\ntarget/\n"}, config)
    change = {"app": "new", "tests/b": None, "tests/c": "grep new app"}
    assert evidence(empty, change) == {"proves": ["c"], "lost": ["b"]} | not_measured("app")


def test_a_step_that_fails_before_the_runner_hides_nothing(project):
    repo = project(f"python3 -B - < tests/test_app.py && {PYTEST}", {"tests/test_app.py": USES.format("Add")})
    change = {"app.py": "def Sum(a, b): pass\n", "tests/test_app.py": USES.format("Sum")}
    found = evidence(repo, change)
    assert found.pop("notes")[-1].startswith("a step before the tests failed")
    assert found == {"proves": ["~test_it"], "broken": ["~test_it"]}


def test_a_command_that_fails_before_its_runner_is_not_blamed_on_the_runner(project):
    found = evidence(project(f"test ! -e broken && {PYTEST}"), {"broken": ""})
    assert found == {"red": True, "notes": ["the command failed, and we read no test's result"]}


def test_a_base_whose_tests_do_not_start_is_named(project):
    change = {"tests/test_new.py": USES.format("Add"), "tests/test_app.py": None}
    assert evidence(project(f"{PYTEST} tests/test_new.py"), change) == {
        "notes": ["the base's tests did not run, so we cannot tell whether any is lost or broken"]
    }


@pytest.mark.node
def test_two_runs_of_node_with_different_reporters_still_work(empty):
    use_tools(empty, "node")
    start(
        empty, "node --test --test-reporter=tap && node --test", JAVASCRIPT.code() | JAVASCRIPT.tests(Add="1")
    )
    assert "red" not in evidence(empty, {"README.md": "x"})
