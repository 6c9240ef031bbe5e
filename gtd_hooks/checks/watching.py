"""Seeing which files a script or an agent wrote, even where git cannot, and keeping what it wrote over."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.kept import KEEP
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.terminal import few, inline, warn

_COARSE_CLOCK_SECONDS = 2


class Watch:
    """Use it in a `with` block around what `who` does. `at_risk` are files that no commit holds."""

    def __init__(self, repo: Repo, paths: Collection[str], at_risk: Collection[str], who: str) -> None:
        self._who = who
        self._repo = repo
        self._before = {path: self._stamp(path) for path in paths}
        self._at_risk = [
            path
            for path in at_risk
            if os.path.isfile(repo.path(path)) and os.access(repo.path(path), os.R_OK)
        ]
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
        if not self._copies:
            return
        for path in set(self._at_risk) - set(replaced):
            Path(self._copies, path).unlink(missing_ok=True)
        if replaced:
            copy = display_path(os.path.join(self._copies, *replaced[: len(replaced) == 1]), self._repo.root)
            lost = f"{self._who} replaced uncommitted text in {few(replaced)}"
            warn(f"gtd: warning: {lost}. It is kept in {inline(copy)}")
        else:
            shutil.rmtree(self._copies, ignore_errors=True)
        for old in sorted(Path(self._copies).parent.glob("*"), key=os.path.getmtime)[:-KEEP]:
            shutil.rmtree(old, ignore_errors=True)

    def left_alone(self, path: str) -> bool:
        return path in self._before and self._before[path] == self._stamp(path)

    def wrote(self, path: str) -> bool:
        return self._stamp(path) is not None and not self.left_alone(path)

    def _still_holds_copy(self, path: str) -> bool:
        now = Path(self._repo.path(path))
        copy = Path(self._copies, path)
        return not copy.exists() or (now.is_file() and copy.read_bytes().strip() in now.read_bytes())

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        try:
            status = os.lstat(self._repo.path(path))
        except OSError:
            return None
        return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
