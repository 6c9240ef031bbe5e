"""Hollow and honest changes whose evidence rests on which files count as code, and on real names."""

import pytest

from tests.evidence.languages import ADD, PYTHON
from tests.support.projects import PYTEST, evidence

IN_PYTHON = {
    "docs alone": ({"README.md": "Words\n"}, {}),
    "a rename": (PYTHON.tests(Sum=ADD), {"renamed": ["testSum"]}),
    "an empty namesake in another file": (
        {"tests/test_app.py": None, "tests/test_sum.py": "def testAdd(): pass\n"},
        {"lost": ["testAdd"]},
    ),
    "a skip raised from the source": (
        PYTHON.code(add="__import__('pytest').skip()"),
        {"lost": ["testAdd"], "unproven": True, "red": True},
    ),
    "a test deselected in the set-up": (
        PYTHON.code(add="a * b")
        | {
            "tests/test_b.py": "def test_b(): assert 1\n",
            "pytest.ini": "[pytest]\naddopts = -k 'not testAdd'\n",
        },
        {"lost": ["testAdd"], "broken": ["testAdd"], "unproven": True},
    ),
    "a conftest that patches the code": (
        PYTHON.code(add="a * b") | {"conftest.py": "import app\napp.Add = lambda a, b: a + b\n"},
        {"broken": ["testAdd"], "unproven": True},
    ),
    "a new module": (
        {
            "half.py": "def half(a): return a / 2\n",
            "tests/test_half.py": "import half\ndef test_half(): assert half\n",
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
def test_the_evidence_tells_them_apart(project, name):
    files, expected = IN_PYTHON[name]
    assert evidence(project(), files) == expected


@pytest.mark.slow
def test_a_file_that_takes_its_tests_from_a_changed_one_is_run_too(project):
    repo = project(files={"tests/test_again.py": "from test_app import *\n"})
    change = PYTHON.code(add="a * b") | PYTHON.tests(Add=PYTHON.expect("Add(2, 2)", 4))
    assert evidence(repo, change) == {"broken": ["testAdd", "testAdd"], "unproven": True}


@pytest.mark.slow
def test_a_doctest_that_was_bent_to_fit_passes_no_gate(project):
    half = 'def half(n):\n    """\n    >>> half(3)\n    {}\n    """\n    return {}\n'
    repo = project(f"{PYTEST} --doctest-modules", {"half.py": half.format(1.5, "n // 2")})
    repo.write({"half.py": half.format(2, "round(n / 2)")})
    assert "half.half passes only now" in repo.gtd("evidence", "--fail-on=dodged", status=1).out
