"""The runners that write JUnit XML, each for real, with the command and `results` from the manual."""

import json
import re
from dataclasses import replace

import pytest

from tests.evidence.languages import JAVA, JEST, Language
from tests.support.projects import checking, evidence, start, use_tools
from tests.support.sandbox import CHECKOUT

pytestmark = pytest.mark.slow

RSPEC = Language(
    "rspec",
    "app.rb",
    "spec/app_spec.rb",
    "module App\n",
    'require_relative "../app"\ndescribe App do\n',
    "def self.{0}(a, b) = {2}\n",
    'it("test{0}") {{ {1} }}\n',
    "expect(App.{0}).to eq({1})",
    "skip",
    "",
    {},
    "end\n",
    "end\n",
)
PHPUNIT = Language(
    "phpunit",
    "app.php",
    "tests/AppTest.php",
    "<?php\n",
    '<?php\nrequire "app.php";\nclass AppTest extends PHPUnit\\Framework\\TestCase {\n',
    "function {0}($a, $b) {{ return {2}; }}\n",
    "function test{0}() {{ {1}; }}\n",
    "$this->assertSame({1}, {0})",
    "$this->markTestSkipped()",
    "",
    {
        "phpunit.xml": '<phpunit><testsuites><testsuite name="a">'
        "<directory>tests</directory></testsuite></testsuites></phpunit>"
    },
    test_end="}\n",
)
CTEST = Language(
    "cmake -S . -B build && ctest",
    "app.sh",
    "tests/all.cmake",
    "",
    "",
    "{0}() {{ a=$1 b=$2; echo $(({2})); }}\n",
    "add_test(NAME test{0} COMMAND sh -c [[. ./app.sh; {1}]] WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})\n",
    "test $({0}) = {1}",
    "",
    "",
    {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(a NONE)\n"
        "enable_testing()\ninclude(tests/all.cmake)\n"
    },
)
DENO = replace(
    JEST,
    command="deno",
    test_head='import assert from "node:assert";\nimport * as app from "../app.js";\n',
    function="export const {0} = (a, b) => {2};\n",
    test='\nDeno.test("test{0}", () => {{\n  {1};\n}});\n',
    other_files={},
)
# Each with the programs that it needs, and how it spells a call.
RUNNERS = {
    "rspec": (RSPEC, "rspec ruby", "{}({}, {})"),
    "phpunit": (PHPUNIT, "phpunit php", "{}({}, {})"),
    "ctest": (CTEST, "cmake ctest", "{} {} {}"),
    "bun": (replace(JEST, command="bun"), "bun", "{}({}, {})"),
    "deno": (DENO, "deno", "{}({}, {})"),
}


def from_the_manual(runner):
    manual = (CHECKOUT / "docs/evidence.md").read_text()
    command, results = re.search(
        rf"^\| {runner}\b[^|]*\| `(.*)` \| `(.*)` \|$", manual, re.MULTILINE
    ).groups()
    return command, json.loads(results)


def names_in(found):
    return {kind: [re.sub(".*test", "", name) for name in found.get(kind, ())] for kind in ("proves", "lost")}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_fix_beside_a_deleted_test(empty, runner):
    it, tools, call = RUNNERS[runner]
    use_tools(empty, *tools.split())
    empty.env |= {"DO_NOT_TRACK": "1", "DENO_NO_UPDATE_CHECK": "1"}
    a = "$a" if runner == "phpunit" else "a"
    add = f"{a} + {a.replace('a', 'b')}"
    kept, gone = (it.expect(call.format("Add", n, n), 2 * n) for n in (1, 2))
    command, results = from_the_manual(runner)
    old = it.code(add=add, double="0") | it.tests(Kept=kept, Gone=gone) | it.other_files
    start(empty, it.command.removesuffix(runner) + command, old, checking(results=results))
    new = it.code(add=add, double=f"{a} * 2") | it.tests(
        Kept=kept, New=it.expect(call.format("Double", 3, 0), 6)
    )
    assert names_in(evidence(empty, new)) == {"proves": ["New"], "lost": ["Gone"]}


def test_gradle(empty):
    """It is slow to start, so this change takes the fewest runs."""
    use_tools(empty, "gradle", "java", "javac", "which", "unshare", "ip")
    if empty.run("unshare", "-rn", "true", status=None).status:
        pytest.skip("this machine lets no user make a network namespace")
    empty.env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    # It listens on every address that there is.
    command = "unshare -rn sh -c 'ip link set lo up && gradle --offline --no-daemon test'"
    jars = "files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')"
    files = {
        "settings.gradle": "include 'app'\n",
        "app/build.gradle": f"plugins {{ id 'java' }}\ndependencies {{ testImplementation {jars} }}\n",
    }
    kept = JAVA.expect("Add(1, 2)", 3)
    start(empty, command, JAVA.code() | JAVA.tests(Kept=kept, Gone=kept) | files)
    assert evidence(empty, JAVA.tests(Kept=kept)) == {"lost": ["testGone"]}
