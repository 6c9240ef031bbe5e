"""Version 0.2 kept uncommitted work as `refs/gtd/saved/<number>`, which `git push --mirror` would publish.

Such a commit's tree is the work tree. Its parents are HEAD, if there was one, and the index.
"""

import os

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.copies import saved_directory
from gtd_hooks.git.index import scratch_index, tree_entries
from gtd_hooks.git.kept import forget
from gtd_hooks.git.repo import Repo


def old_snapshots(repo: Repo) -> list[str]:
    return repo.git("for-each-ref", "--format=%(refname)", "refs/gtd/saved/").lines


def move_old_snapshots(repo: Repo) -> str | None:
    """Turn each into plain files, which we never delete. Returns what to tell the user."""
    refs, directory = old_snapshots(repo), os.path.join(saved_directory(repo), "from-0.2")
    for ref in refs:
        os.makedirs(saved_directory(repo), mode=0o700, exist_ok=True)
        snapshot = repo.objects.commit(repo.resolve(ref) or ref)
        head, index = [None, None, *snapshot.parents][-2:]
        target = os.path.join(directory, ref.rpartition("/")[2])
        _write_out(repo, head, snapshot.oid, target)
        _write_out(repo, head, index or head, f"{target}-staged")
        forget(repo, [ref])
    if not refs:
        return None
    return f"The copies of your work in refs/gtd/saved/ could be pushed, so they are now in {directory}"


def _write_out(repo: Repo, head: str | None, commit: str | None, directory: str) -> None:
    if paths := [change.path for change in changes_between(repo, head, commit) if change.status != "D"]:
        with scratch_index(repo) as index:
            index.put(tree_entries(repo, commit, paths))
            index.git("checkout-index", "--all", "--force", f"--prefix={directory}/")
