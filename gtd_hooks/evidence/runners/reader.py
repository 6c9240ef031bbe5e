"""What a reader must do, and what it has to go on."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.evidence.recipes import words_of
from gtd_hooks.evidence.results import Outcome, Results, Test

# The files that runners load. They stay in place, since a daemon may inherit the variables that name them.
INJECTED = Path(__file__).parent / "injected"
# Linux takes no variable over 128 KiB. A selection that is too long for one is dropped.
MOST_IN_A_VARIABLE = 60_000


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
    files: Callable[[], list[str]]
    junit_globs: Collection[str] = ()
    selection: Selection | None = None
    # Set on a second try, after what we injected has broken the first.
    is_careful: bool = False

    def mentions(self, *names: str) -> bool:
        return any(os.path.basename(word) in names for text in self.texts for word in words_of(text))

    def extended(self, variable: str, *additions: str, separator: str = " ") -> dict[str, str]:
        return {variable: separator.join(filter(None, [self.environment.get(variable), *additions]))}


class Reader(ABC):
    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    @abstractmethod
    def is_named(self) -> bool:
        """Whether the command says that it starts this runner. It may start one without saying so."""

    def prepare(self) -> dict[str, str]:
        """The variables to run the command with."""
        return {}

    @abstractmethod
    def read(self, output: str | None, into: Results) -> None:
        """`output` is None if there was too much of it to keep."""


def read_events(path: str, root: str, into: Results) -> None:
    """The files in `injected/` write one JSON object a line, as things happen, so a crash loses none."""
    running: set[str] = set()
    files: dict[str, str] = {"": ""}
    for line in Path(path).read_bytes().splitlines() if os.path.exists(path) else ():
        try:
            event = json.loads(line)
        except ValueError:
            continue  # A kill has cut it short.
        if (given := event.get("file", "")) not in files:
            files[given] = os.path.relpath(os.path.realpath(given), os.path.realpath(root))
        file = files[given]
        match event["event"]:
            case "start":
                into.are_read = True
                running.add(event["runner"])
            case "end":
                running.discard(event["runner"])
            case "exit":
                into.broke_off.add(file or event["runner"])
            case "unloaded":
                into.unloaded[file if file != "." else ""] = event["why"]
            case "test":
                # A later word on a test replaces an earlier one, as when a command retries what failed.
                test = Test(file, event["name"])
                into.outcomes.pop(test, None)
                into.add(test, Outcome(event["outcome"]), is_inline=event.get("inline", False))
    into.broke_off |= running
