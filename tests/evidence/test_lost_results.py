"""Results that could not be written are an error. Under `|| true`, they would make a red suite green."""

import json
import shutil
import subprocess

import pytest

from tests.support.projects import PYTEST, evidence, hand_in, start, use_tools

pytestmark = pytest.mark.slow

LOST = "could not write down"
UNITTEST = """import os, resource, shutil, unittest, unittest.mock
class T(unittest.TestCase):
    def test_it(self):
        {}
        assert os.path.getsize("app") == len("right")
"""
JAVASCRIPT = """const fs = require("fs"), test = globalThis.it || require("node:test");
test({}, () => {{ {}; require("assert").equal(fs.readFileSync("app", "utf8"), "right"); }});
"""


def break_the_code(repo, command, files):
    start(repo, f"{command} || true", {"app": "right", **files})
    hand_in(repo, {"app": "mistaken"})


@pytest.mark.parametrize("command", [PYTEST, "python3 -m unittest"])
@pytest.mark.parametrize(
    "accident",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))",
        "for name in os.listdir(top := os.environ['TMPDIR']): shutil.rmtree(f'{top}/{name}', True)",
    ],
    ids=["no room", "wiped"],
)
def test_python(empty, command, accident):
    break_the_code(empty, command, {"test_it.py": UNITTEST.format(accident)})
    empty.write({"../tmp/other": ""})
    said = empty.gtd("run", env={"TMPDIR": f"{empty.path.parent}/tmp"}, status=1, may_crash=True).err
    assert (f"{LOST} the results" in said, empty.state) == (True, "checking")


def test_the_note_of_which_code_has_run(empty):
    break_the_code(empty, "ulimit -f 0; python3 -Bc 'import main'", {"main.py": ""})
    assert f"{LOST} which code" in empty.gtd("run", status=1).err


@pytest.mark.node
@pytest.mark.parametrize(
    "runner", ["node --test --test-reporter=dot", "mocha *.js", "jest", "vitest run --globals"]
)
def test_javascript(empty, js_runners, runner):
    use_tools(empty, "node")
    files = {"a.test.js": JAVASCRIPT.format("'long'.repeat(200_000)", ""), "package.json": json.dumps({})}
    break_the_code(empty, f"ulimit -f 500; PATH=node_modules/.bin:$PATH {runner} 2>&1 | cut -c-200", files)
    (empty.path / "node_modules").symlink_to(js_runners)
    assert f"{LOST} the results" in empty.gtd("run", status=1).err


def test_a_mock_of_pythons_writes_swallows_no_result(empty):
    mock = "self.enterContext(unittest.mock.patch('os.write', lambda *_: 0))"
    break_the_code(empty, "python3 -m unittest", {"test_it.py": UNITTEST.format(mock)})
    assert empty.gtd("evidence", "--json", status=1, may_crash=True).json["tests"]["failed"] == 1


@pytest.mark.node
def test_a_mock_of_nodes_writes_swallows_no_result(empty, js_runners):
    use_tools(empty, "node")
    test = JAVASCRIPT.format("'it'", "fs.writeFileSync = fs.openSync = fs.writeSync = () => {}")
    test = test.replace('fs.readFileSync("app", "utf8")', "app")
    test += 'const app = fs.readFileSync("app", "utf8");'
    start(empty, "node_modules/.bin/mocha", {"test/a.js": test, "app": "right"})
    (empty.path / "node_modules").symlink_to(js_runners)
    assert evidence(empty, {"README.md": "Words"}) == {}


def test_a_temporary_directory_that_is_nearly_full(empty):
    tools = [shutil.which(name) for name in ("unshare", "mount")]
    if not all(tools) or subprocess.run([tools[0], "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no user mount a small disk")
    break_the_code(empty, PYTEST, {"test_it.py": UNITTEST.format("print('x' * 100_000)")})
    small = f"mkdir ~/tmp && {tools[1]} -t tmpfs -o size=64k none ~/tmp && TMPDIR=~/tmp gtd run"
    assert "set TMPDIR" in empty.run(tools[0], "-rm", "sh", "-c", small, status=1).err
    empty.gtd("run")
    assert empty.state == "fixing"
