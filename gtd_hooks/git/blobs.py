"""Single files' contents: reading one, and storing one."""

from pathlib import Path

from gtd_hooks.git.index import IndexEntry
from gtd_hooks.git.repo import Repo


def file_at(repo: Repo, content: str | None, path: str) -> bytes:
    """As it would be checked out. A missing file is empty."""
    oid = repo.objects.blob_id(content, path) if content else None
    return repo.read_file(oid, path) if oid else b""


def file_on_disk(repo: Repo, path: str) -> bytes:
    """What is no plain file is empty."""
    file = Path(repo.path(path))
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def stored(repo: Repo, path: str, mode: str, data: bytes) -> IndexEntry:
    """The entry for `data`, which is as `file_at` gives it."""
    conversion = f"--path={path}" if repo.has_filters else "--no-filters"
    return mode, repo.git("hash-object", "-w", "--stdin", conversion, feed=data).text
