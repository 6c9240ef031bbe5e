"""All readers together. We cannot know beforehand which runners a command starts."""

import json
import re
from dataclasses import replace
from pathlib import Path

from gtd_hooks.evidence.results import Results, by_file
from gtd_hooks.evidence.runners.cargo import CargoReader
from gtd_hooks.evidence.runners.go import GoReader
from gtd_hooks.evidence.runners.javascript import JavaScriptReader
from gtd_hooks.evidence.runners.junit import JUnitReader
from gtd_hooks.evidence.runners.python import PythonReader
from gtd_hooks.evidence.runners.reader import Launch, Reader, Selection
from gtd_hooks.evidence.runners.shims import write_hiding, write_shims
from gtd_hooks.support.logs import without_colours

# JUnit comes first, since another runner's tests may be in its files too.
_READERS: tuple[type[Reader], ...] = (JUnitReader, PythonReader, JavaScriptReader, GoReader, CargoReader)
RUNNERS = {name: pattern for reader in _READERS for name, pattern in reader.RUNNERS.items()}
OLDEST = {name: major for reader in _READERS for name, major in reader.OLDEST.items()}

_ABOUT_OUR_ADDITIONS = re.compile(
    r"not allowed in NODE_OPTIONS|--test-reporter-destination|(evidence/injected/|gtd:)(preload|events)"
)
_SAMPLE = 3


class Reading:
    def __init__(self, launch: Launch) -> None:
        # The names in a report are not those that the runner selects by.
        self._launch = (
            replace(launch, selection=launch.selection and Selection()) if launch.junit_globs else launch
        )
        self._readers = [reader(self._launch) for reader in _READERS]

    def prepare(self) -> dict[str, str]:
        variables = {name: value for reader in self._readers for name, value in reader.prepare().items()}
        shims = {name: lines for reader in self._readers for name, lines in reader.shims().items()}
        write_hiding(self._launch, variables)
        variables |= write_shims(self._launch, shims)
        own = self._launch.environment
        additions = {name: _added(own.get(name, ""), value) for name, value in variables.items()}
        Path(self._launch.additions).write_text(json.dumps(additions))
        return variables

    def read(self, output: bytes) -> Results:
        results = Results()
        text = without_colours(output.decode(errors="replace")).replace("\r", "")
        for reader in self._readers:
            found = Results()
            reader.read(text, found)
            if self._launch.junit_globs and results.are_read:
                _drop_what_is_in(results, found)
            results.merge(found)
        return results


def _added(own: str, value: str) -> str:
    """Without the separator."""
    return (
        value.removesuffix(own)[:-1] if own and value.endswith(own) else value.removeprefix(own).lstrip(" ;")
    )


def _drop_what_is_in(reports: Results, found: Results) -> None:
    """A report words a name in its own way, but it has the test's own title. A few tests speak for a file."""
    names = "\n".join(test.name for test in reports.outcomes) if found.outcomes else ""
    for tests in by_file(found.outcomes).values():
        titles = [re.split(r" > |::|\.", test.name)[-1] for test in tests[:_SAMPLE]]
        if all(title in names for title in titles):
            for test in tests:
                del found.outcomes[test]


def is_our_doing(output: bytes) -> bool:
    """Whether a command complains of what we injected."""
    return _ABOUT_OUR_ADDITIONS.search(output[-20_000:].decode(errors="replace")) is not None
