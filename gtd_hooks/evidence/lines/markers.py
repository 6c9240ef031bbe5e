"""Running the tests on marked code. A marker touches a file of its own when it is reached."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.evidence.definitions import Definition
from gtd_hooks.evidence.lines.conditions import Operand
from gtd_hooks.evidence.lines.sources import language_of
from gtd_hooks.evidence.lines.statements import ChangedCode, Statement
from gtd_hooks.evidence.results import Results, Test, named

Probe = Statement | Operand


class RunEdited(Protocol):
    """Runs at least `tests`, on the new code with `edits` in the place of some files."""

    def __call__(
        self,
        what: str,
        edits: Mapping[str, bytes],
        tests: Collection[Test],
        seconds: float = 0,
        *,
        by_name: bool = False,
    ) -> Results: ...


class Markers:
    """What the marked runs have shown. If `disagreement` says why one was thrown away, that is nothing."""

    def __init__(
        self,
        code: ChangedCode,
        directory: str,
        run: RunEdited,
        definition_of: Callable[[Test], Definition | None],
    ) -> None:
        self._directory, self._run, self._definition_of = directory, run, definition_of
        self._left: list[Probe] = [*code.statements, *code.operands]
        # For each marker that has fired: the tests of the run in which it first did.
        self.reached: dict[Probe, list[Test]] = {}
        # Those of them that reached it. Only pytest tells us.
        self.reached_by: dict[Probe, list[Test]] = {}
        # All that have run on the marked code.
        self.tests: set[Test] = set()
        self.disagreement = ""
        # Why we had to stop watching the operands.
        self.unwatched = ""
        remove(directory)
        os.mkdir(directory)

    @property
    def are_left(self) -> bool:
        return bool(self._left) and not self.disagreement

    def run(self, tests: list[Test]) -> Results | None:
        """`tests` pass on the real code. None if they do not pass on the marked code."""
        control = next(self._controls(tests), None)
        results, fired = self._try(tests, control)
        operands = {probe for probe in self._left if isinstance(probe, Operand)}
        if (why := _disagreement(results, tests)) and (operands or control):
            # The statements must not pay for what the other markers have broken.
            self._left, control = [probe for probe in self._left if probe not in operands], None
            self.unwatched = why if operands else self.unwatched
            results, fired = self._try(tests, None)
        self.disagreement = _disagreement(results, tests)
        if not (self.disagreement or fired or (control is None and self.reached)):
            self.disagreement = "no marker fired, so the results may be a replay or come from another machine"
        if self.disagreement:
            return None
        for probe in filter(fired.__contains__, self._left):
            self.reached[probe] = tests
            self.reached_by[probe] = [test for test in tests if test.name in fired[probe]]
        self._left = [probe for probe in self._left if probe not in fired]
        self.tests |= results.outcomes.keys()
        return results

    def _try(self, tests: list[Test], control: Statement | None) -> tuple[Results, dict[Probe, set[str]]]:
        # With a new path in it, the marked code is in no build tool's cache.
        directory = tempfile.mkdtemp(dir=self._directory)
        probes = [*self._left, *filter(None, [control])]
        results = self._run(
            "seeing which changed lines the tests run", with_markers(probes, directory), tests
        )
        return results, fired_in(probes, directory)

    def _controls(self, tests: list[Test]) -> Iterator[Statement]:
        """The first statement of a test that passes must run. Best is one in the code's own language."""
        languages = {probe.source.language for probe in self._left}
        for test in sorted(tests, key=lambda test: language_of(test.file) not in languages):
            if definition := self._definition_of(test):
                source, node = definition.file.source, definition.node
                if first := source.first_statement(node, node.start_byte + 1):
                    yield Statement(source, first)


def with_markers(probes: list[Probe], directory: str) -> dict[str, bytes]:
    """The new content of each source file. It makes the markers' files in `directory`."""
    by_path: dict[str, dict[int, Probe]] = {}
    for number, probe in enumerate(probes):
        by_path.setdefault(probe.source.path, {})[number] = probe
        Path(directory, str(number)).touch()
        os.utime(Path(directory, str(number)), (0, 0))
    contents = {}
    for path, own in by_path.items():
        source, files = next(iter(own.values())).source, {number: f"{directory}/{number}" for number in own}
        marks = [probe.insertion(number, files[number]) for number, probe in own.items()]
        contents[path] = source.with_insertions([*marks, *source.language.support(source.root, files)])
        contents.update(source.language.files_beside)
    return contents


def fired_in(probes: list[Probe], directory: str) -> dict[Probe, set[str]]:
    """Each with the names of the tests that it has noted, from lines such as `file::name (call)`."""
    fired = {}
    for number, probe in enumerate(probes):
        with suppress(FileNotFoundError):
            if (file := Path(directory, str(number))).stat().st_mtime:
                lines = file.read_text(errors="replace").splitlines()
                fired[probe] = {line.partition("::")[2].rpartition(" (")[0] for line in lines}
    return fired


def _disagreement(results: Results, tests: Collection[Test]) -> str:
    if not results.any_ran:
        return (
            "no test ran on the marked code. If a linter runs before the tests, move it to vars.lintCommand"
        )
    failing = [test for test in tests if not results.passes(test)]
    return f"{named(failing)} did not pass on the marked code" if failing else ""
