"""The diffs of single turns, as a person would read them."""

from __future__ import annotations

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.diffs import diff_between, unfiltered
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.review.view import CycleView


def last_diff(view: CycleView) -> str:
    last = view.cycle.last_turn
    return readable_diff(view.repo, last.commit) if last else ""


def hand_edits(view: CycleView) -> str:
    """What people have changed since an agent last took a turn. The request is no edit."""
    cycle = view.cycle
    last = next(
        (t.commit for t in reversed(cycle.turns) if t.follows_edge and t.source.kind == "prompt"), None
    )
    since = set(cycle.commits[cycle.commits.index(last) + 1 if last else 1 :])
    return "".join(
        readable_diff(view.repo, c) for c in cycle.peoples_commits if c in since and len(c.parents) < 2
    )


def readable_diff(repo: Repo, commit: Commit, without: str | None = None) -> str:
    """Its diff, with steering files as people see them, and not as a filter has encoded them."""
    changes = changes_between(repo, commit.parent, commit.oid) if repo.has_filters else []
    paths = [change.path for change in changes if change.path.startswith(STEERING_DIRECTORY)]
    old, new = (unfiltered(repo, side or repo.empty_tree, paths) for side in (commit.parent, commit.oid))
    return diff_between(repo, old, new, without=without)
