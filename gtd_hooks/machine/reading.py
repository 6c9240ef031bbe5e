"""Reading the state, and the cycle that led to it, from first-parent history."""

from __future__ import annotations

from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Iterator

    from gtd_hooks.machine.cycle import Commit
    from gtd_hooks.machine.workflow import Workflow

# How far back a cycle that was broken off is noticed, and can be resumed.
LOOKBACK = 50

# What a commit is to a cycle. END is a turn into the initial state, and OTHER_END that of another workflow.
TURN, ASIDE, END, OTHER_END, ORDINARY = "turn", "aside", "end", "other end", "ordinary"


def walk(
    history: Iterable[Commit],
    role_of: Callable[[Commit], str],
    *,
    even_if_ended: bool = False,
    resuming: bool = False,
) -> Iterator[tuple[Commit, str]]:
    """The one rule for how far a cycle reaches. It gives each TURN and ASIDE, and then the commit beyond.

    `history` is newest first. `role_of` tells turns and ends from ORDINARY commits. A cycle whose last turn
    is an END is over, and is read only with `even_if_ended`. `resuming` reads it as a resume on top would.
    """
    merges, forgiven = 0, LOOKBACK if resuming else 0
    for commit in history:
        role = role_of(commit)
        if role == TURN or (role == END and even_if_ended):
            merges, forgiven, even_if_ended = 0, LOOKBACK if messages.RESUME in commit.trailers else 0, False
            yield commit, TURN
        elif role == ORDINARY and commit.is_aside:
            yield commit, ASIDE
        elif role == ORDINARY and commit.is_bare_merge and merges < LOOKBACK:
            merges += 1  # A trunk may be nothing but merges, so there is a limit.
            yield commit, ASIDE
        elif role == ORDINARY and forgiven:
            forgiven -= 1
            yield commit, ASIDE
        else:
            yield commit, role
            return


def roles_in(workflow: Workflow) -> Callable[[Commit], str]:
    def role_of(commit: Commit) -> str:
        named = messages.parse_subject(commit.subject)
        if named and workflow.declares(*named):
            return END if named[1] == workflow.initial.name else TURN
        return OTHER_END if named and named[1] in workflow.other_ends else ORDINARY

    return role_of


def roles_by_subject(ends: Container[str] = ()) -> Callable[[Commit], str]:
    """For when no workflow is known. `ends` are the initial states."""

    def role_of(commit: Commit) -> str:
        named = messages.parse_subject(commit.subject)
        return ORDINARY if named is None else END if named[1] in ends else TURN

    return role_of


def turns_in(walked: Iterable[tuple[Commit, str]]) -> Iterator[Commit]:
    return (commit for commit, role in walked if role == TURN)


def as_turn(workflow: Workflow, commit: Commit) -> Turn | None:
    named = messages.parse_subject(commit.subject)
    return Turn(commit, *named) if named and workflow.declares(*named) else None


def read_cycle(workflow: Workflow, history: Iterable[Commit], **how: bool) -> Cycle:
    """`history` and `how` are as for `walk`."""
    turns: list[Turn] = []
    commits: list[Commit] = []
    length, warning = 0, None
    for commit, role in walk(history, roles_in(workflow), **how):
        commits.append(commit)
        if role == TURN and (turn := as_turn(workflow, commit)):
            turns.append(turn)
            length = len(commits)
        elif role == ORDINARY and not turns:
            warning = _undeclared_warning(workflow, commit)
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
    recent, role_of = (
        (commit for _, commit in zip(range(LOOKBACK), history, strict=False)),
        roles_in(workflow),
    )
    breaker = None
    while True:
        role = END
        for commit, role in walk(recent, role_of):
            if role == TURN and breaker and (turn := as_turn(workflow, commit)):
                return BrokenOff(turn, breaker)
            if role == TURN and messages.ADOPT in commit.trailers:
                return None
        if role != ORDINARY:
            return None
        breaker = commit


def last_named_state(history: Iterable[Commit]) -> str | None:
    """The state that the newest subject names, for when there is no workflow to check it against."""
    last = next(turns_in(walk(history, roles_by_subject())), None)
    named = last and messages.parse_subject(last.subject)
    return named[1] if named else None


def choice_in(history: Iterable[Commit], ends: Container[str], **how: bool) -> str | None:
    """Which of `workflows` the cycle has chosen, before any is known. `ends` are the initial states."""
    turns = list(turns_in(walk(history, roles_by_subject(ends), **how)))
    return turns[-1].trailers.get(messages.WORKFLOW) if turns else None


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
