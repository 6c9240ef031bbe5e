"""A failure that is the copy's fault costs the agent no try, and any other failure is red."""

import pytest

from tests.evidence.languages import PYTHON
from tests.support.projects import PYTEST, checking, evidence, hand_in, start

IGNORED = {".gitignore": "data/\nother/\n*.bin\n"}
NEEDS_DATA = {
    "a test": {
        "tests/test_data.py": "import glob\ndef test_data(): assert len(glob.glob('da' 'ta/*')) == 1\n"
    },
    "an import": {"tests/test_data.py": "import data.rows\n"},
}


@pytest.mark.repeats
@pytest.mark.parametrize("name", NEEDS_DATA)
def test_it_names_what_was_left_out_and_the_key_that_mends_it(project, name):
    repo = project(files=IGNORED)
    repo.write({"data/rows.py": ""})
    hand_in(repo, NEEDS_DATA[name])
    said = repo.gtd("run", status=1).err
    assert ('copy: ["data/**"]' in said, "lost no try" in said, repo.state) == (True, True, "checking")


@pytest.mark.slow
@pytest.mark.parametrize("globs", [["data/**"], ["data"], ["**/*.py", "!other/**"]])
def test_copy_brings_it_in(project, globs):
    repo = project(
        f"test ! -e other && {PYTEST}", IGNORED | NEEDS_DATA["a test"], config=checking(copy=globs)
    )
    repo.write({"data/rows.py": "", "other/rows.py": ""})
    assert evidence(repo, {"README.md": "Words"}) == {}


@pytest.mark.parametrize("command", ["cat data/rows", "data/tool"])
def test_start_finds_it_before_any_agent_runs(empty, command):
    start(empty, command, IGNORED)
    empty.write({"data/rows": "", "other/rows": ""})
    empty.script("data/tool", "true")
    said = empty.gtd("start", "--check", "An idea", status=1).err
    assert ('copy: ["data/**"]' in said, empty.state) == (True, "idle")


def test_a_real_failure_beside_ignored_files_is_red(project):
    repo = project(files=IGNORED)
    repo.write({"data/rows": ""})
    hand_in(repo, PYTHON.code(add="'data/rows'"))
    repo.gtd("run")
    assert repo.state == "fixing"


def test_a_flaky_failure_is_not_blamed_on_the_copy(empty):
    start(empty, "! mkdir ~/once", IGNORED)
    empty.write({"data/rows": ""})
    hand_in(empty, {"app": "work"})
    empty.gtd("run")
    assert empty.state == "fixing"


@pytest.mark.slow
def test_in_tdd_it_is_no_failing_test(project):
    repo = project(files=IGNORED, workflow="tdd")
    repo.write({"data/rows": ""})
    repo.commit_unhooked({".gtd/TODO.md": "An idea\n"}, "gtd(human): testing")
    repo.commit_unhooked(NEEDS_DATA["a test"], "gtd(agent): must-fail")
    assert "for want of ignored files" in repo.gtd("run", status=1).err


@pytest.mark.parametrize(
    ("path", "fix"), [("huge.bin", 'copy: ["huge.bin"]'), ("../library", "inPlace: true")]
)
@pytest.mark.parametrize("is_new", [False, True])
def test_what_cannot_be_tried_is_blamed_only_if_the_base_fails_too(empty, path, fix, is_new):
    start(empty, "sh test.sh", IGNORED | {"test.sh": "true" if is_new else f"ls {path}"})
    with open(empty.path / path, "wb") as file:
        file.truncate(300 << 20)
    hand_in(empty, {"test.sh": f"ls {path} # again"})
    said = empty.gtd("run", status=None).err
    assert (fix in said, empty.state) == ((False, "fixing") if is_new else (True, "checking"))


def test_a_submodule_that_was_never_fetched_is_named(empty):
    empty.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    start(empty, "cat lib/README", {})
    assert "needs lib, which this clone has not fetched" in empty.gtd("start", "--check", "x", status=1).err
