"""Running one command, and reading what it says of each test."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace

from gtd_hooks.evidence.recipes import reader_below, with_scripts
from gtd_hooks.evidence.results import Outcome, Results
from gtd_hooks.evidence.runners.reader import Launch, Selection
from gtd_hooks.evidence.runners.reading import Reading, is_our_doing
from gtd_hooks.evidence.suite import LINT, Suite
from gtd_hooks.support.shell import Ending, Shell

_STRICT = ("-e", "-o", "pipefail")
# Without CI, many runners wait for input or watch for changes.
_DEFAULTS = {"CI": "true", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Job:
    """One run. `files` lists the project's files. `selection` is None for the check's own run."""

    suite: Suite
    shell: Shell
    files: Callable[[], list[str]]
    deadline: float | None
    selection: Selection | None = None

    def run(self, name: str, command: str) -> tuple[Ending, Results]:
        """If what we inject breaks the command, it is run again with less, and then with nothing."""
        shell = self.shell
        own = {key: value for key, value in _DEFAULTS.items() if not shell.environment.get(key)}
        texts = with_scripts(command, reader_below(shell.directory))
        launch = Launch(
            shell.directory, "", shell.environment, texts, self.files, self.suite.results, self.selection
        )
        for is_careful in () if name == LINT else (False, True):
            reading = Reading(
                replace(launch, scratch=tempfile.mkdtemp(dir=shell.scratch), is_careful=is_careful)
            )
            ending = shell.run(command, self.deadline, _STRICT, own | reading.prepare())
            results = reading.read(ending.output if ending.is_whole else None)
            if not (ending.status and is_our_doing(ending.output)) or results.having(Outcome.FAILED):
                return ending, results
        return shell.run(command, self.deadline, _STRICT, own), Results()


def commands_needed(suite: Suite, read: Callable[[str], str]) -> int:
    """As `Run.needed`, going by what the commands say. `read` gives the text of a project's file."""
    launches = (
        Launch("", "", {}, with_scripts(c, read), list, suite.results) for c in suite.commands.values()
    )
    return max((n for n, launch in enumerate(launches, 1) if Reading(launch).expects_results()), default=0)
