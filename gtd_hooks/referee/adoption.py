"""Which commits a cycle has adopted. A rebase changes their ids, so they go by their authors and dates."""

from __future__ import annotations

from binascii import crc32

from gtd_hooks.machine.messages import ADOPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit, Cycle

MOST_ADOPTED = 1000
NO_REF = "-"
# A rebase may also split commits.
_SLACK = 20


def adoption_trailer(commits: list[Commit], ref: str) -> str:
    """`commits` are oldest first. `ref` names the branch that they left, or is NO_REF."""
    return " ".join([str(len(commits)), commits[-1].oid[:12], ref, *dict.fromkeys(map(_mark, commits))])


def with_adopted(repo: Repo, cycle: Cycle) -> Cycle:
    words = cycle.turns[0].trailers.get(ADOPT, "").split() if cycle.turns else []
    if len(words) < 4 or not (words[0].isascii() and words[0].isdigit() and len(words[0]) < 5):
        return cycle
    (count, tip, ref, *marks), parent = words, cycle.turns[0].commit.parent
    if parent is None:
        return cycle
    most, own = min(int(count), MOST_ADOPTED), None
    if not parent.startswith(tip):
        from gtd_hooks.git.ancestry import off_the_trunk

        # The trunk may have a commit of the same author and date, as after a cherry-pick.
        own = off_the_trunk(repo, parent, [ref] if ref.startswith("refs/") else [], most + _SLACK)
        most = most if own is None else len(own)
    below = [commit for _, commit in zip(range(most), repo.objects.history(parent), strict=False)]
    known = set(marks)
    while below and _mark(below[-1]) not in known:
        below.pop()
    cycle.adopted = below[::-1]
    return cycle


def _mark(commit: Commit) -> str:
    return f"{crc32(f'{commit.time} {commit.author}'.encode(errors='replace')):08x}"
