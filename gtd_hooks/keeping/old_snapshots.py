"""Format 2 kept refs that may hold a person's uncommitted files, which `git push --mirror` would publish.

The tree of `refs/gtd/saved/<number>` is the work tree. Its parents are HEAD, if there was one, and the index.
`refs/gtd/kept/*-agent-*` are commits that an agent made for itself.
"""

import os
import tempfile

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index, tree_entries
from gtd_hooks.git.refs import delete_refs, refs_matching
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since
from gtd_hooks.keeping.copies import saved_directory, write_archive
from gtd_hooks.keeping.kept import kept_tips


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
        with scratch_index(repo) as index, tempfile.TemporaryDirectory(prefix="gtd-") as scratch:
            index.put(tree_entries(repo, commit, paths))
            index.write_files_to(scratch)
            write_archive(archive, {path: f"{scratch}/{path}" for path in paths})
