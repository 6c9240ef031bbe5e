"""All readers together. We cannot know beforehand which runners a command starts."""

import re

from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.runners.cargo import Cargo
from gtd_hooks.evidence.runners.go import Go
from gtd_hooks.evidence.runners.javascript import JavaScript
from gtd_hooks.evidence.runners.junit import JUnit
from gtd_hooks.evidence.runners.pytest import PLUGIN, Pytest
from gtd_hooks.evidence.runners.reader import Launch, Reader
from gtd_hooks.support.logs import without_colours

_READERS: tuple[type[Reader], ...] = (Pytest, JavaScript, Go, Cargo, JUnit)
_ABOUT_OUR_ADDITIONS = re.compile(
    rf"No module named .{PLUGIN}|unrecognized arguments: .*--junitxml|not allowed in NODE_OPTIONS"
    r"|--test-reporter-destination|runners/injected/(preload|events)"
)


class Reading:
    def __init__(self, launch: Launch) -> None:
        # With `results`, the user has said where to look. Any other reader would count each test twice.
        self._readers = [reader(launch) for reader in ((JUnit,) if launch.junit_globs else _READERS)]

    def expects_results(self) -> bool:
        return any(reader.is_named() for reader in self._readers)

    def prepare(self) -> dict[str, str]:
        return {name: value for reader in self._readers for name, value in reader.prepare().items()}

    def read(self, output: bytes | None) -> Results:
        results = Results()
        text = None if output is None else without_colours(output.decode(errors="replace")).replace("\r", "")
        for reader in self._readers:
            reader.read(text, results)
        return results


def is_our_doing(output: bytes) -> bool:
    """Whether a command that has failed complains of what we injected."""
    return _ABOUT_OUR_ADDITIONS.search(output[-20_000:].decode(errors="replace")) is not None
