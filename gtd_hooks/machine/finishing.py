"""Whether a cycle may finish: what stands against and against squashing it."""

from __future__ import annotations

from gtd_hooks.machine import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Protocol

    from gtd_hooks.machine.cycle import Commit, Cycle, Turn
    from gtd_hooks.machine.workflow import Workflow

    class EndFacts(Protocol):
        """What only the repository can tell of a cycle."""

        def faults(self) -> Iterator[tuple[Commit, str]]:
            """Each commit that a replay faults, oldest first, with the fault in words."""

        def was_rebased(self, commit: Commit) -> bool: ...

        def side_lines(self) -> Iterator[SideLine]: ...

        def is_empty(self, commit: Commit) -> bool: ...

        def was_undone(self, commit: Commit) -> bool: ...


ILLEGAL = "an illegal turn"
NEW_RULES = "rules that no person has accepted"
BROUGHT_IN = "code that an agent has brought in since the approval"
UNANSWERED_TURN = "a person's turn on another line, which nobody has answered"
UNANSWERED_REMARK = "a person's remark, which nobody has answered"
# These stand only against the squash, which finds them itself.
LATER_HALF = "only the later half of a cycle"
ON_THE_TRUNK = "turns that are on the remote's default branch"


class SideLine:
    """Another line of the same cycle. `commits` are those of `cycle` that our own line lacks.

    It came in by the merge `merged_by`, or else is only on the branch `remote`.
    """

    def __init__(
        self, cycle: Cycle, commits: list[Commit], merged_by: Commit | None, remote: str | None
    ) -> None:
        self.cycle = cycle
        self.commits = commits
        self.merged_by = merged_by
        self.remote = remote

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in self.cycle.turns if turn.commit in self.commits]


class Objection:
    """`commits` are those that it is about, and `line` is where they lie if not on ours.

    `text` is the fault, the notice or the branch's name that it quotes.
    """

    def __init__(
        self,
        kind: str,
        commits: Sequence[Commit] = (),
        text: str = "",
        line: SideLine | None = None,
    ) -> None:
        self.kind = kind
        self.commits = list(commits)
        self.text = text
        self.line = line


def objections(workflow: Workflow, cycle: Cycle, facts: EndFacts) -> list[Objection]:
    if not cycle.turns or cycle.cut_off:
        return []
    found = []
    if illegal := _first_illegal_turn(workflow, cycle, facts):
        found.append(illegal)
    for line in facts.side_lines():
        if said := [c for c in _unanswered_on(line, workflow, cycle, facts) if not _repeats_ours(cycle, c)]:
            found.append(Objection(UNANSWERED_TURN, said, line=line))
    # Until the cycle is at its end, the next prompt will have a remark, and the judge refuses each step.
    if cycle.state.is_finale or cycle.state.initial:
        found += _at_the_end(workflow, cycle, facts)
    return found


def _first_illegal_turn(workflow: Workflow, cycle: Cycle, facts: EndFacts) -> Objection | None:
    faults = dict(facts.faults())
    vouched_for = _checked_and_approved(workflow, cycle, faults) if faults else ()
    for commit, fault in faults.items():
        # Git drops a turn that a rebase has emptied, and the next one then seems out of place.
        if not (commit.oid in vouched_for and facts.was_rebased(commit)):
            return Objection(ILLEGAL, [commit], fault)
    return None


def _at_the_end(workflow: Workflow, cycle: Cycle, facts: EndFacts) -> Iterable[Objection]:
    if remarks := _bare_remarks(workflow, cycle, facts):
        yield Objection(UNANSWERED_REMARK, remarks[:1])
    if brought := _brought_in_since_the_approval(cycle):
        yield Objection(BROUGHT_IN, brought[:1])
    if cycle.tally.unaccepted:
        yield Objection(NEW_RULES, [cycle.tally.unaccepted])


def _checked_and_approved(workflow: Workflow, cycle: Cycle, faults: Iterable[Commit]) -> set[str]:
    """The commits that a legal run of a check has followed, and then a legal turn at the review."""
    review, illegal = cycle.last_review, {commit.oid for commit in faults}
    if review is None or review.commit.oid in illegal:
        return set()
    oids = [commit.oid for commit in cycle.commits[: cycle.commits.index(review.commit)]]
    runs = {run.commit.oid for run in cycle.runs_of(workflow.checks)} - illegal
    return set(oids[: max((number for number, oid in enumerate(oids) if oid in runs), default=0)])


def _brought_in_since_the_approval(cycle: Cycle) -> list[Commit]:
    """Before it, the approval itself waits for a check."""
    review = cycle.last_review
    later = cycle.commits[cycle.commits.index(review.commit) :] if review else []
    return [commit for commit in later if messages.BROUGHT_IN in commit.trailers]


def answers(workflow: Workflow, turn: Turn) -> bool:
    """An agent's work does, since its prompt has all that people said. So does a person's override."""
    if not turn.follows_edge:
        return not turn.is_resume
    return turn.source.kind == "prompt" and not workflow.states[turn.state].is_finale


def _unanswered_on(line: SideLine, workflow: Workflow, cycle: Cycle, facts: EndFacts) -> list[Commit]:
    if line.merged_by is None:
        theirs = set(line.cycle.peoples_commits)
        return [c for c in line.commits if c in theirs and len(c.parents) < 2 and not facts.was_undone(c)]
    if _is_answered(workflow, cycle, line.merged_by):
        return []
    turns = [
        t.commit for t in line.turns if t.is_persons and not _is_answered(workflow, line.cycle, t.commit)
    ]
    return turns + [commit for commit in _bare_remarks(workflow, line.cycle, facts) if commit in line.commits]


def _bare_remarks(workflow: Workflow, cycle: Cycle, facts: EndFacts) -> list[Commit]:
    """Asides that hold nothing but words, and that nobody has answered."""
    return [c for c in cycle.typed_asides if not _is_answered(workflow, cycle, c) and facts.is_empty(c)]


def _is_answered(workflow: Workflow, cycle: Cycle, commit: Commit) -> bool:
    later = set(cycle.commits[cycle.commits.index(commit) + 1 :])
    return any(answers(workflow, turn) for turn in cycle.turns if turn.commit in later)


def _repeats_ours(cycle: Cycle, commit: Commit) -> bool:
    """Whether it is a turn that we took too, from the same place and with nothing more said."""
    twins = (
        own
        for own in cycle.commits
        if (own.parents, own.tree, own.subject) == (commit.parents, commit.tree, commit.subject)
    )
    return any(messages.note_of(commit.message) in messages.note_of(twin.message) for twin in twins)
