"""Single files' contents: reading one, storing one, and finding those in which a word came or went."""

from pathlib import Path

from gtd_hooks.git.index import IndexEntry
from gtd_hooks.git.objects import STAGED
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


def paths_where_changed(repo: Repo, word: str, old: str | None, content: str | None) -> list[str]:
    """Files with `word` in a changed line. `content` is a commit, a tree, STAGED, or None for the disk."""
    ends = [old or repo.empty_tree, *([] if content in (STAGED, None) else [str(content)])]
    command = ["diff-tree", "-r"] if ends[1:] else ["diff-index", *(["--cached"] if content else [])]
    return repo.git(*command, "-z", "--name-only", "--no-renames", "--text", f"-G{word}", *ends, "--").fields
