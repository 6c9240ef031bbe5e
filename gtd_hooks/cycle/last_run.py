"""How a built-in check last ended in this work tree, for a turn that someone else than `gtd run` commits."""

from __future__ import annotations

from gtd_hooks.support import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

_FILE = "last-run"


def note_run(repo: Repo, head: str | None, trailers: dict[str, str]) -> None:
    storage.save(repo.own_file(_FILE), (head, trailers))


def run_at(repo: Repo, head: str | None) -> dict[str, str]:
    noted = storage.load(repo.own_file(_FILE))
    return noted[1] if noted and noted[0] == head else {}


def forget_run(repo: Repo) -> None:
    storage.discard(repo.own_file(_FILE))
