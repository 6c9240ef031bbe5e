"""What counts as a test file."""

import pytest

from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.workflow import TEST_GLOBS
from gtd_hooks.project.set_up import SetUp

TESTS = """Tests/CartTests/CartTests.swift src/commonTest/kotlin/Cart.kt features/cart.feature test-a.js
a.test-d.ts test.js tests/helper.py pkg/cart_test.go app/tests.py src/cart.spec.ts"""
CODE = "src/pkg/test.py src/latest.js src/ABTest.tsx contest/main.py src/testing.py"


def test_test_files_by_name():
    assert GlobList(TEST_GLOBS).among(f"{TESTS} {CODE}".split()) == TESTS.split()


@pytest.mark.parametrize(
    ("command", "is_set_up"),
    [
        ("pytest --cov=app", False),
        ("pytest --cov app.py", False),
        ("mypy lib.py app.py && pytest", False),
        ("black --check app.py && cython -3 app.py && python3 -m py_compile app.py", False),
        ("uv run ruff format app.py; node --check app.py", False),
        ("python3 app.py", True),
        ("true && ./app.py", True),
        ("test:\n\t@$(PYTHON) -u ./app.py", True),
        ("uv run python -Werror 'app.py'", True),
        ("coverage run app.py", True),
        ("TZ=UTC ./app.py", True),
        ("exec ./app.py", True),
        ("python3 -X dev -W error app.py", True),
        ("node -r app.py other.js", True),
        ("node -r other.js app.py", True),
        ("A=1 pytest --cov=lib app.py", False),
        ("runner --config=app.py", True),
        ("mypy src && python3 -m app", True),
    ],
)
def test_a_file_that_a_command_starts_is_set_up_and_one_that_it_measures_is_code(command, is_set_up):
    assert SetUp([command]).may_rest_on("app.py") == is_set_up
