"""Naming commits and ranges, and listing what they hold."""

from __future__ import annotations

from collections.abc import Sequence

from gtd_hooks.git.repo import Repo


def find_commit(repo: Repo, revision: str) -> str | None:
    """The commit that a user's `revision` names."""
    ask = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return repo.git(*ask, check=False).text or None


def commits_in(repo: Repo, revisions: Sequence[str]) -> list[str] | None:
    """As `git log` reads `revisions`, children before their parents. None if they are no range."""
    listing = repo.git("rev-list", "--topo-order", "--end-of-options", *revisions, "--", check=False)
    return listing.lines if listing.ok else None


def first_parents_since(repo: Repo, old: str | None, tip: str) -> list[str]:
    """Oldest first."""
    return repo.git("rev-list", "--first-parent", "--reverse", tip, *([f"^{old}"] if old else []), "--").lines


def remote_head(repo: Repo, url: str) -> str | None:
    return repo.git("ls-remote", "--", url, "HEAD", check=False).text.partition("\t")[0] or None


def paths_in(repo: Repo, commit: str | None) -> list[str]:
    """The files of a commit. With None, those of the work tree that are not ignored."""
    if commit:
        return repo.git("ls-tree", "-r", "-z", "--name-only", commit).fields
    return repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").fields
