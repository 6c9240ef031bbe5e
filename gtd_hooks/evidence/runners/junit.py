"""JUnit XML: the files that a check's `results` names, and those of Maven and Gradle."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import ClassVar
from xml.etree import ElementTree

from gtd_hooks.evidence.results import Outcome, Results, Test, numbered
from gtd_hooks.evidence.runners.reader import Reader, program
from gtd_hooks.support.files import file_stamp

_OF_MAVEN = ("**/target/surefire-reports/TEST-*.xml", "**/target/failsafe-reports/TEST-*.xml")
_OF_GRADLE = ("**/build/test-results/*/TEST-*.xml",)
_MAVEN, _GRADLE = program("mvnw?"), program("gradlew?")
_DID_NOT_COMPILE = re.compile(
    r"COMPILATION ERROR.*\n.*\n(.*)|^\S*\.java:\d+: error.*|^e: .*\.kt:\d+.*", re.MULTILINE
)
_NOT_RUN = ("disabled", "notrun", "skipped", "ignored")


class JUnitReader(Reader):
    RUNNERS: ClassVar = {"junit": rf"(?:{_MAVEN}|{_GRADLE})[^;&|\n]*\b(test|check|verify)\b"}

    def prepare(self) -> dict[str, str]:
        self._before = {path: file_stamp(path) for path in self._reports()}
        # In a run of our own, the other modules must run too.
        is_ours = self.launch.selection and self.launch.files_named("pom.xml")
        return self.launch.extended("MAVEN_OPTS", "-Dmaven.test.failure.ignore=true") if is_ours else {}

    def read(self, output: str, into: Results) -> None:
        """A report that this run did not write is of other code."""
        fresh = [path for path in self._reports() if file_stamp(path) != self._before.get(path)]
        for path in fresh:
            try:
                self._read_report(path, into)
            except (ElementTree.ParseError, LookupError, ValueError):
                into.broke_off.add(os.path.basename(path))
        if error := self._globs and _DID_NOT_COMPILE.search(output):
            into.unloaded[""] = error[1] or error[0]
        into.runners += ["junit"] if fresh or error else []

    @cached_property
    def _globs(self) -> tuple[str, ...]:
        launch = self.launch
        has_gradle = any(".gradle" in os.path.basename(path) for path in launch.files)
        of_maven = _OF_MAVEN if launch.mentions(_MAVEN) or launch.files_named("pom.xml") else ()
        of_gradle = _OF_GRADLE if launch.mentions(_GRADLE) or has_gradle else ()
        return tuple(launch.junit_globs) or of_maven + of_gradle

    def _reports(self) -> list[str]:
        root = glob.escape(self.launch.root)
        found = {path for pattern in self._globs for path in glob.glob(f"{root}/{pattern}", recursive=True)}
        return sorted(filter(os.path.isfile, found))

    def _read_report(self, path: str, into: Results) -> None:
        seen, report = Counter[Test](), os.path.relpath(path, self.launch.root)
        root = ElementTree.parse(path).getroot()
        for entry in root.iter("testsuite"):
            # pytest counts subtests, which have no entry. Maven leaves nested classes out of its count.
            if (total := entry.get("tests", "")).isdigit() and entry.get("name") != "pytest":
                into.compare(report, int(total), min(int(total), len(entry.findall(".//testcase"))))
        for suite, case in _cases_in(root):
            test = self._identity(suite, case, report)
            failure = next((entry for entry in case if entry.tag in ("failure", "error")), None)
            if failure is not None and failure.get("message") == "collection failure":
                into.unloaded[case.get("file", "")] = (failure.text or "").strip().rpartition("\n")[2]
            elif failure is not None or case.get("status") in ("fail", "failed"):
                into.add(numbered(test, seen), Outcome.FAILED)
            else:
                is_skipped = case.find("skipped") is not None or case.get("status") in _NOT_RUN
                into.add(numbered(test, seen), Outcome.SKIPPED if is_skipped else Outcome.PASSED)

    def _identity(self, suite: str, case: ElementTree.Element, report: str) -> Test:
        owner, name = case.get("classname") or suite, case.get("name", "")
        file = case.get("file") or (owner if owner.startswith("./") else self._source_of(owner, report))
        if not file:
            return Test(owner, name)
        file = os.path.relpath(os.path.join(self.launch.root, file), self.launch.root)
        # A class inside the file belongs to the test's name. The module does not.
        stem, suffix = map(re.escape, os.path.splitext(os.path.basename(file)))
        inner = re.split(rf"(?:^|[./\\]){stem}(?:{suffix})?(?:[.$]|$)", owner)[-1]
        return Test(file, f"{inner}::{name}" if inner else name)

    def _source_of(self, owner: str, report: str) -> str:
        """Two modules may each have a class of this name. The report lies in the right one."""
        ending = owner.partition("$")[0].replace(".", "/")
        paths = self._classes.get(ending.rpartition("/")[2], ())
        found = (path for path in paths if f"/{os.path.splitext(path)[0]}".endswith(f"/{ending}"))
        return max(found, key=lambda path: len(os.path.commonpath([path, report])), default="")

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        classes: dict[str, list[str]] = {}
        for path in self.launch.files:
            if path.endswith((".java", ".kt", ".groovy", ".scala")):
                classes.setdefault(PurePath(path).stem, []).append(path)
        return classes


def _cases_in(report: ElementTree.Element) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each with its suite's name. Suites may nest, and a case may lie in none."""
    for parent in report.iter():
        yield from ((parent.get("name", ""), case) for case in parent.findall("testcase"))
