"""What is left undone: code that no check has seen, and a cycle that nobody has squashed."""

from collections.abc import Collection
from itertools import islice

from gtd_hooks.cycle.position import Position, position_at
from gtd_hooks.cycle.refusals import changed_since_check
from gtd_hooks.cycle.runs import find_unchecked, last_runs
from gtd_hooks.git.changes import Pending, changed_paths, pending_paths
from gtd_hooks.git.trunk import is_on_a_trunk
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.messages import parse_subject
from gtd_hooks.machine.reading import LOOKBACK
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, few


def check_to_repeat(position: Position) -> str | None:
    """Where an approval is awaited: the check that must run again first."""
    if not (position.state.takes_approval and position.commit):
        return None
    unchecked = find_unchecked(position.repo, position.workflow, position.cycle, position.commit)
    return unchecked.check.script if unchecked else None


def unchecked_code(
    position: Position,
    cycle: Cycle,
    content: str | None,
    *,
    uncommitted: Collection[str] = (),
    ignore: Collection[str] = (),
    finishing: bool = False,
) -> str | None:
    """Says so, if the code in `content` is not what the cycle's last check saw."""
    repo, workflow, checks = position.repo, position.workflow, position.workflow.checks
    has_left_a_check = any(turn.source.name in checks and not turn.is_resume for turn in cycle.turns)
    if content is None or not (has_left_a_check or (finishing and checks)):
        return None
    if unchecked := find_unchecked(repo, workflow, cycle, content, uncommitted, ignore):
        way_on = f". To check it: {hints.gtd('run')}" if check_to_repeat(position) else ""
        return changed_since_check(unchecked) + way_on
    if last_runs(repo, workflow, cycle):
        return None
    paths = {*changed_paths(repo, cycle.base, content), *uncommitted}
    code = workflow.code_among(paths.difference(ignore))
    return f"code has changed, and no check has run in this cycle: {few(code)}" if code else None


def untracked_code(position: Position, pending: list[Pending]) -> list[str]:
    """Files that tests here can lean on, and that a clone will lack."""
    paths = (entry.change.path for entry in pending if not entry.tracked)
    return [p for p in paths if not p.startswith(STEERING_DIRECTORY) and p not in position.config.setup_paths]


def edited_code(position: Position) -> list[str]:
    """Tracked code with uncommitted edits, which a run would see and no commit holds."""
    return position.workflow.code_among(pending_paths(position.repo, tracked_only=True))


# A finished cycle that other commits have come on top of, before anyone squashed it.


def unsquashed_below(position: Position) -> Position | None:
    """The newest one under the latest cycle. One that the trunk has is there to stay."""
    repo, cycle = position.repo, position.with_latest_cycle().cycle
    for commit in islice(repo.objects.history(cycle.base if cycle.commits else position.commit), LOOKBACK):
        if (named := parse_subject(commit.subject)) and named[1] in position.workflow.ends:
            ended = position_at(repo, commit.oid)
            if ended is None or is_on_a_trunk(repo, commit.oid):
                return None
            if len((found := ended.with_latest_cycle()).cycle.turns) > 1:
                return found
    return None


def unsquashed_notice(position: Position) -> str | None:
    found = unsquashed_below(position)
    if found is None:
        return None
    turns, end = count(len(found.cycle.turns), "turn"), found.cycle.commits[-1].oid[:7]
    return f"a cycle of {turns} ended at {end}, and is not squashed. To squash it: {hints.gtd_squash()}"
