"""Saved copies of files that no commit holds, with their bytes and their modes.

They lie in the git directory. As git's objects they would pass through its filters, and a ref that kept them
alive would leave with `git push --mirror`. Under their own names, a test runner would find tests among them.
"""

import contextlib
import os
import shutil
import stat
import tarfile
import time
from collections.abc import Mapping
from pathlib import Path

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index, tree_entries
from gtd_hooks.git.refs import delete_refs, refs_matching
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since
from gtd_hooks.keeping.kept import kept_tips
from gtd_hooks.support.scratch import scratch_directory
from gtd_hooks.support.terminal import inline, shell_quote

# Large copies are counted apart, so that they push out no small one.
_MOST_SAVED, _MOST_LARGE, _LARGE_BYTES, _MOST_SAVED_DAYS = 100, 5, 4 << 20, 30
_MOST_IN_AN_ARCHIVE = 256 << 20
_RESTORE = """#!/bin/sh
# Usage: sh restore DIRECTORY. It puts the saved files there, and replaces none.
saved=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd) && cd -- "${1:?name a directory}" || exit 1
failed=0
back() {
    if [ -e "$2" ] || [ -L "$2" ]; then
        printf '%s is there, and stays. To replace it, move it away and run this again.\\n' "$3" >&2
        failed=1
    else
        ln -P "$saved/$1" "$2" 2>/dev/null || cp -pP "$saved/$1" "$2" || failed=1
    fi
}
"""


def save(repo: Repo, files: Mapping[str, str], shelf: str = "") -> str:
    """`files` has where each is held now, by its path in the work tree. Returns how to get them back.

    The copies on a `shelf` are counted apart from the others.
    """
    if not files:
        return ""
    if sum(os.lstat(held).st_size for held in files.values()) > _MOST_IN_AN_ARCHIVE:
        return save_as_links(repo, files, shelf)
    archive = _new_archive(repo, shelf)
    write_archive(archive, files)
    _forget_oldest(os.path.dirname(archive))
    if any(_is_in_the_way(repo, path) for path in files):
        return f"{_to_get(files)}, unpack this somewhere else: {inline(archive)}"
    return f"{_to_get(files)}: tar -xpf {shell_quote(archive)} -C {shell_quote(repo.root)}"


def save_as_links(repo: Repo, files: Mapping[str, str], shelf: str = "") -> str:
    """As `save`, but it takes no time or space, whatever their size. A script knows their names."""
    if not files:
        return ""
    archive = _new_archive(repo, shelf)
    directory = archive.removesuffix(".tar")
    os.mkdir(directory)
    os.unlink(archive)
    parents: dict[Path, int] = {}
    steps = []
    for number, (path, held) in enumerate(files.items()):
        try:
            os.link(held, f"{directory}/{number}", follow_symlinks=False)
        except OSError:
            shutil.copy2(held, f"{directory}/{number}", follow_symlinks=False)
        for parent, like in zip(Path(path).parents[:-1], Path(held).parents, strict=False):
            parents[parent] = parents.get(parent) or stat.S_IMODE(like.stat().st_mode)
        steps.append(f"back {number} {shell_quote(f'./{path}')} {shell_quote(inline(path))}\n")
    making = [f"mkdir -p -m {mode:o} {shell_quote(f'./{name}')}\n" for name, mode in sorted(parents.items())]
    Path(directory, "restore").write_bytes(
        os.fsencode("".join([_RESTORE, *making, *steps, "exit $failed\n"]))
    )
    _forget_oldest(os.path.dirname(directory))
    return f"{_to_get(files)}: sh {shell_quote(f'{directory}/restore')} {shell_quote(repo.root)}"


def _to_get(files: Mapping[str, str]) -> str:
    return f"To get {'it' if len(files) == 1 else 'them'} back"


def write_archive(path: str, files: Mapping[str, str]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, source in files.items():
            archive.add(source, name, recursive=False)


def saved_directory(repo: Repo) -> str:
    """All work trees share it, so that removing one of them removes no copy."""
    return os.path.join(repo.common_dir, "gtd", "saved")


def bytes_kept(repo: Repo) -> int:
    """A link to a file that is still in the work tree takes no space."""
    held = map(os.lstat, files_below(repo.own_file("holding")))
    return _size_of(saved_directory(repo)) + sum(status.st_size for status in held if status.st_nlink == 1)


def _is_in_the_way(repo: Repo, path: str) -> bool:
    """Whether a file has become a directory, or a directory a file."""
    target = Path(repo.path(path))
    return target.is_dir() or any(parent.is_file() for parent in target.parents)


def _copies_in(directory: str) -> dict[int, str]:
    """By number. Each is an archive or a directory."""
    numbers = {name: name.removesuffix(".tar") for name in os.listdir(directory)}
    return {
        int(number): os.path.join(directory, name) for name, number in numbers.items() if number.isdecimal()
    }


def _new_archive(repo: Repo, shelf: str) -> str:
    directory = str(Path(saved_directory(repo), shelf))
    for place in (saved_directory(repo), directory):
        os.makedirs(place, mode=stat.S_IRWXU, exist_ok=True)
    while True:
        archive = os.path.join(directory, f"{max(_copies_in(directory), default=0) + 1}.tar")
        # A loop in another work tree may take the number first.
        with contextlib.suppress(FileExistsError):
            Path(archive).touch(exist_ok=False)
            return archive


def _forget_oldest(directory: str) -> None:
    room, oldest = {False: _MOST_SAVED, True: _MOST_LARGE}, time.time() - _MOST_SAVED_DAYS * 24 * 3600
    for _, copy in sorted(_copies_in(directory).items(), reverse=True):
        with contextlib.suppress(FileNotFoundError):
            is_large = _size_of(copy) > _LARGE_BYTES
            room[is_large] -= 1
            if room[is_large] < 0 or os.path.getmtime(copy) < oldest:
                (shutil.rmtree if os.path.isdir(copy) else os.unlink)(copy)


def files_below(directory: str) -> list[str]:
    """Files and links."""
    found = []
    for parent, inner, names in os.walk(directory):
        links = [name for name in inner if os.path.islink(f"{parent}/{name}")]
        found += [f"{parent}/{name}" for name in [*names, *links]]
    return found


def _size_of(top: str) -> int:
    return sum(os.lstat(path).st_size for path in ([top] if os.path.isfile(top) else files_below(top)))


# Format 2 kept refs that may hold a person's uncommitted files, which `git push --mirror` would publish.
#
# The tree of `refs/gtd/saved/<number>` is the work tree. Its parents are HEAD, if any, and the index.
# `refs/gtd/kept/*-agent-*` are commits that an agent made for itself.


def old_snapshots(repo: Repo) -> list[str]:
    return list(refs_matching(repo, "refs/gtd/saved/", "refs/gtd/kept/*-agent-*"))


def move_old_snapshots(repo: Repo) -> str | None:
    """Turn each into archives, which we never delete. Returns what to tell the user."""
    refs, directory = old_snapshots(repo), os.path.join(saved_directory(repo), "from-0.2")
    if not refs:
        return None
    for place in (saved_directory(repo), directory):
        os.makedirs(place, mode=0o700, exist_ok=True)
    agents = {tip.ref: tip for tip in kept_tips(repo)}
    for ref in refs:
        if tip := agents.get(ref):
            base = tip.replaced_by and repo.resolve(tip.replaced_by)
            for commit in map(repo.objects.commit, first_parents_since(repo, base, tip.tip)):
                _write_out(repo, commit.parent, commit.oid, f"{directory}/agent-{commit.oid[:12]}.tar")
        else:
            snapshot, name = repo.objects.commit(repo.resolve(ref) or ref), ref.rpartition("/")[2]
            head, index = [None, None, *snapshot.parents][-2:]
            _write_out(repo, head, snapshot.oid, f"{directory}/{name}.tar")
            _write_out(repo, head, index or head, f"{directory}/{name}-staged.tar")
        delete_refs(repo, [ref])
    return f"The copies of your work under refs/gtd/ could be pushed, so they are now in {directory}"


def _write_out(repo: Repo, old: str | None, commit: str | None, archive: str) -> None:
    if paths := [change.path for change in changes_between(repo, old, commit) if change.status != "D"]:
        with scratch_index(repo) as index, scratch_directory() as scratch:
            index.put(tree_entries(repo, commit, paths))
            index.write_files_to(scratch)
            write_archive(archive, {path: f"{scratch}/{path}" for path in paths})
