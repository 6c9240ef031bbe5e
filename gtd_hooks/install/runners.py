"""pre-commit and prek: finding one, and the git source that it should fetch us from."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit

from gtd_hooks.git.heavy.hooks import hooks_directory
from gtd_hooks.git.heavy.revisions import remote_head
from gtd_hooks.git.repo import Repo
from gtd_hooks.install.wiring import PRE_COMMIT, PREK
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.text import read_text


def find_runner(name: str) -> list[str] | None:
    if found := shutil.which(name):
        return [found]
    if name == PRE_COMMIT and importlib.util.find_spec("pre_commit"):
        return [sys.executable, "-m", "pre_commit"]
    return None


def require_runner(repo: Repo) -> list[str]:
    """pre-commit, unless this repository's hooks are prek's already."""
    in_use = " ".join(
        [*_runner_scripts(repo).values(), *(k for k in repo.settings() if k.startswith("hook."))]
    )
    order = (PREK, PRE_COMMIT) if PREK in in_use else (PRE_COMMIT, PREK)
    runner = next(filter(None, map(find_runner, order)), None)
    if runner is None:
        raise GtdError("pre-commit is not installed. Install it (pipx install pre-commit), or use --native.")
    return runner


def installed_types(repo: Repo) -> list[str]:
    return list(_runner_scripts(repo))


def run_runner(
    repo: Repo, command: list[str], env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=repo.root,
        env={**repo.environment, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def our_source(repo: Repo, url: str | None, rev: str | None) -> tuple[str, str]:
    """The git URL and the revision that we were installed from, unless given."""
    if url is None:
        url, installed_rev = _installed_from()
        rev = rev or installed_rev
    elif os.path.isdir(url):
        url = os.path.abspath(url)
    if url and not rev:
        rev = remote_head(repo, url)
    if not (url and rev):
        why = (
            f"{url} is not a git repository that we can read"
            if url
            else "this copy was not installed from git"
        )
        raise GtdError(
            f"pre-commit needs the git source of gtd-hooks, and {why}.\n"
            "Name it with --repo URL --rev REV, or use --native."
        )
    return url, rev


def _installed_from() -> tuple[str | None, str | None]:
    try:
        origin = json.loads(importlib.metadata.distribution("gtd-hooks").read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        return None, None
    if "vcs_info" in origin:
        return origin["url"], origin["vcs_info"]["commit_id"]
    if "dir_info" in origin:
        return unquote(urlsplit(origin["url"]).path), None
    return None, None


def _runner_scripts(repo: Repo) -> dict[str, str]:
    directory = hooks_directory(repo)
    names = sorted(os.listdir(directory)) if directory and os.path.isdir(directory) else []
    scripts = {name: read_text(os.path.join(directory or "", name)) for name in names if "." not in name}
    return {name: text for name, text in scripts.items() if "hook-impl" in text}
