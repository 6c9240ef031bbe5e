"""What changed: in the index, between commits, or in the work tree."""

from __future__ import annotations

from gtd_hooks.git.objects import STAGED
from gtd_hooks.machine.patterns import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gtd_hooks.git.process import Result
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit

_NAMES = ("--raw", "-z", "--no-renames", "--ignore-submodules=none")
PATCH = ("--patch", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv")
READABLE_PATHS = ("-c", "core.quotePath=false")
STATUS = ("--no-optional-locks", "status", "-z", "--untracked-files=all", "--no-renames")
_ABSENT = "000000"


def staged_changes(repo: Repo, parent: str | None, env: Mapping[str, str] | None = None) -> list[Change]:
    """What a commit of the index would change against `parent`."""
    return _parse(repo.git(*staged_query(parent or repo.empty_tree), env=env))


def staged_query(against: str) -> tuple[str, ...]:
    return "diff-index", "--cached", "--ita-invisible-in-index", *_NAMES, against, "--"


def changes_between(repo: Repo, old: str | None, new: str | None) -> list[Change]:
    ends = old or repo.empty_tree, new or repo.empty_tree
    # Only a full id means the same at every call.
    are_ids = all(len(end) == len(repo.empty_tree) and not end.strip("0123456789abcdef") for end in ends)
    return _parse((repo.git_once if are_ids else repo.git)("diff-tree", "-r", *_NAMES, *ends, "--"))


def changes_to(repo: Repo, old: str | None, content: str) -> list[Change]:
    """From `old` to `content`, which is a commit, a tree or STAGED."""
    return staged_changes(repo, old) if content == STAGED else changes_between(repo, old, content)


def changed_paths(repo: Repo, old: str | None, new: str | None) -> list[str]:
    """`new` may be STAGED."""
    return [change.path for change in changes_to(repo, old, new or repo.empty_tree)]


def touched_by(repo: Repo, commit: Commit) -> list[str]:
    return changed_paths(repo, commit.parent, commit.oid)


def renames_between(repo: Repo, old: str, new: str) -> dict[str, str]:
    """The new path of each file that was renamed."""
    # As many as a merge looks for.
    options = ("-r", "-z", "--name-status", "--find-renames", "-l7000", "--diff-filter=R")
    fields = repo.git("diff-tree", *options, old, new, "--").fields
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def bare_patch(repo: Repo, old: str, new: str) -> str:
    """With no lines of context."""
    return repo.unattributed("diff-tree", "-r", *PATCH, "--unified=0", old, new, "--").stdout.decode(
        errors="replace"
    )


def _parse(result: Result) -> list[Change]:
    fields = result.fields
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return [Change(raw[-1] if raw[-1] in "AD" else "M", path, raw) for raw, path in pairs]


class Pending:
    """An uncommitted change: `change` is the work tree against HEAD, `staged` the index against HEAD."""

    def __init__(self, change: Change, staged: Change | None, *, tracked: bool) -> None:
        self.change = change
        self.staged = staged
        self.tracked = tracked


def pending_changes(repo: Repo, *, submodule_edits: bool = False) -> list[Pending]:
    """Every uncommitted change, untracked files too, by path. This writes nothing, not even the index.

    `submodule_edits` adds submodules with edits inside them, which no commit here could hold, unless
    git is set to ignore those. Another work tree inside this one is no change.
    """
    submodules = f"--ignore-submodules={'untracked' if submodule_edits else 'dirty'}"
    found: dict[str, Pending] = {}
    for entry in repo.git(*STATUS, "--porcelain=v2", submodules).fields:
        if entry[0] == "1":
            if pending := _tracked_change(repo, entry):
                found[pending.change.path] = pending
        elif entry[0] == "u":
            path = entry.split(" ", 10)[10]
            found[path] = Pending(Change("M", path), None, tracked=True)
        elif entry[0] == "?":
            path = entry[2:].removesuffix("/")
            if path in found:
                found[path].change = Change("M", path)
            else:
                found[path] = Pending(Change("A", path), None, tracked=False)
    return [found[path] for path in sorted(found.keys() - repo.inner_work_trees())]


def _tracked_change(repo: Repo, entry: str) -> Pending | None:
    _, codes, submodule, in_head, _, in_work_tree, _, _, path = entry.split(" ", 8)
    if codes[0] != ".":
        staged = Change(codes[0] if codes[0] in "AD" else "M", path)
    elif in_head == in_work_tree == _ABSENT:
        return None
    elif (
        submodule.startswith("S.M")
        and not repo.git(*STATUS, "--porcelain=v2", "--", f":(literal){path}").stdout
    ):
        return None  # Git is set to ignore the edits inside it.
    else:
        staged = None
    kind = "A" if in_head == _ABSENT else "D" if "D" in codes else "M"
    return Pending(Change(kind, path), staged, tracked=True)


def pending_paths(repo: Repo, *, tracked_only: bool = False) -> list[str]:
    return [entry.change.path for entry in pending_changes(repo) if entry.tracked or not tracked_only]


def ignored_paths(repo: Repo, paths: list[str]) -> list[str]:
    """Those of `paths` that git would not pick up. A directory is named with a trailing slash."""
    feed = "".join(f"./{path}\0" for path in paths).encode(errors="surrogateescape")
    found = repo.git("check-ignore", "--stdin", "-z", feed=feed, check=False).fields
    return [path.removeprefix("./") for path in found]


def paths_where_changed(repo: Repo, word: str, old: str | None, content: str | None) -> list[str]:
    """Files with `word` in a changed line. `content` is a commit, a tree, STAGED, or None for the disk."""
    ends = [old or repo.empty_tree, *([] if content in (STAGED, None) else [str(content)])]
    command = ["diff-tree", "-r"] if ends[1:] else ["diff-index", *(["--cached"] if content else [])]
    return repo.git(*command, "-z", "--name-only", "--no-renames", "--text", f"-G{word}", *ends, "--").fields
