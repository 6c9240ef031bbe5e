"""Listing, setting and deleting refs."""

from collections.abc import Iterator

from gtd_hooks.git.repo import Repo


def refs_matching(repo: Repo, *patterns: str) -> dict[str, str]:
    """The id at each, by its name."""
    return dict(
        row.split(" ")
        for row in repo.git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).lines
    )


def set_ref(repo: Repo, ref: str, oid: str) -> None:
    repo.git("update-ref", ref, oid)


def delete_refs(repo: Repo, refs: list[str]) -> None:
    if refs:
        repo.git("update-ref", "--stdin", feed="".join(f"delete {ref}\n" for ref in refs).encode())


def remote_branches_with(repo: Repo, commit: str) -> list[str]:
    """The remote-tracking branches that hold `commit`, such as `origin/topic`."""
    shape = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)"
    return [
        name for name in repo.git("for-each-ref", shape, "--contains", commit, "refs/remotes").lines if name
    ]


def remote_tips(repo: Repo) -> Iterator[tuple[str, str, str]]:
    """Each remote-tracking branch, with its tip and that commit's message."""
    shape = "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2) %(objectname) %(contents)%(end)%00"
    for row in repo.git("for-each-ref", shape, "refs/remotes").fields:
        if row.strip():
            name, tip, message = row.lstrip("\n").split(" ", 2)
            yield name, tip, message
