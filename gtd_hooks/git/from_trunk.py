"""Telling whether a change to a file came from the trunk, by a merge, a cherry-pick or a rebase."""

import contextlib
from collections.abc import Iterator

from gtd_hooks.git.ancestry import trunks
from gtd_hooks.git.process import GitError
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import merge_bases
from gtd_hooks.git.sealed import merge_trees, sealed_view

_MOST_COMMITS = 50


def not_from_the_trunk(repo: Repo, was: str, content: str, paths: list[str]) -> list[str]:
    """`paths` differ between the commit `was` and `content`, which is a commit or STAGED."""
    return [
        path for path in paths if repo.objects.blob_id(content, path) not in _from_the_trunk(repo, was, path)
    ]


def _from_the_trunk(repo: Repo, was: str, path: str) -> Iterator[str | None]:
    """Each version of `path` that the trunk could bring to `was`."""
    refs = trunks(repo).values()
    ask = ("--literal-pathspecs", "rev-list", f"-{_MOST_COMMITS}", *refs, f"^{was}", "--", path)
    newer = [repo.objects.commit(oid) for oid in repo.git(*ask).lines]
    yield from (repo.objects.blob_id(commit.oid, path) for commit in newer)
    if not newer:
        return
    # The cycle may have changed the file too. Where we cannot merge, as in a partial clone, a person decides.
    with contextlib.suppress(GitError), sealed_view(repo) as view:
        for commit in newer:
            for base in dict.fromkeys([*merge_bases(repo, was, commit.oid), *commit.parents[:1]]):
                trees = (repo.tree_of(oid) for oid in (base, was, commit.oid))
                yield view.objects.blob_id(merge_trees(view, *trees).tree, path)
