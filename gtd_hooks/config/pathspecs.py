"""Our globs as a pathspec pattern class, for picking paths out of a list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pathspec

from gtd_hooks.machine.globs import Glob


class GlobPattern(pathspec.Pattern):
    """One glob of ours, where pathspec's own classes would read gitignore syntax. `!glob` excludes."""

    def __init__(self, text: str) -> None:
        super().__init__(include=not text.startswith("!"))
        self._glob = Glob(text.removeprefix("!"))

    def match_file(self, file: str) -> Any:
        return file if self._glob.matches(file) else None


def select_paths(globs: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Those of `paths` that `globs` include. The last glob that matches decides."""
    return [str(path) for path in pathspec.PathSpec([GlobPattern(glob) for glob in globs]).match_files(paths)]
