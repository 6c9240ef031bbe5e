"""A state's steering file, as a commit has it."""

import os

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import read_blob
from gtd_hooks.machine.patterns import Change
from gtd_hooks.steering.checking import MAX_BYTES, findings_in_data


def findings_in_commit(repo: Repo, content: str, changes: list[Change], path: str, mode: str) -> list[str]:
    """`content` is a commit, a tree or STAGED. Deleting the file is no fault, but never writing it is."""
    path = os.path.normpath(path)
    if Change("D", path) in changes:
        return []
    return findings_in_data(mode, path, read_blob(repo, content, path, MAX_BYTES))
