"""The git source from which pre-commit should fetch us. It goes into a config that colleagues share."""

import importlib.metadata
import json
import os
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.revisions import published, remote_head
from gtd_hooks.git.worktrees import open_worktree
from gtd_hooks.support.errors import GtdError


class NoSource(GtdError):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"pre-commit needs the git source of gtd-hooks, and {why}.\n"
            "Name it with --repo URL --rev REV, or use --native."
        )


@dataclass(frozen=True)
class Source:
    """`is_remote` says that a clone of gtd-hooks fetches from it."""

    url: str
    rev: str
    is_remote: bool

    @property
    def is_directory(self) -> bool:
        return _directory_of(self.url) is not None


def our_source(repo: Repo, url: str | None, rev: str | None) -> Source:
    """Unless given, it is what we were installed from, or that clone's own remote."""
    is_remote = False
    if url is None:
        url, installed_rev = _installed_from()
        if remote := _remote_of(repo, url):
            (url, installed_rev), is_remote = remote, True
        # A token in the URL is this person's own.
        url, rev = re.sub(r"^(https?://)[^/]*@", r"\1", url), rev or installed_rev
    elif os.path.isdir(url):
        url = os.path.abspath(url)
    rev = rev or remote_head(repo, url)
    if not rev:
        raise NoSource(f"{url} is not a git repository that we can read")
    return Source(url, rev, is_remote)


def _installed_from() -> tuple[str, str | None]:
    try:
        origin = json.loads(importlib.metadata.distribution("gtd-hooks").read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        origin = {}
    if "vcs_info" in origin:
        return origin["url"], origin["vcs_info"]["commit_id"]
    if "dir_info" in origin:
        return unquote(urlsplit(origin["url"]).path), None
    raise NoSource("this copy was not installed from git")


def _remote_of(repo: Repo, url: str) -> tuple[str, str | None] | None:
    directory = _directory_of(url)
    if directory is None:
        return None
    try:
        with open_worktree(repo, directory) as clone:
            found = published(clone) if clone.root == os.path.realpath(directory) else None
    except NotARepository:
        return None
    if found and found[0].startswith("."):
        return os.path.normpath(os.path.join(directory, found[0])), found[1]
    return found


def _directory_of(url: str) -> str | None:
    return unquote(urlsplit(url).path) if url.startswith("file://") else url if os.path.isabs(url) else None
