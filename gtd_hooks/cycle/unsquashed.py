"""A finished cycle that other commits have come on top of, before anyone squashed it."""

from itertools import islice

from gtd_hooks.cycle.position import Position, position_at
from gtd_hooks.git.trunk import is_on_a_trunk
from gtd_hooks.machine.messages import parse_subject
from gtd_hooks.machine.reading import LOOKBACK
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count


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
