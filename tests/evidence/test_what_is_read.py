"""What the readers take from one run, and that it agrees with the runner's own totals."""

import tempfile

import pytest

from gtd_hooks.evidence import results
from gtd_hooks.evidence.runners.named import too_old
from gtd_hooks.evidence.runners.reader import INJECTED, Launch, Selection
from gtd_hooks.evidence.runners.reading import Reading
from gtd_hooks.evidence.table import WHOLE_BASE, Entry, Seen
from tests.evidence.languages import JEST, RUST
from tests.support.npm import from_npm
from tests.support.projects import NO_PLUGINS, PYTEST, evidence, start, use_cargo, use_tools

FURTHER_RUN = Selection(None, ["test/left-out.test.js"])
ANOTHER_TEST = results.Test("src/lib.rs", "another")


def run(repo, command, files, selection=None, reports=()):
    """The exit status, and the results."""
    repo.write(files)
    scratch = tempfile.mkdtemp(dir=repo.path.parent)
    launch = Launch(str(repo.path), scratch, repo.env, [command], [*files], str(INJECTED), reports, selection)
    reading = Reading(launch)
    variables = reading.prepare() | NO_PLUGINS | {"CI": "true"}
    done = repo.run("sh", "-c", f"{command} 2>&1", env=variables, status=None, may_crash=True)
    return done.status, reading.read(done.out.encode())


def outcomes(found):
    return " ".join(sorted(f"{test.name}:{outcome[0]}" for test, outcome in found.outcomes.items()))


@pytest.fixture
def use_npm(empty, request):
    def use(package):
        """One without a version is the usual one."""
        use_tools(empty, "node")
        own = "@" in package and from_npm(package.replace("@", "-"), package) / "node_modules"
        (empty.path / "node_modules").symlink_to(own or request.getfixturevalue("js_runners"))

    return use


HEADING = "     Running unittests src/lib.rs (target/debug/deps/app-0123456789abcdef)\n\nrunning 2 tests\n"
TOTALS = "\ntest result: ok. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out; finished in 0s\n"
TWO_PASS, B_FAILS = TOTALS.format(2, 0, 0), "\nfailures:\n    b\n" + TOTALS.format(1, 1, 0)
NEXTEST = "    Starting 2 tests across 1 binary\n        PASS [   0.1s] (1/2) app a\n     Summary [   0.1s] "


@pytest.mark.parametrize(
    ("output", "expected", "is_whole"),
    [
        ("test a ... words\nok\ntest b ... more wordsok\n" + TWO_PASS, "a:p b:p", True),
        ("wordstest a ... ok\ntest b - should panic ... \npanicked\nok\n" + TWO_PASS, "a:p b:p", True),
        ("test a ... FAILED to connect\nok\ntest b ... ok\nFAILED\n" + B_FAILS, "a:p b:f", True),
        ("test a ... ok\ntest b ... FAILED\n\nfailures:\n\ntest c ... ok\n" + B_FAILS, "a:p b:f", True),
        ("test a ... ignored it\nok\ntest b ... ignored, slow\n" + TOTALS.format(1, 0, 1), "a:p b:s", True),
        ("test tests/ui/x.rs ... ok\ntest a ... ok\ntest b ... ok\n" + TWO_PASS, "a:p b:p", True),
        ("test a ... ok\ntest words ... ok\ntest b ... ok\n" + TWO_PASS, "a:p b:p words:p", False),
        (".F\n" + B_FAILS, "b:f", False),
        ("test a ... words\nok\ntest b ... ", "a:p b:f", False),
        (NEXTEST + "1 test run: 1 passed\n", "a:p", True),
        (NEXTEST + "2 tests run: 2 passed\n", "a:p", False),
        (NEXTEST + "1/2 tests run: 1 passed\n", "a:p", False),
    ],
)
def test_rusts_output(tmp_path, output, expected, is_whole):
    reading = Reading(Launch(str(tmp_path), str(tmp_path), {}, [""], ["Cargo.toml"], str(INJECTED)))
    reading.prepare()
    found = reading.read((output if output.startswith(NEXTEST) else HEADING + output).encode())
    assert outcomes(found) == expected
    assert Entry(WHOLE_BASE, found).says(ANOTHER_TEST) == (Seen.ABSENT if is_whole else Seen.NOT_REACHED)


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-- --nocapture --test-threads=1", "--verbose"])
def test_cargos_new_layout(empty, flags):
    use_cargo(empty)
    empty.env |= {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true"}
    files = RUST.code() | RUST.tests(A='print!("ok\\nmore")', B='println!("ok"); panic!()') | RUST.other_files
    _, found = run(empty, f"cargo test --test it {flags}", files)
    assert not empty.exists("target/debug/deps")
    assert (outcomes(found), found.test_files, found.miscounts) == ("testA:p testB:f", {RUST.test_file}, [])


STOPS = """import unittest
class T(unittest.TestCase):
    def test_a(self): {}
    def test_b(self): pass
"""
# It keeps one test from running, and the exit status does not show that.
SWALLOWS = "def pytest_runtest_protocol(item): return item.name == 'test_b' or None\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "body", "miscounts"),
    [
        (PYTEST, "pass", ["pytest counts 2 tests, and we read 1"]),
        (f"{PYTEST} --collect-only", "pass", []),
        ("python3 -m unittest", "self._outcome.result.stop()", ["unittest counts 2 tests, and we read 1"]),
    ],
)
def test_a_python_runner_that_leaves_a_test_out(empty, command, body, miscounts):
    status, found = run(empty, command, {"test_it.py": STOPS.format(body), "conftest.py": SWALLOWS})
    assert (status, found.miscounts) == (0, miscounts)


@pytest.mark.parametrize(
    ("attributes", "miscounts"),
    [
        ('tests="2"', ["out.xml counts 2 tests, and we read 1"]),
        ('tests="0"', []),
        ('tests="2" name="pytest"', []),
    ],
)
def test_the_totals_of_a_junit_report(empty, attributes, miscounts):
    files = {"report": f'<testsuite {attributes}><testcase name="a"/></testsuite>'}
    assert run(empty, "cat report > out.xml", files, reports=["out.xml"])[1].miscounts == miscounts


@pytest.mark.slow
def test_a_test_that_was_not_read_is_a_gap_and_is_not_lost(project):
    repo = project(files={"tests/test_it.py": STOPS.format("pass")})
    gap = "we have not read every result: pytest counts 3 tests, and we read 2"
    found = evidence(repo, {"tests/conftest.py": SWALLOWS})
    assert (found.pop("notes")[0], found) == (gap, {})
    assert gap in repo.gtd("evidence", "--fail-on", "lost", status=1).err


HEAD_OF_AVA = 'const ava = require("ava"), it = (ava.default ?? ava).serial;\n'
PASSES, FAILS = "(t) => { t.pass?.(); }", "() => { throw Error(); }"


def javascript(package, *tests):
    """With a file that a further run leaves out."""
    head = HEAD_OF_AVA if package.startswith("ava") else ""
    passes = PASSES if head else "() => {}"
    text = head + "\n".join(tests).replace("PASSES", passes).replace("FAILS", FAILS)
    other = f'{head}it("other", {passes});'
    return {"test/a.test.js": text, "test/left-out.test.js": other, "package.json": "{}"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "command"),
    [
        ("ava@4", "ava --fail-fast --serial"),
        ("ava@8", "ava --fail-fast --serial"),
        ("vitest@1", "vitest run --globals --bail 1"),
        ("vitest@5", "vitest run --globals --bail 1"),
        ("mocha@4", "mocha --bail"),
        ("mocha@6", "mocha --bail"),
        ("mocha@7", "mocha --bail"),
        ("mocha", "mocha --bail"),
    ],
)
def test_a_further_run_goes_on_past_a_failure(empty, use_npm, package, command):
    use_npm(package)
    command = f"node_modules/.bin/{command}"
    files = javascript(package, 'it("a", FAILS);', 'it("b", PASSES);', 'it.skip("c", PASSES);')
    status, own = run(empty, command, files)
    assert (status, own.may_lack_tests, too_old(own)) == (1, True, [])
    assert outcomes(own).startswith("a:f") and "b:" not in outcomes(own)
    status, further = run(empty, command, files | {"test/0.test.js": "require('./none')"}, FURTHER_RUN)
    assert (status, outcomes(further), further.may_lack_tests) == (0, "a:f b:p c:s", False)
    assert [(path, "./none" in why) for path, why in further.unloaded.items()] == [("test/0.test.js", True)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "command", "mark"),
    [
        ("jest@29", "jest", "failing"),
        ("jest", "jest", "failing"),
        ("vitest", "vitest run --globals", "fails"),
        ("ava", "ava", "failing"),
    ],
)
def test_a_test_that_is_expected_to_fail_is_no_pass(empty, use_npm, package, command, mark):
    use_npm(package)
    tests = [f'it.{mark}("a", FAILS);', 'it("b", PASSES);', f'it.{mark}("c", PASSES);']
    rows = [f'it.{mark}.each([\n[1],\n])("d%d", FAILS);'] if command == "jest" else []
    _, found = run(empty, f"node_modules/.bin/{command}", javascript(package, *tests, *rows), FURTHER_RUN)
    assert (outcomes(found), found.miscounts) == ("a:s b:p c:f" + " d1:s" * len(rows), [])


@pytest.mark.slow
def test_a_runner_that_is_too_old_keeps_its_verdict_and_is_named(empty, use_npm):
    use_npm("mocha@3")
    start(empty, "node_modules/.bin/mocha", JEST.code() | JEST.tests(Add=JEST.expect("Add(1, 2)", 3)))
    old, unread = evidence(empty, {"README.md": "Words"})["notes"]
    assert old.startswith("mocha 3.5.3 is older than 4") and unread.startswith("we cannot read what ran")
    assert evidence(empty, JEST.code(add="0"))["red"]
