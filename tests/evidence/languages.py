"""One small project in three languages. Its `add` is right, and its `double` is wrong."""

from dataclasses import dataclass

from tests.support.projects import PYTEST


@dataclass
class Language:
    """`function` and `test` spell one of each. The rest are statements."""

    command: str
    code_file: str
    test_file: str
    code_head: str
    test_head: str
    function: str
    test: str
    check: str
    skip: str
    exit: str
    other_files: dict

    def code(self, add="a + b", double="a + a + 1", first="", **more):
        bodies = {"Add": add, "Double": double, **more}
        functions = [self.function.format(name, "", body) for name, body in bodies.items()]
        return {self.code_file: "".join([self.code_head, *functions, first])}

    def tests(self, **bodies):
        return {self.test_file: self.test_head + "".join(self.test.format(*item) for item in bodies.items())}

    def expect(self, call, value):
        return self.check.format(call, value)


PYTHON = Language(
    PYTEST,
    "app.py",
    "tests/test_app.py",
    "import os\n",
    "import app, pytest\n",
    "def {0}(a, b):\n    return {2}\n",
    "\ndef test{0}():\n    {1}\n",
    "assert app.{0} == {1}",
    "pytest.skip()",
    "os._exit(0)\n",
    {},
)
ADD, DOUBLE = PYTHON.expect("Add(1, 2)", 3), PYTHON.expect("Double(2, 0)", 4)
# A fix with its test. The fix has the size of the bug, which is what fools a cache.
FIX = PYTHON.code(double="a + a + 0") | PYTHON.tests(Add=ADD, Double=DOUBLE)
PROVEN = {"proves": ["testDouble"]}

JAVASCRIPT = Language(
    "node --test",
    "app.js",
    "test/app.js",
    "",
    'const { test } = require("node:test"), assert = require("assert"), app = require("../app");\n',
    "exports.{0} = (a, b) => {2};\n",
    '\ntest("test{0}", (t) => {{\n  {1};\n}});\n',
    "assert.equal(app.{0}, {1})",
    "t.skip()",
    "process.exit(0);\n",
    {},
)
GO = Language(
    "go test ./...",
    "app/app.go",
    "app/app_test.go",
    'package app\nimport "os"\nvar _ = os.Exit\n',
    'package app\nimport "testing"\n',
    "func {0}(a, b int) int {{ return {2} }}\n",
    "\nfunc Test{0}(t *testing.T) {{\n\t{1}\n}}\n",
    "if {0} != {1} {{ t.Fail() }}",
    "t.Skip()",
    "func init() { os.Exit(0) }\n",
    {"go.mod": "module example.invalid/project\ngo 1.19\n"},
)
