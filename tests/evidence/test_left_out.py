"""A red report says what the copy lacks. A check that cannot start costs the agent no try."""

import pytest

from tests.evidence.languages import FIX, PROVEN, PYTHON
from tests.support.playing import FEEDBACK
from tests.support.projects import PYTEST, checking, evidence, hand_in, start

IGNORED = {".gitignore": "data/\nother/\n*.bin\n"}
NEEDS_DATA = {"tests/test_data.py": "import glob\ndef test_data(): assert len(glob.glob('da' 'ta/*')) == 1\n"}
MAY_BE_THE_COPY = (
    "test_data fails at the base too. If that is not so in your checkout, the copy may be the cause"
)


@pytest.mark.slow
@pytest.mark.parametrize("is_old", [False, True])
def test_the_report_says_what_was_read_and_left_out_and_whether_the_base_fails_too(project, is_old):
    repo = project(files=IGNORED | (NEEDS_DATA if is_old else {}))
    repo.write({"data/rows.py": ""})
    hand_in(repo, NEEDS_DATA | {"README.md": "Words"})
    said = repo.gtd("evidence", status=1).err
    repo.gtd("run")
    assert "- Read from pytest: 1 passes, 1 fails\n" in repo.read(FEEDBACK)
    for text in (said, repo.read(FEEDBACK)):
        assert 'ignored paths, which the key "copy" can add: data\n' in text
        assert (MAY_BE_THE_COPY in text) == ('"copy" and "inPlace"' in text) == is_old


@pytest.mark.slow
@pytest.mark.parametrize("globs", [["data/**"], ["data"], ["**/*.py", "!other/**"]])
def test_copy_brings_it_in(project, globs):
    repo = project(f"test ! -e other && {PYTEST}", IGNORED | NEEDS_DATA, config=checking(copy=globs))
    repo.write({"data/rows.py": "", "other/rows.py": ""})
    assert evidence(repo, {"README.md": "Words"}) == {}


def test_a_submodule_that_was_never_fetched_is_named(empty):
    empty.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    start(empty, "cat lib/README", {})
    (empty.path / "lib").mkdir()
    assert "lacks lib, which this clone has not fetched" in empty.gtd("evidence", "main", status=1).err


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("python3 -S -m pytest", "python3 -S -m pytest # again", "checking"),
        (f"{PYTEST} --nonsense", f"{PYTEST} --nonsense # again", "checking"),
        (PYTEST, f"{PYTEST} # again", "fixing"),
        ("true", "python3 -S -m pytest", "fixing"),
        ("false", "false # again", "fixing"),
    ],
    ids=[
        "it is not installed",
        "it takes no such flag",
        "there is no test yet",
        "the change has broken it",
        "no runner is named",
    ],
)
def test_a_runner_that_gives_no_results(empty, old, new, state):
    start(empty, "sh test.sh", {"test.sh": old})
    hand_in(empty, {"test.sh": new})
    said = empty.gtd("run", status=int(state == "checking")).err
    assert (empty.state, "neither here nor at the base" in said) == (state, state == "checking")


USES_IT = {"app.py": f"import secrets_util\n{PYTHON.code(double='a + a')['app.py']}"}


@pytest.mark.slow
def test_an_ignored_source_file_that_the_change_relies_on_fails_each_gate(project):
    repo = project(files={".gitignore": "secrets*\n"}, config=checking(evidence="require"))
    repo.write({"secrets_util.py": "", "secrets_unused.py": ""})
    hand_in(repo, FIX | USES_IT | {"README.md": "secrets_unused"})
    said = "the tests now need secrets_util.py, which git ignores, so a fresh clone lacks it"
    shown = repo.gtd("evidence", "--fail-on=lost", status=1).out
    assert (f"Look at   {said}" in shown, "secrets_unused" in shown) == (True, False)
    repo.gtd("run")
    assert (repo.state, said in repo.read(FEEDBACK)) == ("fixing", True)


@pytest.mark.slow
def test_a_generated_file_that_the_base_relied_on_too_is_fine(project):
    repo = project(files={".gitignore": "secrets*\n", "conftest.py": "import secrets_util\n"})
    repo.write({"secrets_util.py": ""})
    assert evidence(repo, FIX | USES_IT, "--strict") == PROVEN
