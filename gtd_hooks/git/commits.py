"""Making commits, copying them with their author and their signer kept, and moving refs."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from gtd_hooks.git.objects import commit_headers, encode_message
from gtd_hooks.git.process import GitError, Result, decode, encode, run_attached
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support.errors import GtdError

_KEY_OPTION = re.compile(r"(?:-[a-zA-Z]*?S|--gp[a-z-]*=)(.+)")


def commit_index(repo: Repo, message: str, env: Mapping[str, str]) -> Result:
    """`git commit`, so that the user's own hooks run."""
    command = ("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
    return repo.git(*command, feed=encode_message(message, repo.message_encoding), env=env, check=False)


def commit_as_typed(repo: Repo, arguments: Sequence[str], env: Mapping[str, str]) -> int:
    """`git commit` with a user's arguments, in their directory and on their terminal."""
    return run_attached(os.getcwd(), ["commit", *arguments], {**repo.environment, **env})


def committer_name(repo: Repo) -> str:
    """As `git commit -s` writes it."""
    return repo.git("var", "GIT_COMMITTER_IDENT").text.rpartition("> ")[0] + ">"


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
    key: str = "",
) -> str:
    """A new commit, by default signed if git would sign it. Parents that are None are left out."""
    arguments = [word for parent in parents if parent for word in ("-p", parent)]
    if repo.is_enabled("commit.gpgsign") if sign is None else sign:
        arguments.append(f"-S{key}")
    feed = encode_message(message, repo.message_encoding)
    return repo.git("commit-tree", *arguments, tree, feed=feed, env=env).text


def internal_commit(
    repo: Repo, tree: str, parents: Iterable[str | None], message: str = "", time: int = 0
) -> str:
    """A commit that never lands on a branch. It needs no identity and no signature."""
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents if parent)]
    lines += [f"{role} gtd <> {time} +0000" for role in ("author", "committer")]
    feed = "\n".join([*lines, "", f"{message}\n" if message else ""]).encode()
    return repo.git("hash-object", "-w", "-t", "commit", "--stdin", feed=feed).text


def move_head(repo: Repo, old: str | None, new: str | None, reason: str) -> None:
    """Move the branch at HEAD, only if it is still at `old`. None stands for no commit yet."""
    if new is None and repo.branch() is None:
        raise GtdError("HEAD is detached, and cannot go back to before the first commit. Check out a branch.")
    move = ("HEAD", new, old or "") if new else ("-d", "HEAD", old or "")
    action = repo.environment.get("GIT_REFLOG_ACTION") or "gtd"
    result = repo.git("update-ref", "-m", f"{action}: {reason}", *move, check=False)
    if not result.ok:
        raise GtdError(f"could not move HEAD, so nothing was changed: {decode(result.stderr).strip()}")


class CannotSign(GtdError):
    pass


def reword(
    repo: Repo, commit: Commit, message: str, arguments: Sequence[str] = (), tree: str | None = None
) -> str:
    """A copy of `commit`. `arguments` are those that git made it with: only they can name another key."""
    tree = tree or commit.tree
    author = author_of(repo, commit)
    if not is_signed(repo, commit):
        return commit_tree(repo, tree, commit.parents, message, env=author, sign=False)
    signer = _signer(repo, commit.oid)
    named = [option.group(1) for word in reversed(arguments) if (option := _KEY_OPTION.fullmatch(word))]
    for key in [*named, ""]:
        with contextlib.suppress(GitError):
            copy = commit_tree(repo, tree, commit.parents, message, env=author, sign=True, key=key)
            if _signer(repo, copy) == signer:
                return copy
    raise CannotSign(f"its message needs correcting, and we cannot sign that with the same key, {signer}.")


def copy_onto(repo: Repo, commit: Commit, parents: Sequence[str], edit: Callable[[str], str]) -> str:
    """A copy of `commit` on other parents. Its author and its message keep their very bytes.

    A commit that was signed is signed again, if the user signs commits.
    """
    if is_signed(repo, commit) and repo.is_enabled("commit.gpgsign"):
        return commit_tree(repo, commit.tree, parents, edit(commit.message), env=author_of(repo, commit))
    raw = repo.objects.read(commit.oid)
    old = dict(reversed(commit_headers(raw)))
    lines = [f"tree {commit.tree}", *(f"parent {parent}" for parent in parents), f"author {old['author']}"]
    lines.append(f"committer {repo.git('var', 'GIT_COMMITTER_IDENT').text}")
    if "encoding" in old:
        lines.append(f"encoding {old['encoding']}")
    text = "\n".join([*lines, "", edit(decode(raw.partition(b"\n\n")[2]))])
    return repo.git("hash-object", "-w", "-t", "commit", "--stdin", feed=encode(text)).text


def author_of(repo: Repo, commit: Commit) -> dict[str, str]:
    """As variables for a commit that is to keep it."""
    person, _, date = dict(reversed(commit_headers(repo.objects.read(commit.oid))))["author"].rpartition("> ")
    name, _, email = person.rpartition(" <")
    return {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}


def is_signed(repo: Repo, commit: Commit) -> bool:
    return any(name.startswith("gpgsig") for name, _ in commit_headers(repo.objects.read(commit.oid)))


def _signer(repo: Repo, oid: str) -> str:
    # Without a list of signers, git does not even name an SSH key.
    ask = (
        "-c",
        f"gpg.ssh.allowedSignersFile={os.devnull}",
        "log",
        "-1",
        "--no-show-signature",
        "--format=%GK",
    )
    return repo.git(*ask, oid, "--", check=False).text


def merged_tree(repo: Repo, one: str, other: str) -> tuple[str | None, bool]:
    """The tree of their merge, and whether it is free of conflicts."""
    options = ("--write-tree", "--no-messages", "--allow-unrelated-histories")
    result = repo.git("merge-tree", *options, one, other, check=False)
    return next(iter(result.lines), None), result.ok
