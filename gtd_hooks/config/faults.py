"""What is wrong with a config, and where."""

import os

from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import first_rows, inline

HAS_FAULTS = "the config has faults"
_MOST_SHOWN = 100


class Fault:
    """`file` is an absolute path. `line` counts from 1."""

    def __init__(self, file: str, line: int, text: str, state: str | None = None) -> None:
        self.file = file
        self.line = line
        self.text = text
        self.state = state

    @property
    def message(self) -> str:
        return self.text if self.state is None else f'state "{self.state}": {self.text}'

    def show(self, root: str) -> str:
        return inline(f"{display_path(self.file, root)}:{self.line}: {self.message}")


class FaultFound(Exception):
    """Ends the reading of one file or value. The loader collects these, and goes on."""

    def __init__(self, file: str, line: int, text: str) -> None:
        super().__init__(text)
        self.fault = Fault(file, line, text)


class ConfigError(GtdError):
    """`files` are the paths in the repository that the config was found to refer to."""

    def __init__(self, faults: list[Fault], root: str, files: list[str], note: str = "") -> None:
        shown = first_rows([fault.show(root) for fault in faults], _MOST_SHOWN)
        self.lines = ["workflow config:", *(f"  {line}" for line in shown)]
        self.lines += [note] if note else []
        super().__init__(HAS_FAULTS, *self.lines)
        self.faults = faults
        self.files = files


def display_path(path: str, root: str) -> str:
    return path.removeprefix(os.path.join(root, ""))
