"""Unstaged edits that pre-commit or prek has put away while it runs us.

If we change a file that has such edits, the runner cannot put them back, and all of them leave the work tree.
"""

from __future__ import annotations

import glob
import os

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.processes import ancestors

_APPLY = ("apply", "--whitespace=nowarn")


def stashed_paths(repo: Repo) -> list[str]:
    environment = repo.environment
    if not environment.get("PRE_COMMIT"):
        return []
    cache = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    pre_commit_home = environment.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit")
    prek_home = environment.get("PREK_HOME") or os.path.join(cache, "prek")
    found = []
    for runner in ancestors():
        # Both name the patch after their own process.
        for patch in [
            *glob.glob(os.path.join(glob.escape(pre_commit_home), f"patch*-{runner.pid}")),
            *glob.glob(os.path.join(glob.escape(prek_home), "patches", f"*-{runner.pid}.patch")),
        ]:
            # An old run's, with the same process id, rarely still applies.
            if runner.has_written(patch, repo.root) or repo.git(*_APPLY, "--check", patch, check=False).ok:
                rows = repo.git(*_APPLY, "--numstat", "-z", patch, check=False).fields
                found += [row.split("\t", 2)[2] for row in rows]
    return found
