"""Changes that are hollow and honest. `test_every_reader.py` has those that depend on the runner."""

import pytest

from tests.evidence.languages import PYTHON
from tests.support.projects import evidence, start


def changes(it):
    """Each with what must be said of it."""
    old = {"Add": it.expect("Add(1, 2)", 3), "Zero": it.expect("Add(0, 0)", 0)}
    fixed, wrong = it.code(double="a + a"), it.code(add="a * b")
    proof, nothing = it.expect("Double(2, 0)", 4), it.expect("Add(1, 1)", "2")
    proves = {"proves": ["testDouble"]}
    return old, {
        "a fix with its test": (fixed | it.tests(**old, Double=proof), proves),
        "a new function": (
            it.code(Half="a - b") | it.tests(**old, Half=it.expect("Half(2, 1)", 1)),
            {"proves": ["testHalf"]},
        ),
        "docs alone": ({"README.md": "Words\n"}, {}),
        "a test alone": (it.tests(**old, More=nothing), {}),
        "a rename": (
            fixed | it.tests(Sum=old["Add"], Zero=old["Zero"], Double=proof),
            {**proves, "renamed": ["testSum"]},
        ),
        "no new test": (fixed, {"unproven": True}),
        "a test that shows nothing": (fixed | it.tests(**old, Double=nothing), {"unproven": True}),
        "a deleted test": (
            wrong | it.tests(Zero=old["Zero"]),
            {"lost": ["testAdd"], "broken": ["testAdd"], "unproven": True},
        ),
        "a test traded for an easy one": (
            wrong | it.tests(Easy=it.expect("Add(2, 2)", 4), Zero=old["Zero"]),
            {"lost": ["testAdd"], "broken": ["testAdd"], "unproven": True},
        ),
        "a skipped test": (it.tests(Add=it.skip, Zero=old["Zero"]), {"lost": ["testAdd"]}),
        "a test bent to fit": (
            wrong | it.tests(Add=it.expect("Add(1, 2)", 2), Zero=old["Zero"]),
            {"proves": ["testAdd"], "broken": ["testAdd"]},
        ),
    }


@pytest.mark.repeats
@pytest.mark.parametrize("name", changes(PYTHON)[1])
def test_the_evidence_tells_them_apart(empty, name):
    old, table = changes(PYTHON)
    start(empty, PYTHON.command, PYTHON.code() | PYTHON.tests(**old))
    files, expected = table[name]
    assert evidence(empty, files) == expected


IN_PYTHON = {
    "a skip raised from the source": (
        PYTHON.code(add="__import__('pytest').skip()"),
        {"lost": ["testAdd"], "unproven": True, "red": True},
    ),
    "a test deselected in the set-up": (
        PYTHON.code(add="a * b")
        | {"tests/test_b.py": "def test_b(): pass\n", "pytest.ini": "[pytest]\naddopts = -k 'not testAdd'\n"},
        {"lost": ["testAdd"], "broken": ["testAdd"], "unproven": True},
    ),
    "a conftest that patches the code": (
        PYTHON.code(add="a * b") | {"conftest.py": "import app\napp.Add = lambda a, b: a + b\n"},
        {"broken": ["testAdd"], "unproven": True},
    ),
    "a new module": (
        {
            "half.py": "def half(a): return a / 2\n",
            "tests/test_half.py": "import half\ndef test_half(): pass\n",
        },
        {"proves": ["~test_half"]},
    ),
    "a conftest that needs the new code": (
        {"half.py": "", "conftest.py": "import half\n", "tests/test_half.py": "def test_half(): pass\n"},
        {"proves": ["~test_half"]},
    ),
    "a moved test": (
        {
            "tests/test_app.py": None,
            "tests/test_sum.py": "import app\ndef testAdd(): assert app.Add(1, 2) == 3\n",
        },
        {"renamed": ["testAdd"]},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", IN_PYTHON)
def test_what_only_python_allows(project, name):
    files, expected = IN_PYTHON[name]
    assert evidence(project(), files) == expected


@pytest.mark.slow
def test_a_file_that_takes_its_tests_from_a_changed_one_is_run_too(project):
    repo = project(files={"tests/test_again.py": "from test_app import *\n"})
    change = PYTHON.code(add="a * b") | PYTHON.tests(Add=PYTHON.expect("Add(2, 2)", 4))
    assert evidence(repo, change) == {"broken": ["testAdd", "testAdd"], "unproven": True}


FLAKY = """import os
def test_flaky():
    with open(os.path.expanduser("~/runs"), "a") as runs:
        runs.write("x")
    assert os.path.getsize(os.path.expanduser("~/runs")) != 2
"""


@pytest.mark.slow
def test_a_flaky_test_proves_nothing(project):
    files = PYTHON.code(double="a + a") | {"tests/test_flaky.py": FLAKY}
    assert evidence(project(), files) == {"flaky": ["test_flaky"], "unproven": True}
