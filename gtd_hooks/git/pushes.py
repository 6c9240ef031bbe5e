"""What git tells the pre-push hook."""

from collections.abc import Iterator
from typing import NamedTuple

from gtd_hooks.git.process import decode
from gtd_hooks.git.repo import Repo


class Update(NamedTuple):
    """`old` is None if the branch is new to the remote, or if this clone lacks its commit."""

    branch: str
    old: str | None
    new: str
    makes_the_branch: bool

    @property
    def revisions(self) -> list[str]:
        return [self.new, *([f"^{self.old}"] if self.old else [])]


def branch_updates(repo: Repo, lines: bytes) -> Iterator[Update]:
    """`lines` are the hook's input. Tags, other refs and deletions are left out."""
    for line in filter(None, decode(lines).split("\n")):
        _, new, ref, old = line.rsplit(" ", 3)
        if ref.startswith("refs/heads/") and (commit := repo.resolve(f"{new}^{{commit}}")):
            yield Update(ref.removeprefix("refs/heads/"), repo.resolve(old), commit, not old.strip("0"))
