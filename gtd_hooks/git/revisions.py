"""Naming commits and ranges, and listing what they hold."""

from collections.abc import Sequence

from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo


def find_commit(repo: Repo, revision: str) -> str | None:
    """The commit that a user's `revision` names."""
    ask = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    found = repo.git(*ask, check=False)
    # For a range git fails, but still prints its ends.
    return found.text if found.ok and found.text.isalnum() else None


def commits_in(repo: Repo, revisions: Sequence[str]) -> list[str] | None:
    """As `git log` reads `revisions`, children before their parents. None if they are no range."""
    listing = repo.git("rev-list", "--topo-order", "--end-of-options", *revisions, "--", check=False)
    return listing.lines if listing.ok else None


def first_parents_since(repo: Repo, old: str | None, tip: str) -> list[str]:
    """Oldest first."""
    return repo.git("rev-list", "--first-parent", "--reverse", tip, *([f"^{old}"] if old else []), "--").lines


def remote_head(repo: Repo, url: str) -> str | None:
    return repo.git("ls-remote", "--", url, "HEAD", check=False).text.partition("\t")[0] or None


def published(repo: Repo) -> tuple[str, str | None] | None:
    """The URL of this clone's remote, and the newest commit of HEAD's that is known to be there."""
    remotes = repo.git("remote").lines
    if not remotes:
        return None
    tracked = repo.setting(f"branch.{repo.branch_name()}.remote")
    remote = next(name for name in (tracked, "origin", remotes[0]) if name in remotes)
    tips = repo.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/{remote}").lines
    shared = repo.git("merge-base", "HEAD", *tips, check=False).text if tips else ""
    return repo.setting(f"remote.{remote}.url") or "", shared or None


def paths_in(repo: Repo, commit: str | None) -> list[str]:
    """The files of a commit. With None, those of the work tree that are not ignored."""
    if commit:
        return repo.git("ls-tree", "-r", "-z", "--name-only", commit).fields
    return repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").fields


def has_commit_matching(repo: Repo, revisions: Sequence[str], pattern: str) -> bool:
    return bool(repo.git("rev-list", "-1", "--basic-regexp", f"--grep={pattern}", *revisions, "--").text)


def files_with(repo: Repo, tree: str, text: str) -> list[str]:
    found = repo.git("grep", "-lzIF", "-e", text.replace("\0", ""), tree, "--", check=False).fields
    return [name.removeprefix(f"{tree}:") for name in found]


def range_ends(repo: Repo, revisions: Sequence[str]) -> tuple[str, str] | None:
    """The two commits of a range such as A..B. None for anything else."""
    if any(revision.startswith("-") for revision in revisions):
        return None
    listing = repo.git("rev-parse", *revisions, "--", check=False)
    ends = sorted((line for line in listing.lines if line != "--"), key=lambda line: line[0] != "^")
    if not listing.ok or [end[0] == "^" for end in ends] != [True, False]:
        return None
    left, right = (find_commit(repo, end.removeprefix("^")) for end in ends)
    return (left, right) if left and right else None


def excluded_refs(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """The left end of a range, if it is named by a ref."""
    names = repo.git("rev-parse", "--symbolic-full-name", *revisions, "--").lines
    return [name.removeprefix("^") for name in names if name.startswith("^")]


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    return repo.git("merge-base", "--is-ancestor", older, newer, check=False).ok


def single_parent_commits(repo: Repo, *revisions: str) -> list[str]:
    return repo.git("rev-list", "--no-merges", *revisions, "--").lines


def merge_bases(repo: Repo, one: str, other: str) -> list[str]:
    return repo.git("merge-base", "--all", one, other, check=False).lines


def independent(repo: Repo, commits: Sequence[str]) -> list[str]:
    """Those that no other of them has in its history."""
    return repo.git("merge-base", "--independent", *commits).lines


def ancestry_path(repo: Repo, first: str, last: str) -> list[list[str]]:
    """The commits that lead from the one to the other, oldest first, each followed by its parents."""
    listing = repo.git("rev-list", "--parents", "--reverse", "--ancestry-path", f"{first}..{last}", "--")
    return [line.split() for line in listing.lines]


def commits_touching(repo: Repo, revisions: Sequence[str], path: str, most: int) -> list[str]:
    return repo.git("--literal-pathspecs", "rev-list", f"-{most}", *revisions, "--", path).lines


def entries_in(repo: Repo, commit: str) -> dict[str, list[str]]:
    """The mode and the id of each file, link and submodule, by its path."""
    rows = (row.partition("\t") for row in repo.git("ls-tree", "-r", "-z", commit).fields)
    return {path: details.split()[::2] for details, _, path in rows}


def files_in(repo: Repo, commit: str) -> dict[str, str]:
    """The id of each file, by its path. Links are left out."""
    return {path: oid for path, (mode, oid) in entries_in(repo, commit).items() if mode.startswith("100")}


def full_name(repo: Repo, revision: str) -> str | None:
    """The ref that `revision` is short for, if it is one."""
    ask = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
    return repo.git(*ask, check=False).text or None


def root_trees(repo: Repo, tips: Sequence[str]) -> dict[str, str]:
    """The tree of each commit that `tips` reach."""
    rows = repo.git("rev-list", "--no-commit-header", "--format=%H %T", *tips, "--").lines
    return dict(row.split() for row in rows)


def commit_dates(repo: Repo, tips: Sequence[str]) -> dict[str, int]:
    """The committer date of each commit that `tips` reach."""
    rows = map(str.split, repo.git("rev-list", "--timestamp", *tips, "--").lines)
    return {oid: int(date) for date, oid in rows}


def commits_adding(repo: Repo, tips: Sequence[str], path: str) -> list[str]:
    options = ("--format=%H", "--no-merges", "--full-history", "--no-renames", "--diff-filter=A")
    return repo.git("--literal-pathspecs", "log", *options, *tips, "--", path).lines


def commits_to_rebase(repo: Repo, onto: str, tip: str) -> list[str]:
    """Those that `git rebase` would pick, in its order."""
    options = ("--cherry-pick", "--right-only", "--no-merges", "--topo-order", "--reverse")
    return repo.git("rev-list", *options, f"{onto}...{tip}", "--").lines


def has_changed_word(repo: Repo, revisions: Sequence[str], path: str, word: str) -> bool:
    """Whether one of the commits adds `word` to the file, or removes it."""
    options = ("-1", "--format=%H", "--full-history", f"-S{word}")
    return bool(repo.git("--literal-pathspecs", "log", *options, *revisions, "--", path).stdout)


def holds(repo: Repo, content: str, path: str) -> bool:
    """Whether there is a file or a directory at `path`."""
    if path.split("/")[0] in ("", ".."):
        return False
    if content == STAGED:
        return bool(repo.git("--literal-pathspecs", "ls-files", "-z", "--", path).stdout)
    return repo.objects.info(f"{content}:{'' if path == '.' else path}") is not None


def read_blob(repo: Repo, content: str, path: str, most: int) -> bytes | None:
    """None if there is no such file. Of one over `most` bytes, only its being longer than that is told."""
    info = None if path.split("/")[0] in ("", "..") else repo.objects.blob_info(content, path)
    if info is None:
        return None
    return bytes(most + 1) if info.size > most else repo.read_file(info.oid, path)
