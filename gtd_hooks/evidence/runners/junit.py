"""JUnit XML: the files that a check's `results` names, and those of Maven and Gradle."""

import contextlib
import glob
import os
import re

from junitparser import Error, Failure, JUnitXml, JUnitXmlError, Skipped, TestCase

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.runners.reader import Reader
from gtd_hooks.support.files import file_stamp

_OF_MAVEN = ("**/target/surefire-reports/TEST-*.xml", "**/target/failsafe-reports/TEST-*.xml")
_OF_GRADLE = ("**/build/test-results/*/TEST-*.xml",)
_DID_NOT_COMPILE = re.compile(
    r"COMPILATION ERROR.*\n.*\n(.*)|^.*\.(?:java|kt):\d+.*(?:error|Unresolved).*", re.M
)


class JUnit(Reader):
    def is_named(self) -> bool:
        return bool(self._globs())

    def prepare(self) -> dict[str, str]:
        if self.launch.mentions("gradle", "gradlew"):
            # While its reports are there, Gradle runs no test, and so writes none.
            for path in self._files(_OF_GRADLE):
                os.unlink(path)
        self._before = {path: file_stamp(path) for path in self._files(self._globs())}
        return {}

    def read(self, output: str | None, into: Results) -> None:
        """A report that this run did not write is of other code."""
        fresh = [path for path in self._files(self._globs()) if file_stamp(path) != self._before.get(path)]
        for path in fresh:
            read_junit(path, self.launch.root, into)
        if self.is_named() and not fresh and (error := _DID_NOT_COMPILE.search(output or "")):
            into.are_read, into.unloaded[""] = True, error[1] or error[0]

    def _globs(self) -> tuple[str, ...]:
        of_maven = _OF_MAVEN if self.launch.mentions("mvn", "mvnw") else ()
        of_gradle = _OF_GRADLE if self.launch.mentions("gradle", "gradlew") else ()
        return tuple(self.launch.junit_globs) or of_maven + of_gradle

    def _files(self, globs: tuple[str, ...]) -> list[str]:
        root = glob.escape(self.launch.root)
        found = {path for pattern in globs for path in glob.glob(f"{root}/{pattern}", recursive=True)}
        return sorted(filter(os.path.isfile, found))


def read_junit(path: str, root: str, into: Results) -> None:
    into.are_read = True
    # The errors of both parsers that the library may use are kinds of SyntaxError.
    with contextlib.suppress(JUnitXmlError, SyntaxError, ValueError):
        for suite in JUnitXml.fromfile(path):
            for case in suite:
                _add(case, suite.name or "", root, into)
        return
    into.broke_off.add(os.path.basename(path))


def _add(case: TestCase, suite: str, root: str, into: Results) -> None:
    file, owner, name = case._elem.get("file", ""), case.classname or suite, case.name or ""
    file = os.path.relpath(file, root) if os.path.isabs(file) else file
    failure = next((entry for entry in case.result if isinstance(entry, Failure | Error)), None)
    if failure is not None and failure.message == "collection failure":
        into.unloaded[file] = (failure.text or "").strip().rpartition("\n")[2]
        return
    if file:
        # A class inside the file belongs to the test's name. The module does not.
        module = os.path.splitext(file)[0].replace("/", ".")
        inner = owner.removeprefix(module).lstrip(".") if owner.startswith(module) else ""
        name = f"{inner}::{name}" if inner else name
    is_skipped = any(isinstance(entry, Skipped) for entry in case.result)
    outcome = Outcome.FAILED if failure is not None else Outcome.SKIPPED if is_skipped else Outcome.PASSED
    into.add(Test(file or owner, name), outcome)
