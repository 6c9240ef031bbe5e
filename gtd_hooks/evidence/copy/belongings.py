"""Sorting what a checkout has beside its commits: what the copy is lent, and what is left out."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import pathspec

from gtd_hooks.evidence.copy.files import directories_of
from gtd_hooks.git.refs import open_worktree, worktrees
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import ignored_entries, ignored_matching, untracked_entries

MOST_IN_A_FILE, MOST_IN_ALL = 16 << 20, 256 << 20

_DEPENDENCIES = re.compile(r"(^|/)(node_modules|vendor|\.bundle|[^/]+\.egg-info|\.yarn(/.*)?)$")
# As gitignore lines. No test needs the first kind. The second may be of other code than the commit's.
_BY_PRODUCTS = [
    *(
        "__pycache__/",
        "*.py[co]",
        "*cache/",
        ".*cache",
        ".hypothesis/",
        ".tox/",
        ".nox/",
        ".turbo/",
        ".gradle/",
    ),
    *("coverage/", "htmlcov/", ".nyc_output/", ".coverage", ".coverage.*", "coverage.xml", "junit*.xml"),
    *(
        "*.tsbuildinfo",
        "*.log",
        "*.swp",
        ".DS_Store",
        ".idea/",
        ".vscode/",
        ".claude/",
        ".aider*",
        ".direnv/",
    ),
]
_BUILT = ["target/", "build/", "dist/", "out/", ".next/", "*.o", "*.class"]
_BUILT_BY_TSC = (".js", ".mjs", ".cjs", ".d.ts", ".map")
_is_by_product = pathspec.GitIgnoreSpec.from_lines(_BY_PRODUCTS).match_file
_is_built = pathspec.GitIgnoreSpec.from_lines(_BUILT).match_file


@dataclass
class Belongings:
    """Each by its path from the root, with where it lies. That may be in the main work tree."""

    # Directories of installed packages, and those of them that are Python's virtual environments.
    packages: dict[str, str] = field(default_factory=dict)
    environments: dict[str, str] = field(default_factory=dict)
    # Ignored files that are copied in for a run: the small ones, and those that the check names.
    small: dict[str, str] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    # The other ignored files and directories.
    left_out: dict[str, str] = field(default_factory=dict)


def lenders_of(repo: Repo) -> list[str]:
    """A new work tree has nothing installed, so it borrows what it lacks from the main one."""
    main = next((tree.path for tree in worktrees(repo) if tree.is_there), repo.root)
    return list(dict.fromkeys([repo.root, os.path.realpath(main)]))


def belongings_of(repo: Repo, tracked: Collection[str], globs: Collection[str]) -> Belongings:
    """`tracked` are the commit's files."""
    found = Belongings()
    for root in lenders_of(repo):
        with open_worktree(repo, root) as lender:
            _add_dependencies(lender, found)
            _add_ignored(lender, tracked, globs, found)
    return found


def is_made_by_tools(path: str) -> bool:
    """A directory is named with a trailing slash."""
    return _is_by_product(path) or _is_built(path) or bool(_DEPENDENCIES.search(path.removesuffix("/")))


def files_below(top: str, skip: Collection[str] = ()) -> Iterator[str]:
    """Files and links. `skip` has the full paths of directories to leave out."""
    for directory, inner, names in os.walk(top):
        links = [name for name in inner if os.path.islink(f"{directory}/{name}")]
        inner[:] = [name for name in inner if f"{directory}/{name}" not in skip]
        yield from (f"{directory}/{name}" for name in [*names, *links])


def _add_dependencies(lender: Repo, found: Belongings) -> None:
    for path in untracked_entries(lender):
        source = os.path.realpath(lender.path(path))
        if os.path.isfile(os.path.join(source, "pyvenv.cfg")):
            found.environments.setdefault(path, source)
        elif _DEPENDENCIES.search(path) and _has_packages(source):
            found.packages.setdefault(path, source)


def _has_packages(directory: str) -> bool:
    """A test runner makes a node_modules for its cache alone."""
    is_for_node = directory.endswith("node_modules")
    names = os.listdir(directory) if os.path.isdir(directory) else []
    return any(name in (".bin", ".pnpm") or not (is_for_node and name[0] == ".") for name in names)


def _add_ignored(lender: Repo, tracked: Collection[str], globs: Collection[str], found: Belongings) -> None:
    elsewhere = tuple(
        f"{path}/" for path in [*found.packages, *found.environments, *lender.inner_work_trees()]
    )
    for path in ignored_matching(lender, globs):
        if not path.startswith(elsewhere):
            found.named.setdefault(path, lender.path(path))
    others = [
        entry
        for entry in ignored_entries(lender)
        if not f"{entry.removesuffix('/')}/".startswith(elsewhere)
        and not _is_by_product(entry)
        and entry.removesuffix("/") not in found.named
    ]
    _add_by_size(lender, _single_files_among(lender, others, tracked, found), found)


def _single_files_among(
    lender: Repo, entries: list[str], tracked: Collection[str], found: Belongings
) -> list[str]:
    """Those that lie beside tracked files, and are no build output. The rest is noted as left out."""
    directories = directories_of(tracked) | {""}
    with_typescript = {os.path.dirname(path) for path in tracked if re.search(r"(?<!\.d)\.[cm]?tsx?$", path)}
    files = []
    for entry in entries:
        path, parent = entry.removesuffix("/"), os.path.dirname(entry.removesuffix("/"))
        is_stale = _is_built(entry) or (path.endswith(_BUILT_BY_TSC) and parent in with_typescript)
        if parent in directories and not is_stale and os.path.isfile(lender.path(path)):
            files.append(path)
            continue
        # A rule such as `data/*` ignores a directory too, though git lists each file in it.
        while os.path.dirname(path) not in directories:
            path = os.path.dirname(path)
        found.left_out.setdefault(path, lender.path(path))
    return files


def _add_by_size(lender: Repo, files: list[str], found: Belongings) -> None:
    sizes = {path: _size_of(lender.path(path)) for path in files}
    room = MOST_IN_ALL
    for path in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[path]
        is_small = sizes[path] <= MOST_IN_A_FILE and room >= 0
        (found.small if is_small else found.left_out).setdefault(path, lender.path(path))


def _size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
