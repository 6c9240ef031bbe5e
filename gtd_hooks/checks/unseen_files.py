"""Files that a check may lean on, although no commit holds them."""

import os
from collections.abc import Iterator
from itertools import islice

from gtd_hooks.cycle.check_commands import set_up_of
from gtd_hooks.cycle.loose_ends import untracked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.copy.belongings import Belongings, is_made_by_tools
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.index import tree_entries, work_tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import hidden_files, ignored_entries

_MOST_IN_A_DIRECTORY = 1000


def ignored_files(repo: Repo) -> Iterator[str]:
    """Those that people or agents may have written."""
    for entry in ignored_entries(repo):
        if not is_made_by_tools(entry):
            yield from islice(_walk(repo, entry), _MOST_IN_A_DIRECTORY) if entry.endswith("/") else [entry]


def hidden_edits(repo: Repo, head: str | None) -> list[str]:
    """Tracked files that differ from `head`, and that git has been told to overlook."""
    paths = hidden_files(repo)
    if not paths:
        return []
    on_disk, committed = work_tree_entries(repo, head, paths), tree_entries(repo, head, paths)
    return [path for path in paths if on_disk[path] != committed[path]]


def unseen_files(position: Position) -> list[str]:
    """For a run in the work tree."""
    repo = position.repo
    ignored = _worth_naming(position, {path: repo.path(path) for path in ignored_files(repo)})
    return [*hidden_edits(repo, position.commit), *ignored, *untracked_code(position, pending_changes(repo))]


def lent_files(position: Position, belongings: Belongings) -> list[str]:
    """For a run in a copy, which has no other file that the commit lacks."""
    return sorted(_worth_naming(position, belongings.small | belongings.named))


def _worth_naming(position: Position, ignored: dict[str, str]) -> list[str]:
    """Those that steer the tests, or were written during this cycle. `ignored` says where each lies."""
    runner, cycle = (
        set_up_of(position.context().repo, position.context().check_commands(), position.commit),
        position.cycle,
    )
    # Commit times are in whole seconds.
    began = cycle.commits[0].time + 1 if cycle.commits else float("inf")
    return [
        path
        for path, file in ignored.items()
        if runner.may_rest_on(path) or path in position.setup_paths or _changed_at(file) >= began
    ]


def _walk(repo: Repo, top: str) -> Iterator[str]:
    for directory, inner, files in os.walk(repo.path(top)):
        relative = os.path.relpath(directory, repo.root)
        # A virtual environment may have any name.
        is_foreign = "pyvenv.cfg" in files or ".git" in [*inner, *files]
        inner[:] = sorted(name for name in inner if not (is_foreign or is_made_by_tools(f"{name}/")))
        yield from (
            f"{relative}/{name}" for name in sorted(files) if not (is_foreign or is_made_by_tools(name))
        )


def _changed_at(path: str) -> float:
    """Not its ctime, which moves when we hold it by a hard link during an agent's turn."""
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0
