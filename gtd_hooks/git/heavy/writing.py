"""Making commits and moving refs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from gtd_hooks.git.objects import commit_headers, encode_message
from gtd_hooks.git.process import Result, decode, run_attached
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support.errors import GtdError


def commit_index(repo: Repo, message: str, env: Mapping[str, str]) -> Result:
    """`git commit`, so that the user's own hooks run."""
    command = ("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
    return repo.git(*command, feed=encode_message(message, repo.message_encoding), env=env, check=False)


def commit_as_typed(repo: Repo, arguments: Sequence[str], env: Mapping[str, str]) -> int:
    """`git commit` with a user's arguments, in their directory and on their terminal."""
    return run_attached(os.getcwd(), ["commit", *arguments], {**repo.environment, **env})


def editor_command(repo: Repo) -> str:
    return repo.git("var", "GIT_EDITOR").text


def strip_space(repo: Repo, message: bytes) -> bytes:
    return repo.git("stripspace", feed=message).stdout


def commit_tree(
    repo: Repo,
    tree: str,
    parents: Iterable[str | None],
    message: str,
    *,
    env: Mapping[str, str] | None = None,
    sign: bool | None = None,
) -> str:
    """A new commit, by default signed if git would sign it. Parents that are None are left out."""
    arguments = [word for parent in parents if parent for word in ("-p", parent)]
    if repo.is_enabled("commit.gpgsign") if sign is None else sign:
        arguments.append("-S")
    feed = encode_message(message, repo.message_encoding)
    return repo.git("commit-tree", *arguments, tree, feed=feed, env=env).text


def reword(repo: Repo, commit: Commit, message: str) -> str:
    """A copy of `commit` with another message."""
    headers = dict(commit_headers(repo.objects.read(commit.oid)))
    person, _, date = headers["author"].rpartition("> ")
    name, _, email = person.rpartition(" <")
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
    signed = any(header.startswith("gpgsig") for header in headers)
    return commit_tree(repo, commit.tree, commit.parents, message, env=author, sign=signed or None)


def move_head(repo: Repo, old: str | None, new: str | None, reason: str) -> None:
    """Move the branch at HEAD, only if it is still at `old`. None stands for no commit yet."""
    if new is None and repo.branch() is None:
        raise GtdError("HEAD is detached, and cannot go back to before the first commit. Check out a branch.")
    move = ("HEAD", new, old or "") if new else ("-d", "HEAD", old or "")
    action = repo.environment.get("GIT_REFLOG_ACTION") or "gtd"
    result = repo.git("update-ref", "-m", f"{action}: {reason}", *move, check=False)
    if not result.ok:
        raise GtdError(f"could not move HEAD, so nothing was changed: {decode(result.stderr).strip()}")
