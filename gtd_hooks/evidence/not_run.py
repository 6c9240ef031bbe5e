"""Telling "no test ran" from "a test failed". In doubt a test failed, which only costs a try."""

import os
import re
from collections.abc import Callable

from gtd_hooks.evidence.excerpt import FAILED_TEST
from gtd_hooks.evidence.recipes import words_of

# The code under test may print any of these. So each counts only for its own program, as a line of its own.
_COMPLAINTS = {
    "make": r"make(\[\d+\])?: \*\*\* (\[.*\] Error 12[67]$"
    r"|No rule to make target .[^,]*Stop|No targets specified)"
    r"|make(\[\d+\])?: [^\s:/]+: (No such file or directory|Command not found)$",
    "uv": r"error: (Failed to spawn: |No `pyproject.toml` found|unrecognized subcommand)",
    "poetry": r"Command not found: |Poetry could not find a pyproject.toml",
    "pdm": r".*Command '.*' is not found in your PATH",
    "npm": r"npm (error|ERR!) (Missing script|enoent .*package\.json|could not determine executable)"
    r"|Unknown command:",
    "npx": r"npm (error|ERR!) (could not determine executable|npx canceled due to missing)",
    "pnpm": r".*ERR_PNPM_NO_(SCRIPT|PKG_MANIFEST|IMPORTER_MANIFEST)|.*Command \".*\" not found",
    "yarn": r"(error|Usage Error:) (Couldn't find a (package\.json|script named)"
    r"|Command \".*\" not found|No project found)",
    "bun": r"error: Script not found",
    "cargo": r"error: (could not find `Cargo.toml`|no such (sub)?command|unexpected argument)",
    "go": r"go.*: unknown command|go: (go\.mod file not found|cannot find main module)"
    r"|go: .*requires go >= |.*go\.mod requires go"
    r"|.*does not contain main module",
    "mvn": r"\[ERROR\] .*(there is no POM in this directory|Unknown lifecycle phase)"
    r"|\[ERROR\] .*PluginResolutionException"
    r"|(Error: |The )?JAVA_HOME (environment variable )?is not (defined|set|found)",
    "gradle": r".*(does not contain a Gradle build|Task '.*' not found in)"
    r"|ERROR: JAVA_HOME is (not set|set to an invalid directory)",
    "pytest": r"ERROR: (usage: |file or directory not found: )",
    "unittest": r".* -m unittest.*: error: unrecognized arguments: ",
}
_WRAPPERS = {"mvnw": "mvn", "gradlew": "gradle", "py.test": "pytest"}
_PYTHON_LACKS = re.compile(r"\S*python[\d.]*: (?:No module named '?([\w.]+)|can't open file '(.*)')")
_PYTHON_TOOL = re.compile("pytest|nose2|tox|nox|coverage|mypy|ruff|flake8|pylint|black|django")
_RESULTS = re.compile(r"\s*(ok \d|[✓✔] |Ran \d+ tests? in )")


def why_no_test_ran(
    commands: list[str], status: int, ending: list[str], is_the_projects: Callable[[str], bool]
) -> str | None:
    """The line that says so, if one does. `commands` is the command, then the recipes that it leads to.

    `ending` is the end of its output. `is_the_projects` says whether the project speaks of a name.
    """
    if status in (126, 127):
        return "a command could not be executed" if status == 126 else "a command was not found"
    if any(FAILED_TEST.search(line) or _RESULTS.match(line) for line in ending if line[:5] != "FAIL\t"):
        return None
    words = {word for command in commands for word in words_of(command)}
    programs = {_WRAPPERS.get(name, name) for name in map(os.path.basename, words)}
    complaints = [pattern for program, pattern in _COMPLAINTS.items() if program in programs]
    for line in ending:
        if any(re.match(pattern, line) for pattern in complaints):
            return line
        if lacks := _PYTHON_LACKS.match(line):
            name = lacks[1] or os.path.basename(lacks[2])
            is_named = name in words or name in programs
            if _PYTHON_TOOL.fullmatch(name) or (is_named and not is_the_projects(name)):
                return line
    return None
