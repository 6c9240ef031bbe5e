"""One small project for each runner. Its `add` is right, and its `double` is wrong."""

from dataclasses import dataclass, replace

from tests.support.projects import PYTEST


@dataclass
class Language:
    """`function` spells one from its name {0} and its body {2}, an expression in `a` and `b`.

    `test` spells one from its name {0} and its statement {1}. `check` asserts that the call {0} gives {1}.
    `skip` and `exit` are statements.
    """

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
    code_end: str = ""
    test_end: str = ""

    def code(self, add="a + b", double="a + a + 1", first="", **more):
        bodies = {"Add": add, "Double": double, **more}
        functions = [self.function.format(name, "", body) for name, body in bodies.items()]
        return {self.code_file: "".join([self.code_head, *functions, first, self.code_end])}

    def tests(self, **bodies):
        tests = [self.test.format(*item) for item in bodies.items()]
        # These runners skip a test by a word before it.
        tests = [
            t.replace("it(", "it.skip(").replace("fn ", "#[ignore] fn ") if "SKIP" in t else t for t in tests
        ]
        return {self.test_file: "".join([self.test_head, *tests, self.test_end]).replace("SKIP", "1")}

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
UNITTEST = replace(
    PYTHON,
    command="python3 -m unittest",
    test_head="import app, unittest\nclass T(unittest.TestCase):\n",
    test="\n    def test{0}(self):\n        {1}\n",
    skip="self.skipTest('')",
    other_files={"tests/__init__.py": ""},
)
JEST = replace(
    JAVASCRIPT,
    command="node_modules/.bin/jest",
    test_file="test/app.test.js",
    test_head='const assert = require("assert"), app = require("../app");\n',
    test='\nit("test{0}", () => {{\n  {1};\n}});\n',
    skip="SKIP",
    other_files={"package.json": "{}"},
)
AVA = replace(
    JEST,
    command="node_modules/.bin/ava",
    test_head=f'const it = require("ava");\n{JEST.test_head}',
    test='\nit("test{0}", (t) => {{\n  t.pass();\n  {1};\n}});\n',
)
RUST = Language(
    "cargo test --workspace",
    "app/src/lib.rs",
    "app/tests/it.rs",
    "#![allow(non_snake_case, unused)]\n",
    "#![allow(non_snake_case)]\n",
    "pub fn {0}(a: i32, b: i32) -> i32 {{ {2} }}\n",
    "\n#[test]\nfn test{0}() {{\n    {1};\n}}\n",
    "assert_eq!(app::{0}, {1})",
    "SKIP",
    "",
    {
        "Cargo.toml": '[workspace]\nmembers = ["app", "twin"]\nresolver = "2"\n',
        **{f"{n}/Cargo.toml": f'[package]\nname = "{n}"\nedition = "2021"\n' for n in ("app", "twin")},
        "twin/src/lib.rs": "",
    },
)


def pom(name, more=""):
    plugins = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
    pinned = "".join(
        f"<plugin><artifactId>maven-{plugin}-plugin</artifactId><version>{version}</version></plugin>"
        for plugin, version in plugins.items()
    )
    return f"""<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>{name}</artifactId>
<version>1</version><build><plugins>{pinned}</plugins></build>{more}<dependencies><dependency>
<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>
"""


JAVA = Language(
    "mvn --offline -DforkCount=0 test",
    "app/src/main/java/App.java",
    "app/src/test/java/AppTest.java",
    "public class App {\n",
    "import org.junit.*;\npublic class AppTest {\n",
    "static int {0}(int a, int b) {{ return {2}; }}\n",
    "\n@Test public void test{0}() {{\n    {1};\n}}\n",
    "Assert.assertEquals({1}, App.{0})",
    "Assume.assumeTrue(false)",
    "static { Runtime.getRuntime().halt(0); }\n",
    {
        "pom.xml": pom(
            "all", "<packaging>pom</packaging><modules><module>app</module><module>twin</module></modules>"
        ),
        **{f"{name}/pom.xml": pom(name) for name in ("app", "twin")},
    },
    "}\n",
    "}\n",
)
