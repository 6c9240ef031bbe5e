"""What counts as a test file, and what says that no test ran."""

import pytest

from gtd_hooks.suites.layout import globs_of_tests
from gtd_hooks.suites.not_run import why_no_test_ran

TESTS = """Tests/CartTests/CartTests.swift src/commonTest/kotlin/Cart.kt features/cart.feature test-a.js
a.test-d.ts test.js tests/helper.py pkg/cart_test.go app/tests.py src/cart.spec.ts"""
CODE = "src/pkg/test.py src/latest.js src/ABTest.tsx contest/main.py src/testing.py"


def test_test_files_by_name():
    assert globs_of_tests({}).among(f"{TESTS} {CODE}".split()) == TESTS.split()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("go test ./...", "go: go.mod requires go >= 1.99 (running go 1.22.1; GOTOOLCHAIN=local)"),
        ("./mvnw test", "[ERROR] [Help 1] http://example.invalid/PluginResolutionException"),
        ("mvn test", "The JAVA_HOME environment variable is not defined correctly,"),
        ("./gradlew test", "ERROR: JAVA_HOME is not set and no 'java' command could be found in your PATH."),
        ("make test", "make: pytest: No such file or directory\nmake: *** [test] Error 1"),
    ],
)
def test_a_missing_tool_is_no_red_test(command, output):
    assert why_no_test_ran([command], 1, output.split("\n"), lambda name: False) == output.split("\n")[0]
    assert why_no_test_ran(["sh test.sh"], 1, output.split("\n"), lambda name: False) is None
