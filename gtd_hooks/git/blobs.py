"""Single files of a commit, a tree or STAGED, as they would be in the work tree."""

from __future__ import annotations

from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo


def holds(repo: Repo, content: str, path: str) -> bool:
    """Whether there is a file or a directory at `path`."""
    if path.split("/")[0] in ("", ".."):
        return False
    if content == STAGED:
        return bool(repo.git("--literal-pathspecs", "ls-files", "-z", "--", path).stdout)
    return repo.objects.info(f"{content}:{'' if path == '.' else path}") is not None


def read_blob(repo: Repo, content: str, path: str, most: int) -> bytes | None:
    """None if there is no such file. Of one over `most` bytes, only its being longer than that is told."""
    info = None if path.split("/")[0] in ("", "..") else repo.objects.blob_info(content, path)
    if info is None:
        return None
    return bytes(most + 1) if info.size > most else repo.read_file(info.oid, path)
