"""The files that a commit's .gitattributes has git merge in a special way."""

from collections.abc import Sequence

from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo

# With each of these, git finds at least the conflicts that it finds with no attribute.
_PLAIN = ("unspecified", "set", "unset", "text", "binary")


def merge_drivers(view: Repo, tree: str, paths: Sequence[str]) -> dict[str, str]:
    """The driver of each path that has one. `view` is sealed, and its merges never read this index."""
    # git 2.39 can read the attributes of a tree only through an index.
    index = {"GIT_INDEX_FILE": f"{view.git_dir}/attributes-index"}
    if not view.git("read-tree", tree, env=index, check=False).ok:
        return {}
    feed = encode("".join(f"{path}\0" for path in paths))
    rows = view.git("check-attr", "--cached", "-z", "--stdin", "merge", feed=feed, env=index).fields
    return {path: driver for path, driver in zip(rows[::3], rows[2::3], strict=True) if driver not in _PLAIN}
