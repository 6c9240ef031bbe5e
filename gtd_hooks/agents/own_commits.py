"""What has happened to HEAD during an agent's turn. Whatever they claim, its own commits are its one turn."""

import time
from itertools import takewhile

from gtd_hooks.agents.turn import LEAVE, OpenTurn
from gtd_hooks.cycle.position import position_at
from gtd_hooks.git.changes import touched_by
from gtd_hooks.git.commits import move_head
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since, is_ancestor
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, few, labelled, say, shell_quote

# Marks the moves of HEAD that the loop's agent makes, in the reflog.
REFLOG_ACTION = "gtd-loop agent"


class TurnIsOver(GtdError):
    """HEAD is no longer where the turn could be taken."""


def is_still_due(repo: Repo, turn: OpenTurn) -> bool:
    """Whether the cycle stands where it did, whatever asides or a rebase have done to HEAD."""
    head = repo.head()
    is_same_cycle = head == turn.head or _turns_at(repo, head) == _turns_at(repo, turn.head)
    return is_same_cycle and repo.branch() == turn.branch


def follow_head(repo: Repo, turn: OpenTurn) -> str | None:
    """Where a person may have moved HEAD, it stays. Returns it, if the turn is still due there."""
    _require_branch(repo, turn)
    if not is_still_due(repo, turn):
        raise TurnIsOver(
            f"HEAD moved away from {(turn.head or '')[:7]} while the agent worked, so no turn was taken.\n"
            f"Its edits stay. Look at `git reflog`, then {turn.holder.again}."
        )
    return repo.head()


def take_back_own_commits(repo: Repo, turn: OpenTurn, ended_at: int | None) -> str | None:
    """Leave all that the agent committed uncommitted. Returns HEAD, which asides may have moved on."""
    _require_branch(repo, turn)
    tip = repo.head()
    if tip is None or tip == turn.head:
        return tip
    commits = [repo.objects.commit(oid) for oid in first_parents_since(repo, turn.head, tip)]
    if _may_be_a_persons_move(repo, turn, commits, ended_at):
        _warn_of_swept_files(repo, turn, commits)
        return follow_head(repo, turn)
    others = _not_the_agents(repo, turn, commits)
    asides = list(takewhile(lambda c: c in others and (c.is_aside or c.is_bare_merge), commits))
    base = asides[-1].oid if asides else turn.head
    commits, others = commits[len(asides) :], others[len(asides) :]
    if base == tip:
        return base
    require_no_operation(repo, "the agent's turn")
    if not others:
        turn.notes += map(_note_of, commits)
        turn.store(repo)
    # No ref keeps the commits: they may hold a person's files, and a ref can be pushed. The reflog has them.
    move_head(repo, tip, base, "judge the agent's commits as one turn")
    if others:
        # Nothing that may be a person's becomes the agent's, and no turn that may be forged stands.
        lines = [
            "a commit that is not the agent's came in while it worked, so no turn was taken:",
            *labelled("commits", [commit.label for commit in others]),
            f"All that was committed is uncommitted again. To have it back: git reset --soft {tip[:12]}",
            f"Look at that, then {turn.holder.again}.",
        ]
        raise TurnIsOver(*lines)
    did = f"made {count(len(commits), 'commit')} of its own, up to" if commits else "moved HEAD to"
    say(f"The agent {did} {tip[:7]}. The changes count as its one turn.")
    return base


def _require_branch(repo: Repo, turn: OpenTurn) -> None:
    if repo.branch() == turn.branch:
        return
    was, head = (turn.branch or turn.head or "").removeprefix("refs/heads/"), repo.head()
    now = repo.branch_name() or f"the detached commit {(head or '')[:7]}"
    back = f"git switch {'' if turn.branch else '--detach '}{shell_quote(was)}"
    if head and turn.head and head != turn.head and is_ancestor(repo, turn.head, head):
        back = f"git switch --detach && git reset --soft {turn.head[:12]} && {back}"
    elif head != turn.head:
        back += " --merge"
    raise TurnIsOver(
        f"the agent left {was} for {now}, so no turn was taken. Its work is there.",
        f"To bring it back, uncommitted: {back}",
        f"Then, to make it part of the agent's turn, {turn.how_to_include}",
    )


def _may_be_a_persons_move(repo: Repo, turn: OpenTurn, commits: list[Commit], ended_at: int | None) -> bool:
    if turn.holder.is_the_loop:
        moves = repo.recent_moves(1)
        return not (ended_at is None or (moves and moves[0][1].startswith(REFLOG_ACTION)))
    if not (commits and turn.head):
        return True
    # A transcript that is being written now does not tell when the work ended.
    if ended_at is not None and not commits[-1].time * 10**9 < ended_at < time.time_ns():
        return True
    old, new = repo.objects.commit(turn.head), commits[0]
    if (old.parents, old.subject) == (new.parents, new.subject) and old.tree != new.tree:
        return ended_at is not None  # An amend has put files into an earlier turn.
    # A person sits beside a session. They may ask for a rebase, or use one of the ways out.
    first = next((commit for commit in commits if not commit.is_aside), None)
    is_a_way_out = first is not None and not messages.follows_edge(first.trailers)
    return is_a_way_out or not is_ancestor(repo, turn.head, commits[-1].oid)


def _warn_of_swept_files(repo: Repo, turn: OpenTurn, commits: list[Commit]) -> None:
    left_out = set(turn.chosen(LEAVE))
    began = turn.before.time // 10**9 if turn.before else 0
    for commit in commits:
        if left_out and commit.time >= began and _actor_of(commit) == turn.actor:
            paths = left_out & set(touched_by(repo, commit))
            if paths:
                say(f"gtd: warning: the turn {commit.oid[:7]} holds {few(sorted(paths))}, which was yours.")


def _not_the_agents(repo: Repo, turn: OpenTurn, commits: list[Commit]) -> list[Commit]:
    if not turn.holder.is_the_loop:
        return _by_a_person_beside_the_session(repo, turn, commits)
    # A client may drop our mark from its shell's environment, but then the hooks still name its actor.
    actions = dict(repo.recent_moves(2 * len(commits) + 20))
    unmarked = [c for c in commits if not actions.get(c.oid, REFLOG_ACTION).startswith(REFLOG_ACTION)]
    return [commit for commit in unmarked if _actor_of(commit) != turn.actor]


def _by_a_person_beside_the_session(repo: Repo, turn: OpenTurn, commits: list[Commit]) -> list[Commit]:
    position = position_at(repo, turn.head)
    states = position.workflow.states.values() if position else ()
    people = {state.actor for state in states if state.awaits_person}
    return [
        commit
        for commit in commits
        if commit.is_aside
        or commit.is_bare_merge
        or (_actor_of(commit) in people and messages.AGENT not in commit.trailers)
    ]


def _turns_at(repo: Repo, head: str | None) -> list[tuple[int, str]] | None:
    """The turns that led there, as far as a rebase leaves them alone."""
    position = position_at(repo, head)
    if position is None:
        return None
    return [(turn.commit.time, turn.commit.subject) for turn in position.cycle.turns if not turn.is_resume]


def _actor_of(commit: Commit) -> str | None:
    named = messages.parse_subject(commit.subject)
    return named[0] if named else None


def _note_of(commit: Commit) -> str:
    return messages.note_of(commit.message) if _actor_of(commit) else commit.message.strip()
