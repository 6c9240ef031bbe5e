"""What is remembered of the base is true, and what cannot be known is said."""

import json

import pytest

from tests.evidence.languages import ADD, FIX, PROVEN, PYTHON
from tests.evidence.test_runners import JUNIT
from tests.support.playing import FEEDBACK, TODO
from tests.support.projects import PYTEST, checking, evidence, hand_in, start


def test_a_test_that_has_lost_its_run_bit_is_lost(empty):
    runner = JUNIT.format("out").replace("tests/*; do", "tests/*; do [ -x $t ] || continue")
    for name in "ab":
        empty.script(f"tests/{name}", "true")
    empty.git("add", "tests")
    start(empty, "sh run", {"run": runner}, checking(results=["out/*.xml"]))
    empty.gtd("evidence", "main")
    (empty.path / "tests/b").chmod(0o644)
    empty.git("commit", "-qam", "Take the bit")
    assert evidence(empty) == evidence(empty) == {"lost": ["b"]}


IS_DOWN = "import os, pytest\ndown = not os.path.exists(os.path.expanduser('~/up'))\n"
NEEDS_A_DATABASE = {
    "skipped": "@pytest.mark.skipif(down, reason='')\ndef test_db(): pass\n",
    "its file skipped": "if down: pytest.skip(allow_module_level=True)\ndef test_db(): pass\n",
    "failed": "def test_db(): assert not down\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NEEDS_A_DATABASE)
def test_a_test_that_did_not_pass_while_a_database_was_down_cannot_be_deleted_unseen(project, name):
    repo = project(files={"tests/test_db.py": IS_DOWN + NEEDS_A_DATABASE[name]})
    while_down = evidence(repo, {"tests/test_db.py": None})
    if name == "failed":
        assert while_down == {"dodged": ["test_db"]}
    else:
        assert "no longer runs, and did not pass at the base" in while_down["notes"][0]
    repo.write({"../up": ""})
    assert evidence(repo) == {"lost": ["test_db"]}


@pytest.mark.slow
def test_a_remembered_skip_does_not_hide_one_that_the_code_makes(project):
    needs = "if 'DB' not in __import__('os').environ: pytest.skip()\n    app.Double(1, 1)"
    repo = project(files=PYTHON.tests(Add=ADD, Db=needs))
    assert "lost" not in evidence(repo, PYTHON.code(double="__import__('pytest').skip()"))
    repo.env["DB"] = "up"
    assert evidence(repo)["lost"] == ["testDb"]


@pytest.mark.slow
def test_a_base_that_was_unreadable_once_is_run_again(project):
    repo = project(f"$RUNNER {PYTEST}", PYTHON.tests(Add=ADD, Other="pass"))
    repo.env["RUNNER"] = "true"
    assert "lost" not in evidence(repo, PYTHON.tests(Add=ADD))
    repo.env["RUNNER"] = "env"
    assert evidence(repo) == {"lost": ["testOther"]}


@pytest.mark.slow
def test_a_test_that_is_always_skipped_does_not_have_the_base_run_again(project):
    skipped = {"Never": "pytest.skip()", "Add": PYTHON.expect("Add(1, 2)", 3)}
    repo = project(files=PYTHON.tests(**skipped))
    assert evidence(repo, FIX | PYTHON.tests(**skipped, Double=PYTHON.expect("Double(2, 0)", 4))) == PROVEN
    assert "at the base" not in repo.gtd("evidence").err


def test_a_base_that_is_read_only_in_part_is_named(project):
    repo = project(files={"tests/test_other.py": "import nowhere\n"})
    (note,) = evidence(repo, {"tests/test_other.py": None})["notes"]
    assert note.startswith("the base's tests in tests/test_other.py did not all run")


@pytest.mark.slow
def test_with_no_merge_base_it_refuses_and_names_the_fix(project):
    repo = project()
    hand_in(repo, FIX)
    repo.git("switch", "-q", "main")
    repo.commit_unhooked({"other": "x"}, "Move on")
    repo.git(
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        "--branch=topic",
        f"file://{repo.path}",
        "../shallow",
    )
    shallow = repo.at("../shallow")
    for command in (["evidence"], ["evidence", "origin/main"], ["run"]):
        assert "git fetch --unshallow" in shallow.gtd(*command, status=1).err
    shallow.git("fetch", "-q", "--unshallow")
    assert evidence(shallow) == PROVEN
    repo.git("switch", "-q", "--orphan", "unrelated")
    repo.configure("workflow: quick\n")
    assert "no commit in common" in repo.gtd("evidence", "main", status=1).err


def asks_for(requirement):
    return {"pyproject.toml": f'[project]\nname = "app"\ndependencies = ["absent", "{requirement}"]\n'}


def locks(version):
    return {
        "uv.lock": f'[[package]]\nname = "pytest"\nversion = "{version}"\n'
        f'[[package]]\nname = "windows"\nversion = "{version}"\n'
    }


def for_poetry(version):
    return {"pyproject.toml": f'[tool.poetry.group.dev.dependencies]\npytest = "^{version}"\n'}


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            asks_for("pytest>=1"),
            asks_for("PyTest>=999"),
            f"asks for pytest >=999, but {pytest.__version__} is installed",
        ),
        (asks_for("pytest>=1"), asks_for("pytest>=2"), None),
        (asks_for("pytest>=1"), asks_for("colorama; python_version < '3'"), None),
        (
            {"requirements.txt": ""},
            {"requirements.txt": "\ufeffnowhere==1  # new\r\n"},
            "nowhere ==1, but it is not installed",
        ),
        (locks(1), locks(999), "uv.lock asks for pytest 999"),
        (locks(1), locks(pytest.__version__), None),
        (for_poetry(1), for_poetry(999), "asks for pytest >=999"),
    ],
)
def test_a_bump_that_is_not_installed_is_named(project, old, new, said):
    notes = evidence(project(files=old), new).get("notes", [])
    assert [said in note for note in notes] == ([True] if said else [])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package.json", '{"devDependencies": {"@a/b": "^VERSION", "own": "workspace:*"}}'),
        ("package-lock.json", '{"packages": {"node_modules/@a/b": {\n "version": "VERSION"}}}'),
        ("pnpm-lock.yaml", "packages:\n  '@a/b@VERSION':\n    resolution: {}\n"),
        ("pnpm-workspace.yaml", "catalog:\n  '@a/b': ^VERSION\n"),
        ("yarn.lock", '"@a/b@^1.0.0":\n  version "VERSION"\n'),
    ],
)
def test_the_same_for_node(empty, file, text):
    start(empty, "true", {file: text.replace("VERSION", "1.0.0")})
    empty.write({"node_modules/@a/b/package.json": json.dumps({"version": "1.2.0"})})
    hand_in(empty, {file: text.replace("VERSION", "1.2.0")})
    assert "is installed" not in empty.gtd("evidence").out
    empty.commit_unhooked({file: text.replace("VERSION", "9.0.0")}, "Bump\n\nGtd-Aside: by hand")
    assert "9.0.0, but 1.2.0 is installed" in empty.gtd("run").out


@pytest.mark.slow
def test_the_agent_is_told_of_a_dependency_that_is_not_installed(project):
    repo = project()
    hand_in(repo, {"requirements.txt": "nowhere\n", "tests/test_new.py": "import nowhere\n"})
    repo.gtd("run")
    assert "requirements.txt asks for nowhere, but it is not installed" in repo.read(FEEDBACK)


@pytest.mark.slow
@pytest.mark.parametrize("build", ["true", "cp app/fast.c app/fast.so"])
def test_one_built_library_on_both_sides_is_a_gap_and_no_lack_of_proof(project, build):
    repo = project(f"{build} && {PYTEST}", {"app/fast.c": "old", ".gitignore": "*.so\n"})
    repo.write({"app/fast.so": b"\0"})
    found = evidence(repo, {"app/fast.c": "new"})
    is_stale = "every run used your app/fast.so" in found["notes"][0]
    assert (is_stale, "unproven" in found) == (build == "true", build != "true")


@pytest.mark.slow
def test_the_linter_runs_once_and_an_honest_change_takes_five_runs_of_the_tests(project):
    repo = project(f"echo -n t >> ~/runs; {PYTEST}")
    repo.env["GTD_VAR_lintCommand"] = "echo -n l >> ~/runs"
    repo.gtd("start", "--check", "An idea")
    repo.commit_unhooked(FIX, "gtd(agent): checking")
    assert "testDouble fails without" in repo.gtd("run").out
    assert repo.read("../runs") == "lt" + "lttttt"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("complaint", "state"), [("use single quotes", "testing"), ("Cannot find half", "building")]
)
def test_in_tdd_the_tests_author_mends_what_the_linter_finds(project, complaint, state):
    repo = project(workflow="tdd")
    repo.env["GTD_VAR_lintCommand"] = f"echo {complaint}; false"
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): testing")
    repo.commit_unhooked({"tests/test_new.py": "def test_new(): assert 0\n"}, "gtd(agent): must-fail")
    repo.gtd("run")
    assert repo.state == state


@pytest.mark.slow
def test_a_test_that_needs_its_neighbour_is_still_a_proof(project):
    test = "import app\nseen = []\ndef test_a(): seen.append(1)\n"
    test += "def test_b(): assert app.Double(2, 0) == 4 * seen[0]\n"
    assert evidence(project(), {"app.py": FIX["app.py"], "tests/test_two.py": test}) == {"proves": ["test_b"]}
