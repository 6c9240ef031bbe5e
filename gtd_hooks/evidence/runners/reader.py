"""What a reader must do, and what it has to go on."""

import json
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.project.recipes import reader_below
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import inline

# The files that runners load. They stay in place, since a daemon may inherit the variables that name them.
INJECTED = Path(__file__).parents[1] / "injected"
# Linux takes no variable over 128 KiB. A selection that is too long for one is dropped.
MOST_IN_A_VARIABLE = 60_000

_MAY_HOLD_COMMANDS = re.compile(r"(^|/)([^./]+|package\.json|[^/]*\.(mk|sh|bash|just|toml|ini|ya?ml))$")


@dataclass(frozen=True)
class Selection:
    """For a run of our own. A runner may run more than `wanted`, and most go by whole files.

    `left_out` are the test files that hold none of those. With `by_name`, their neighbours may go too.
    """

    wanted: Collection[Test] | None = None
    left_out: Collection[str] = ()
    by_name: bool = False


@dataclass(frozen=True)
class Launch:
    """One command that is about to run in `root`. `selection` is None for the user's own run."""

    root: str
    scratch: str
    environment: Mapping[str, str]
    # The command, and the recipes and scripts that it leads to.
    texts: list[str]
    files: list[str]
    # The directory with the Python files of `injected/`.
    for_python: str
    junit_globs: Collection[str] = ()
    selection: Selection | None = None
    # Set on a second try, after what we injected has broken the first.
    is_careful: bool = False

    @property
    def additions(self) -> str:
        """A JSON file with the text that we have added to each variable. A runner hides it from its tests."""
        return os.path.join(self.scratch, "additions.json")

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self.texts)

    def extended(self, variable: str, *additions: str) -> dict[str, str]:
        return {variable: " ".join(filter(None, [self.environment.get(variable), *additions]))}

    def may_lose(self, variable: str) -> bool:
        """Whether something on the way to the runner may set this variable anew, or drop it."""
        return variable in self._scripts or "turbo.json" in self.files

    def files_named(self, name: str) -> list[str]:
        return [path for path in self.files if path.rpartition("/")[2] == name]

    def read(self, path: str) -> str:
        return reader_below(self.root)(path)

    @cached_property
    def _scripts(self) -> str:
        return "\n".join([*self.texts, *map(self.read, filter(_MAY_HOLD_COMMANDS.search, self.files))])


class Reader(ABC):
    """To add a runner: subclass this, and list the class in `reading.py`."""

    # For each runner, a pattern for the step of a command that starts it. `read` notes these names.
    RUNNERS: ClassVar[dict[str, str]] = {}
    # The oldest major version that we are known to read, for each name in `Results.versions`.
    OLDEST: ClassVar[dict[str, int]] = {}

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def is_named(self) -> bool:
        """Whether the command names one of these runners. It may start one without naming it."""
        return any(map(self.launch.mentions, self.RUNNERS.values()))

    def prepare(self) -> dict[str, str]:
        """The variables to run the command with. Each keeps the user's value, beside a separator."""
        return {}

    def shims(self) -> dict[str, str]:
        """For each program, lines of sh to run just before it starts: see `shims.py`.

        In a further run, a runner should exit with 0, so that the command goes on to the next one.
        """
        return {}

    @abstractmethod
    def read(self, output: str, into: Results) -> None:
        """Add each test, and add the runner's name to `into.runners` if it ran. Give its totals to `compare`.

        Every reader gets every command's output, so take only what is surely yours. `output` is empty if
        there was too much of it to keep.
        """


def program(*names: str) -> str:
    """A pattern for any of these programs as a word of a command."""
    return rf"""(?<![^\s/;&|("'`])(?:{"|".join(names)})(?![^\s;&|)"'`])"""


def lost_results() -> NoVerdict:
    return NoVerdict(
        f"could not write down the results of its tests, in {inline(tempfile.gettempdir())}.",
        "Free some space there, or set TMPDIR to another directory. The tests must not empty it.",
    )


def read_events(path: str, root: str, into: Results) -> None:
    """The files in `injected/` add one JSON object a line, as things happen, so a crash loses none.

    `path` must be made before the run. They remove it if they cannot write.
    """
    if not os.path.exists(path):
        raise lost_results()
    running: list[str] = []
    unfinished: dict[Test, bool] = {}
    files: dict[str, str] = {"": ""}
    for line in Path(path).read_bytes().splitlines():
        try:
            event = json.loads(line)
        except ValueError:
            raise lost_results() from None
        if (given := event.get("file", "")) not in files:
            files[given] = os.path.relpath(os.path.realpath(given), os.path.realpath(root))
        test, is_inline = Test(files[given], event.get("name", "")), event.get("inline", False)
        match event["event"]:
            case "start":
                into.runners.append(event["runner"])
                running.append(event["runner"])
            case "end" if event["runner"] in running:
                running.remove(event["runner"])
                # We may read more, as when a test is tried again or is made while others run.
                into.compare(event["runner"], event["total"], min(event["total"], event["read"]))
            case "version":
                into.versions[event["runner"]] = event["version"]
            case "exit":
                into.broke_off.add(test.file or event["runner"])
            case "unloaded":
                into.unloaded[test.file if test.file != "." else ""] = event["why"]
            case "began":
                unfinished[test] = is_inline
            case "test":
                unfinished.pop(test, None)
                if event.get("isRetry"):
                    into.outcomes.pop(test, None)
                into.add(test, Outcome(event["outcome"]), is_inline=is_inline)
    for test, is_inline in unfinished.items():
        into.add(test, Outcome.FAILED, is_inline=is_inline)
    into.broke_off |= set(running)
