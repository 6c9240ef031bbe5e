"""A sparse checkout: which paths it leaves out, and taking them in."""

import os
from collections.abc import Collection

from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.repo import Repo


def outside_checkout(repo: Repo, paths: Collection[str]) -> list[str]:
    if not (paths and repo.is_enabled("core.sparsecheckout")):
        return []
    # Git before 2.41 cannot be asked. But `git rm` passes over such paths, and names the others.
    blob = repo.git("hash-object", "-w", "--stdin").text
    with scratch_index(repo) as index:
        index.put(dict.fromkeys(paths, ("100644", blob)))
        index.git("rm", "--quiet", "--cached", "--force", "-r", "--", ".", check=False)
        return index.git("ls-files", "-z").fields


def widening(repo: Repo, paths: Collection[str]) -> list[str]:
    """What `git sparse-checkout add` needs to take in the directories of `paths`."""
    if repo.is_enabled("core.sparsecheckoutcone"):
        return sorted({os.path.dirname(path) for path in paths})
    return sorted({f"/{os.path.dirname(path)}/" if "/" in path else f"/{path}" for path in paths})


def widen_checkout(repo: Repo, places: list[str]) -> None:
    repo.git("sparse-checkout", "add", "--", *places)
