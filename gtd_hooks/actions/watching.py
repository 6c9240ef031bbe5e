"""Seeing which files a script wrote, even where git cannot, and keeping what it wrote over."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import inline, warn

_COARSE_CLOCK_SECONDS = 2


class Watch:
    """Use it in a `with` block around the script. `at_risk` are uncommitted files that it may replace."""

    def __init__(self, repo: Repo, paths: Collection[str], at_risk: Collection[str]) -> None:
        self._repo = repo
        self._before = {path: self._stamp(path) for path in paths}
        self._at_risk = [path for path in at_risk if os.path.isfile(repo.path(path))]
        self._copies = ""

    def __enter__(self) -> Watch:
        if self._at_risk:
            os.makedirs(self._repo.own_file("overwritten"), exist_ok=True)
            self._copies = tempfile.mkdtemp(prefix="", dir=self._repo.own_file("overwritten"))
        for path in self._at_risk:
            Path(self._copies, path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._repo.path(path), os.path.join(self._copies, path))
        # Where file times come in whole seconds, a quick rewrite would look like no write at all.
        whole = [stamp[0] / 1e9 for stamp in self._before.values() if stamp and stamp[0] % 10**9 == 0]
        if whole:
            time.sleep(min(max(max(whole) + _COARSE_CLOCK_SECONDS - time.time(), 0), _COARSE_CLOCK_SECONDS))
        return self

    def __exit__(self, *_: object) -> None:
        replaced = [path for path in self._at_risk if not self._still_holds_copy(path)]
        for path in replaced:
            copy = display_path(os.path.join(self._copies, path), self._repo.root)
            warn(
                inline(f"gtd: warning: the script replaced uncommitted text in {path}. It is kept in {copy}")
            )
        if self._copies and not replaced:
            shutil.rmtree(self._copies)

    def left_alone(self, path: str) -> bool:
        return path in self._before and self._before[path] == self._stamp(path)

    def wrote(self, path: str) -> bool:
        return self._stamp(path) is not None and not self.left_alone(path)

    def _still_holds_copy(self, path: str) -> bool:
        now = Path(self._repo.path(path))
        return now.is_file() and Path(self._copies, path).read_bytes().strip() in now.read_bytes()

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        try:
            status = os.lstat(self._repo.path(path))
        except OSError:
            return None
        return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
