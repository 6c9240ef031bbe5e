"""Unstaged edits that pre-commit or prek has put away while it runs us.

If we change a file that has such edits, the runner cannot put them back, and all of them leave the work tree.
"""

from __future__ import annotations

import glob
import os

from gtd_hooks.git.repo import Repo


def stashed_paths(repo: Repo) -> list[str]:
    environment = repo.environment
    if not environment.get("PRE_COMMIT"):
        return []
    cache = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    pre_commit_home = environment.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit")
    prek_home = environment.get("PREK_HOME") or os.path.join(cache, "prek")
    # Both name the patch after their own process, which is our parent.
    patches = [
        *glob.glob(os.path.join(glob.escape(pre_commit_home), f"patch*-{os.getppid()}")),
        *glob.glob(os.path.join(glob.escape(prek_home), "patches", f"*-{os.getppid()}.patch")),
    ]
    # One that still applies is not in the work tree. An old run's, with the same process id, rarely does.
    listings = [repo.git("apply", "--check", "--numstat", "-z", patch, check=False) for patch in patches]
    return [row.split("\t", 2)[2] for listing in listings if listing.ok for row in listing.fields]
