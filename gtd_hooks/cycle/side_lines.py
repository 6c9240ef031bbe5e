"""Other lines of the same cycle: those that were merged in, and those on a remote."""

from collections.abc import Iterator

from gtd_hooks.git.diffs import diff_between
from gtd_hooks.git.refs import remote_tips
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.machine.finishing import SideLine
from gtd_hooks.machine.reading import read_cycle
from gtd_hooks.machine.workflow import Workflow


def side_lines(repo: Repo, workflow: Workflow, cycle: Cycle, *, remotes: bool = False) -> Iterator[SideLine]:
    """Those that were merged in come first, oldest first."""
    tips: list[tuple[str, Commit | None, str | None]] = [
        (tip, merge, None) for merge in cycle.commits for tip in merge.parents[1:]
    ]
    if remotes and cycle.turns:
        tips += [(tip, None, name) for name, tip, message in remote_tips(repo) if _may_be_in_a_cycle(message)]
    known = {commit.likeness for commit in cycle.commits} if tips else set()
    tips.reverse()
    while tips:
        tip, merge, remote = tips.pop()
        other = read_cycle(workflow, repo.objects.history(tip), even_if_ended=True, resuming=True)
        if other.turns and _is_same_turn(repo, other.turns[0].commit, cycle.turns[0].commit):
            commits = [commit for commit in other.commits if commit.likeness not in known]
            known |= {commit.likeness for commit in commits}
            tips += [(parent, merge, remote) for commit in commits for parent in commit.parents[1:]]
            yield SideLine(other, commits, merge, remote)


def all_turns(repo: Repo, workflow: Workflow, cycle: Cycle) -> list[Turn]:
    """The cycle's turns, with those that were merged in standing where their merge does."""
    at: dict[str, list[Turn]] = {turn.commit.oid: [turn] for turn in cycle.turns}
    for line in side_lines(repo, workflow, cycle):
        assert line.merged_by
        at.setdefault(line.merged_by.oid, []).extend(line.turns)
    return [turn for commit in cycle.commits for turn in at.get(commit.oid, ())]


def _may_be_in_a_cycle(message: str) -> bool:
    subject = messages.subject_of(message)
    # A forge's "update branch" is a merge with no mark of ours.
    return bool(
        messages.parse_subject(subject) or messages.trailers_of(message) or subject.startswith("Merge ")
    )


def _is_same_turn(repo: Repo, one: Commit, other: Commit) -> bool:
    return one.oid == other.oid or (
        one.likeness == other.likeness
        and diff_between(repo, one.parent, one.oid) == diff_between(repo, other.parent, other.oid)
    )
