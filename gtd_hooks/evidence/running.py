"""Running one command, and reading what it says of each test."""

import shutil
import tempfile
from dataclasses import dataclass

from gtd_hooks.evidence.results import Outcome, Results
from gtd_hooks.evidence.runners.reader import Launch, Selection, lost_results
from gtd_hooks.evidence.runners.reading import Reading, is_our_doing
from gtd_hooks.evidence.suite import LINT, Suite
from gtd_hooks.project.recipes import reader_below, with_scripts
from gtd_hooks.support.shell import Ending, Shell

# With less, a runner's own temporary files fail, on the old code and the new alike.
_LEAST_FREE_BYTES = 1 << 20
_STRICT = ("-e", "-o", "pipefail")
# Without CI, many runners wait for input or watch for changes.
_DEFAULTS = {"CI": "true", "PYTHONUNBUFFERED": "1"}
# A replay is not a run. And a further run exits with 0 whatever fails, so no shared cache may keep it.
_NO_REPLAYS = {
    "TURBO_FORCE": "true",
    "TURBO_REMOTE_CACHE_READ_ONLY": "true",
    "TURBO_CACHE_DIR": ".turbo/cache",
    "NX_SKIP_NX_CACHE": "true",
    "WIREIT_CACHE": "none",
}


@dataclass(frozen=True)
class Job:
    """One run. The fields from `files` on are as in `Launch`."""

    suite: Suite
    shell: Shell
    deadline: float | None
    files: list[str]
    for_python: str
    selection: Selection | None = None

    def run(self, name: str, command: str) -> tuple[Ending, Results]:
        """If what we inject breaks the command, it is run again with less, and then with nothing."""
        shell = self.shell
        disk = shutil.disk_usage(tempfile.gettempdir())
        if disk.total and disk.free < _LEAST_FREE_BYTES:
            raise lost_results()
        own = {key: value for key, value in _DEFAULTS.items() if not shell.environment.get(key)} | _NO_REPLAYS
        for is_careful in () if name == LINT else (False, True):
            reading = Reading(self._launch(command, is_careful))
            ending = shell.run(command, self.deadline, _STRICT, own | reading.prepare())
            results = reading.read(ending.output if ending.is_whole else b"")
            could_be_ours = not results.having(Outcome.FAILED) if ending.status else not results.are_read
            if not (could_be_ours and is_our_doing(ending.output)):
                return ending, results
        return shell.run(command, self.deadline, _STRICT, own), Results()

    def _launch(self, command: str, is_careful: bool) -> Launch:
        root = self.shell.directory
        return Launch(
            root,
            tempfile.mkdtemp(dir=self.shell.scratch),
            self.shell.environment,
            with_scripts(command, reader_below(root)),
            self.files,
            self.for_python,
            self.suite.results,
            self.selection,
            is_careful,
        )
