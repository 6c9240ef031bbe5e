"""The work tree as a commit that no ref points to."""

import os
from pathlib import PurePosixPath

from gtd_hooks.git.commits import internal_commit
from gtd_hooks.git.index import require_no_conflict, scratch_index
from gtd_hooks.git.repo import Repo

# Nobody means to commit these, even where git does not ignore them.
_INSTALLED_OR_CACHED = ("--exclude=node_modules", "--exclude=__pycache__", "--exclude=*.egg-info")


def snapshot(repo: Repo, head: str) -> str:
    """With each edit, and each new file that git does not ignore. If there is none, that is `head`."""
    require_no_conflict(repo)
    with scratch_index(repo, copy=True) as index:
        index.git("add", "--update", "--sparse")
        new = index.git("ls-files", "-z", "--others", "--exclude-standard", *_INSTALLED_OR_CACHED).fields
        environments = tuple(
            f"{PurePosixPath(p).parent}/" for p in new if os.path.basename(p) == "pyvenv.cfg"
        )
        # Git names another repository by its directory.
        index.add([path for path in new if not (path.endswith("/") or path.startswith(environments))])
        tree = index.write_tree()
    if tree == repo.tree_of(head):
        return head
    return internal_commit(repo, tree, [head], "The work tree", repo.objects.commit(head).time)
