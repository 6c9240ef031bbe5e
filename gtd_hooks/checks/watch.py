"""Seeing which files a script wrote, even where git cannot, and keeping what it wrote over."""

from __future__ import annotations

import time
from collections.abc import Collection

from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.held import HeldFiles
from gtd_hooks.support.files import file_stamp
from gtd_hooks.support.terminal import few, warn

_COARSE_CLOCK_SECONDS = 2


class Watch:
    """Use it in a `with` block around the script. `at_risk` are files that no commit holds."""

    def __init__(self, repo: Repo, paths: Collection[str], at_risk: Collection[str]) -> None:
        self._repo = repo
        self._before = {path: self._stamp(path) for path in paths}
        self._at_risk = at_risk
        self._held = HeldFiles(repo, "script")

    def __enter__(self) -> Watch:
        self._held.hold(self._at_risk)
        # Where file times come in whole seconds, a quick rewrite would look like no write at all.
        whole = [stamp[0] / 1e9 for stamp in self._before.values() if stamp and stamp[0] % 10**9 == 0]
        if whole:
            time.sleep(min(max(max(whole) + _COARSE_CLOCK_SECONDS - time.time(), 0), _COARSE_CLOCK_SECONDS))
        return self

    def __exit__(self, *_: object) -> None:
        if replaced := [path for path in self._at_risk if self._held.is_lost(path)]:
            way_back = self._held.save(replaced)
            warn(f"gtd: warning: the script replaced uncommitted text in {few(replaced)}. {way_back}")
        self._held.release()

    def left_alone(self, path: str) -> bool:
        return path in self._before and self._before[path] == self._stamp(path)

    def wrote(self, path: str) -> bool:
        return self._stamp(path) is not None and not self.left_alone(path)

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        return file_stamp(self._repo.path(path))
