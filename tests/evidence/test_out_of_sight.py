"""What we add to read the results is hidden from the tests, from their children and from coverage tools."""

import json
import shutil
from dataclasses import replace

import pytest

from tests.evidence.languages import ADD, FIX, GO, JAVASCRIPT, JEST, PROVEN, PYTHON, UNITTEST
from tests.support.projects import PYTEST, checking, evidence, start, use_go, use_tools, use_uv

pytestmark = pytest.mark.slow

OWN = {"NODE_OPTIONS": "--no-deprecation", "PYTEST_ADDOPTS": "-q"}
# A child of a test writes down its environment.
LOOK = "env >> ~/seen"
# With these, we put shims on the PATH and set tox's variable.
NEEDS_MORE = {"other.sh": "NODE_OPTIONS= PYTHONPATH=", "tox.ini": "[testenv]\n"}


def with_a_fix(repo, it, command, look, config=""):
    """The evidence for a fix, whose tests each run the statement `look`."""
    tests = {"Add": f"{look}; {it.expect('Add(1, 2)', 3)}"}
    other = {path.replace("app", "other"): text for path, text in it.tests(Other="1").items()}
    other = {} if it.code_file.endswith(".go") else other
    start(repo, command, it.code() | it.tests(**tests) | other | it.other_files | NEEDS_MORE, config)
    repo.env |= OWN
    tests["Double"] = f"{look}; {it.expect('Double(2, 0)', 4)}"
    return evidence(repo, it.code(double="a + a") | it.tests(**tests))


def assert_nothing_of_ours_was_seen(repo):
    seen = {tuple(line.split("=", 1)) for line in repo.read("../seen").splitlines() if "=" in line}
    names = ("GTD_", "TOX_", "GOFLAGS", *OWN)
    assert {pair for pair in seen if pair[0].startswith(names)} == OWN.items()
    assert not [pair for pair in seen if "/shims" in pair[1] or "/injected" in pair[1]]


@pytest.mark.parametrize(
    ("it", "command", "config"),
    [
        (PYTHON, PYTEST, ""),
        (PYTHON, PYTEST, checking(inPlace=True)),
        (PYTHON, f"{PYTEST} -p xdist -n 1", ""),
        (UNITTEST, UNITTEST.command, ""),
    ],
    ids=["pytest", "in place", "xdist", "unittest"],
)
def test_python(empty, it, command, config):
    empty.env["PYTHONDONTWRITEBYTECODE"] = "1"
    look = f"import os, sys; os.system('{LOOK}'); assert not [p for p in sys.path if '.gtd-python' in p]"
    found = with_a_fix(empty, it, command, look, config)
    assert "red" not in found
    assert config or found["proves"][0].endswith("testDouble")
    assert_nothing_of_ours_was_seen(empty)


def test_xdists_workers_leave_out_the_files_that_a_further_run_does_not_need(project):
    other = "import os\ndef test_other(): os.system('echo -n x >> ~/runs')\n"
    repo = project(f"{PYTEST} -p xdist -n 1", {"tests/test_other.py": other})
    assert evidence(repo, PYTHON.tests(Add=PYTHON.skip)) == {"lost": ["testAdd"]}
    assert repo.read("../runs") == "xx"


def test_a_script_may_start_pytest_twice(project):
    script = "import pytest\nfor path in ('tests/test_b.py', 'tests/test_app.py'): pytest.main([path])\n"
    repo = project("python3 run.py", {"run.py": script, "tests/test_b.py": "def test_b(): pass\n"})
    assert evidence(repo, FIX)["proves"] == ["testDouble"]


@pytest.mark.parametrize(
    "runner", [pytest.param("node --test", marks=pytest.mark.node), "jest", "mocha", "vitest run --globals"]
)
def test_javascript(empty, js_runners, runner):
    use_tools(empty, "node", "npm")
    it = JAVASCRIPT if runner == "node --test" else JEST
    look = f"require('child_process').execSync('{LOOK}; echo ARGS=' + process.execArgv + ' >> ~/seen')"
    (empty.path / "node_modules").symlink_to(js_runners)
    manifest = {"package.json": json.dumps({"scripts": {"test": runner}})}
    assert with_a_fix(empty, replace(it, other_files=manifest), "npm test", look) == PROVEN
    assert_nothing_of_ours_was_seen(empty)


GO_RUN = (
    'if said, _ := exec.Command("sh", "-c", "%s; go run ../tool").CombinedOutput(); string(said) != "hello" '
    "{ t.Fatal(string(said)) }"
)


@pytest.mark.parametrize(
    "command", ["go test ./...", "go test -C app", "go -C app test", "make test", "{go} test ./..."]
)
def test_go(empty, go_cache, command):
    use_go(empty, go_cache)
    files = {
        # The comment keeps this program out of go's cache, so that -v would name it.
        "tool/main.go": f'package main\nfunc main() {{ print("hello") }} // {empty.path}\n',
        "Makefile": "test:\n\tgo build $(GOFLAGS) ./...\n\tgo test $(GOFLAGS) ./...\n",
    }
    head = f'{GO.test_head}import "os/exec"\n'
    it = replace(GO, test_head=head, other_files=GO.other_files | files)
    found = with_a_fix(empty, it, command.format(go=shutil.which("go")), GO_RUN % LOOK)
    assert found == {"proves": ["TestDouble"]}
    if "{go}" not in command:
        assert_nothing_of_ours_was_seen(empty)


ONLY_ADD = {"app.py": "def Add(a, b):\n    return a + b\n"}
IN_CHILDREN = "[run]\npatch = subprocess\n"


@pytest.mark.parametrize(
    ("version", "settings"),
    [("coverage<7.10", ""), ("coverage", ""), ("coverage", IN_CHILDREN)],
    ids=["old", "new", "children"],
)
def test_coverage_counts_the_projects_files_alone(empty, version, settings):
    use_uv(empty)
    child = "import subprocess, sys; subprocess.check_call([sys.executable, 'app.py'])"
    command = (
        f"coverage run -m pytest -q && {'coverage combine &&' * bool(settings)} coverage json -o ~/report"
    )
    start(empty, command, ONLY_ADD | PYTHON.tests(Add=f"{child}; {ADD}") | {".coveragerc": settings})
    empty.run("sh", "-c", f"uv venv -q && uv pip install -q -p .venv pytest '{version}'")
    assert evidence(empty, {"README.md": "Words"}) == {}
    empty.gtd("evidence")
    files = json.loads(empty.read("../report"))["files"]
    statements = {path.rpartition("/")[2]: file["summary"]["num_statements"] for path, file in files.items()}
    # The one statement that starts us is measured only if coverage.py has started before it.
    assert statements.pop("sitecustomize.py", 0) <= bool(settings)
    assert statements.keys() == {"app.py", "test_app.py"}


@pytest.mark.node
def test_nodes_coverage_counts_the_projects_files_alone(empty):
    use_tools(empty, "node")
    it = JAVASCRIPT
    start(empty, "node --test --experimental-test-coverage", it.code() | it.tests(Add="1"))
    empty.gtd("evidence", "main")
    said = "".join(log.read_text() for log in empty.path.glob(".git/gtd/logs/*"))
    assert ("app.js" in said, ".cjs" in said) == (True, False)
