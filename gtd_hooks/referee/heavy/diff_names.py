"""The names in templates that are diffs."""

from __future__ import annotations

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.heavy.diffs import diff_between, diff_to_work_tree, unfiltered
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.heavy.rounds import diff_base, last_review


def process_diff(context: Context) -> str:
    return _diff_from(context, diff_base(context))


def round_diff(context: Context) -> str:
    return _diff_from(context, last_review(context) or diff_base(context), STEERING_DIRECTORY)


def _diff_from(context: Context, start: str, without: str | None = None) -> str:
    if context.files:
        return diff_between(context.repo, start, context.files, without=without)
    return diff_to_work_tree(context.repo, start, without=without)


def last_diff(context: Context) -> str:
    last = context.cycle.last_turn
    return readable_diff(context.repo, last.commit) if last else ""


def hand_edits(context: Context) -> str:
    """What people have changed since an agent last took a turn. The request is no edit."""
    cycle = context.cycle
    last = next(
        (t.commit for t in reversed(cycle.turns) if t.follows_edge and t.source.kind == "prompt"), None
    )
    since = set(cycle.commits[cycle.commits.index(last) + 1 if last else 1 :])
    return "".join(
        readable_diff(context.repo, c) for c in cycle.peoples_commits if c in since and len(c.parents) < 2
    )


def readable_diff(repo: Repo, commit: Commit, without: str | None = None) -> str:
    """Its diff, with steering files as people see them, and not as a filter has encoded them."""
    changes = changes_between(repo, commit.parent, commit.oid) if repo.has_filters else []
    paths = [change.path for change in changes if change.path.startswith(STEERING_DIRECTORY)]
    old, new = (unfiltered(repo, side or repo.empty_tree, paths) for side in (commit.parent, commit.oid))
    return diff_between(repo, old, new, without=without)
