"""The files that a config names with ./path."""

import os

from gtd_hooks.config.document import Scalar
from gtd_hooks.config.faults import FaultFound
from gtd_hooks.config.sources import Sources


class References:
    """`paths` are all that were asked for. `standalone` has the text to eject for each workflow file."""

    def __init__(self, sources: Sources) -> None:
        self.paths: dict[str, None] = {}
        self.standalone: dict[str, str] = {}
        self._sources = sources

    def follow(self, reference: Scalar) -> tuple[str, bytes]:
        written = reference.text.strip()
        path = os.path.normpath(os.path.join(os.path.dirname(reference.file), written))
        if "\0" not in path:
            self.paths[path] = None
            if (data := self._sources.read(path)) is not None:
                return path, data
        raise FaultFound(reference.file, reference.line, f'the file "{written}" does not exist')


def is_reference(text: str) -> bool:
    # A script of several lines may well begin with a command such as ./configure.
    return text.startswith(("./", "../")) and "\n" not in text.strip()
