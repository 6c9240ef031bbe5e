"""`gtd evidence` tests what you have, with no config."""

import pytest

from tests.evidence.languages import ADD, FIX, PROVEN, PYTHON
from tests.support.projects import NO_PLUGINS, PYTEST, evidence

pytestmark = pytest.mark.slow
WRONG = PYTHON.code(add="0")


@pytest.fixture
def plain(empty):
    empty.env |= NO_PLUGINS
    empty.commit_unhooked(PYTHON.code() | PYTHON.tests(Add=ADD) | {"conftest.py": ""}, "Start")
    return empty


def test_on_the_trunk_it_compares_edits_and_new_files_with_head_and_prints_only_the_result(plain):
    assert "Name a base" in plain.gtd("evidence", status=1).err
    assert "is no commit" in plain.gtd("evidence", "nonsense", status=1).err
    plain.stage({"app.py": WRONG["app.py"]})
    plain.write({"app.py": FIX["app.py"], "tests/test_new.py": FIX["tests/test_app.py"]})
    plain.write(
        {"__pycache__/a.pyc": "", "env/pyvenv.cfg": "", "env/lib/a.py": "", "node_modules/a/b.js": ""}
    )
    assert evidence(plain) == PROVEN
    said = plain.gtd("evidence")
    assert said.out.split("\n")[:2] == [
        "The check is green.",
        f"Tested your work tree (2 uncommitted files) with pytest, and compared it with {plain.head[:7]}:",
    ]
    assert all(line.startswith("gtd: ") for line in said.err.splitlines())


def test_code_that_is_broken_on_disk_is_red_unless_you_ask_for_head(plain):
    plain.commit_unhooked(FIX, "Fix it")
    plain.write(WRONG)
    said = plain.gtd("evidence", "HEAD~", status=1)
    assert ("The check is red" in said.out, "assert 0 == 3" in said.err) == (True, True)
    assert "`python3 -m pytest` was a guess. Name the test command: gtd evidence --command CMD" in said.err
    said = plain.gtd("evidence", "HEAD~", "--committed")
    assert ("Tested HEAD" in said.out, "without your uncommitted edits to app.py" in said.err) == (True, True)


def test_a_command_of_your_own_is_no_guess_and_no_template(plain):
    plain.write(FIX)
    assert evidence(plain, None, "--command", f": '{{{{ x }}}}'; {PYTEST}") == PROVEN
    said = plain.gtd("evidence", "--command", "pytset", status=1).err
    assert ("pytset: command not found" in said, "Check --command" in said, "guess" in said) == (
        True,
        True,
        False,
    )


def test_lines_point_at_the_test_or_the_code_from_where_you_stand(plain):
    plain.write(PYTHON.code(add="a * b", double="a") | PYTHON.tests(Add=PYTHON.expect("Add(1, 2)", 2)))
    assert plain.gtd("evidence", "--lines", cwd="tests").out.splitlines() == [
        "test_app.py:3: testAdd in tests/test_app.py passed before, and its old version now fails",
        "../app.py:5: no test runs app.py:5",
    ]


def test_an_agent_can_run_it_in_its_own_turn(project):
    repo = project()
    repo.install()
    repo.gtd("start", "Mend Double")
    assert "`gtd evidence` tests your uncommitted work" in repo.gtd("next").out
    repo.at("../fix").write(FIX)
    agent = "cp -r ../fix/. . && gtd evidence > ~/seen && echo Double is mended."
    review = repo.gtd("loop", "--command", agent).out
    assert "testDouble fails without this change" in repo.read("../seen")
    # Its progress went to stderr, which is no part of the answer.
    assert "The agent says: Double is mended.\n\n" in review
