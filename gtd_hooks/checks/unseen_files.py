"""Files that a check may lean on, although no commit holds them."""

import os
from collections.abc import Iterator
from itertools import islice

import pathspec

from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.index import tree_entries, work_tree_entries
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import hidden_files, ignored_entries
from gtd_hooks.referee.check_commands import set_up_of
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.unchecked import untracked_code

# What tools make for themselves, as gitignore lines. These hold many files, and change all the time.
_MADE_BY_TOOLS = pathspec.GitIgnoreSpec.from_lines(
    [
        *("node_modules/", "venv/", ".venv/", ".nox/", ".tox/", "*.egg-info/"),
        *("__pycache__/", "*cache/", ".hypothesis/", "coverage/", "htmlcov/", ".coverage"),
        *("target/", "build/", "dist/", ".gradle/", ".next/", "*.py[co]", "*.o", "*.class", "*.tsbuildinfo"),
        *(".idea/", ".vscode/", ".claude/", ".aider*", "*.log", "*.swp", ".DS_Store"),
    ]
)
_MOST_IN_A_DIRECTORY = 1000


def ignored_files(repo: Repo) -> Iterator[str]:
    """Those that people or agents may have written."""
    for entry in ignored_entries(repo):
        if not _MADE_BY_TOOLS.match_file(entry):
            yield from islice(_walk(repo, entry), _MOST_IN_A_DIRECTORY) if entry.endswith("/") else [entry]


def hidden_edits(repo: Repo, head: str | None) -> list[str]:
    """Tracked files that differ from `head`, and that git has been told to overlook."""
    paths = hidden_files(repo)
    if not paths:
        return []
    on_disk, committed = work_tree_entries(repo, head, paths), tree_entries(repo, head, paths)
    return [path for path in paths if on_disk[path] != committed[path]]


def unseen_files(position: Position) -> list[str]:
    """Of ignored files, only those that steer tests, or were written during this cycle."""
    repo, cycle = position.repo, position.cycle
    runner = set_up_of(position.context(), position.commit)
    # Commit times are in whole seconds.
    began = cycle.commits[0].time + 1 if cycle.commits else float("inf")
    ignored = [
        path
        for path in ignored_files(repo)
        if runner.may_rest_on(path) or path in position.setup_paths or _changed_at(repo, path) >= began
    ]
    return [*hidden_edits(repo, position.commit), *ignored, *untracked_code(position, pending_changes(repo))]


def _walk(repo: Repo, top: str) -> Iterator[str]:
    for directory, inner, files in os.walk(repo.path(top)):
        relative = os.path.relpath(directory, repo.root)
        # A virtual environment may have any name.
        is_foreign = "pyvenv.cfg" in files or ".git" in [*inner, *files]
        inner[:] = sorted(name for name in inner if not (is_foreign or _MADE_BY_TOOLS.match_file(f"{name}/")))
        yield from (
            f"{relative}/{name}"
            for name in sorted(files)
            if not (is_foreign or _MADE_BY_TOOLS.match_file(name))
        )


def _changed_at(repo: Repo, path: str) -> float:
    try:
        return os.lstat(repo.path(path)).st_ctime
    except OSError:
        return 0
