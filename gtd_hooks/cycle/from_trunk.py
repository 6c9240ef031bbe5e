"""Telling whether a change to a file came from the trunk, by a merge, a cherry-pick or a rebase."""

import contextlib
from collections.abc import Iterator
from itertools import chain

from gtd_hooks.git.process import GitError
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_touching, merge_bases
from gtd_hooks.git.sealed import merge_trees, sealed_view
from gtd_hooks.git.trunk import merge_targets

_MOST_COMMITS = 50


def not_from_the_trunk(repo: Repo, was: str, content: str, paths: list[str]) -> Iterator[str]:
    """`paths` differ between the commit `was` and `content`, which is a commit or STAGED."""
    refs, blob = [trunk.ref for trunk in merge_targets(repo)], repo.objects.blob_id
    forks = {ref: merge_bases(repo, was, ref)[:1] for ref in refs}
    for path in paths:
        # A merge may bring thousands of files, and most are just as the trunk's tip has them.
        tips = (blob(ref, path) for ref in refs for fork in forks[ref] if blob(fork, path) == blob(was, path))
        if blob(content, path) not in chain(tips, _from_the_trunk(repo, refs, was, path)):
            yield path


def _from_the_trunk(repo: Repo, refs: list[str], was: str, path: str) -> Iterator[str | None]:
    """Each version of `path` that the trunk could bring to `was`."""
    newer = list(map(repo.objects.commit, commits_touching(repo, [*refs, f"^{was}"], path, _MOST_COMMITS)))
    yield from (repo.objects.blob_id(commit.oid, path) for commit in newer)
    if not newer:
        return
    # The cycle may have changed the file too. Where we cannot merge, as in a partial clone, a person decides.
    with contextlib.suppress(GitError), sealed_view(repo) as view:
        for commit in newer:
            for base in dict.fromkeys([*merge_bases(repo, was, commit.oid), *commit.parents[:1]]):
                trees = (repo.tree_of(oid) for oid in (base, was, commit.oid))
                yield view.objects.blob_id(merge_trees(view, *trees).tree, path)
