"""Reading the state, and the cycle that led to it, from first-parent history."""

from __future__ import annotations

from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    from gtd_hooks.machine.cycle import Commit
    from gtd_hooks.machine.workflow import Workflow

# How far back a cycle that was broken off is noticed, and can be resumed.
LOOKBACK = 50


def as_turn(workflow: Workflow, commit: Commit) -> Turn | None:
    named = messages.parse_subject(commit.subject)
    return Turn(commit, *named) if named and workflow.declares(*named) else None


def _ends_another_workflow(workflow: Workflow, commit: Commit) -> bool:
    named = messages.parse_subject(commit.subject)
    return named is not None and named[1] in workflow.other_ends


def read_cycle(
    workflow: Workflow, history: Iterable[Commit], *, even_if_ended: bool = False, resuming: bool = False
) -> Cycle:
    """Read `history`, newest first, only as far as the cycle reaches.

    A cycle whose last turn entered the initial state is over, and is read only with `even_if_ended`.
    `resuming` reads it as a resume on top of it would.
    """
    turns: list[Turn] = []
    commits: list[Commit] = []
    length = merges = 0
    forgiven = LOOKBACK if resuming else 0
    warning = None
    for commit in history:
        turn = as_turn(workflow, commit)
        if turn:
            if turn.state == workflow.initial.name and (turns or not even_if_ended):
                break
            turns.append(turn)
            length, merges = len(commits) + 1, 0
            forgiven = LOOKBACK if turn.is_resume else 0
        elif _ends_another_workflow(workflow, commit):
            break
        elif commit.is_bare_merge and merges < LOOKBACK:
            merges += 1  # A trunk may be nothing but merges, so there is a limit.
        elif not commit.is_aside:
            if not forgiven:
                warning = None if turns else _undeclared_warning(workflow, commit)
                break
            forgiven -= 1
        commits.append(commit)
    state = workflow.states[turns[0].state] if turns else workflow.initial
    turns.reverse()
    for previous, later in zip([None, *turns], turns, strict=False):
        later.follow(workflow, previous)
    return Cycle(state, turns, commits[:length][::-1], warning)


class BrokenOff:
    """An unfinished cycle's last turn, and the ordinary commit that came after it."""

    def __init__(self, turn: Turn, by: Commit) -> None:
        self.turn = turn
        self.by = by


def find_broken_off(workflow: Workflow, history: Iterable[Commit]) -> BrokenOff | None:
    """The unfinished cycle within the last LOOKBACK commits, if there is one."""
    breaker = None
    resumed = False
    for _, commit in zip(range(LOOKBACK), history, strict=False):
        turn = as_turn(workflow, commit)
        if turn is None:
            if _ends_another_workflow(workflow, commit):
                return None
            if not (resumed or commit.is_aside or commit.is_bare_merge):
                breaker = commit
        elif turn.state == workflow.initial.name:
            return None
        elif breaker:
            return BrokenOff(turn, breaker)
        elif messages.ADOPT in turn.trailers:
            return None
        else:
            resumed = turn.is_resume
    return None


def last_named_state(history: Iterable[Commit]) -> str | None:
    """The state that the newest subject names, for when there is no workflow to check it against."""
    for number, commit in enumerate(history):
        if not (commit.is_aside or (commit.is_bare_merge and number < LOOKBACK)):
            named = messages.parse_subject(commit.subject)
            return named[1] if named else None
    return None


def undeclared_name(workflow: Workflow, commit: Commit) -> str | None:
    """For a commit that is no turn: the name in its subject that keeps it from being one."""
    named = messages.parse_subject(commit.subject)
    return named and (f'actor "{named[0]}"' if named[1] in workflow.states else f'state "{named[1]}"')


def _undeclared_warning(workflow: Workflow, commit: Commit) -> str | None:
    unknown = undeclared_name(workflow, commit)
    return unknown and (
        f"commit {commit.oid[:7]} names the {unknown}, which this workflow does not declare, "
        f'so the state is "{workflow.initial.name}"'
    )


def choice_in(
    history: Iterable[Commit], ends: Container[str], *, even_if_ended: bool = False, resuming: bool = False
) -> str | None:
    """Which of `workflows` the cycle has chosen, before any is known. `ends` are the initial states."""
    first, merges = None, 0
    forgiven = LOOKBACK if resuming else 0
    for commit in history:
        if named := messages.parse_subject(commit.subject):
            if named[1] in ends and (first or not even_if_ended):
                break
            first, merges = commit, 0
            forgiven = LOOKBACK if messages.RESUME in commit.trailers else 0
        elif commit.is_bare_merge and merges < LOOKBACK:
            merges += 1
        elif not commit.is_aside:
            if not forgiven:
                break
            forgiven -= 1
    return first.trailers.get(messages.WORKFLOW) if first else None
