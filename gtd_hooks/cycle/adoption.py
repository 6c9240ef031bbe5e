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


def adoption_trailer(commits: list[Commit], ref: str, base: Commit | None) -> str:
    """`commits` are oldest first, on top of `base`. `ref` names the branch that they left, or is NO_REF."""
    marks = [*dict.fromkeys(map(_mark, commits)), *([_mark_of_a_base(base)] if base else [])]
    return " ".join([str(len(commits)), commits[-1].oid[:12], ref, *marks])


def with_adopted(repo: Repo, cycle: Cycle) -> Cycle:
    words = cycle.turns[0].trailers.get(ADOPT, "").split() if cycle.turns else []
    if len(words) < 4 or not (words[0].isascii() and words[0].isdigit() and len(words[0]) < 5):
        return cycle
    (count, tip, ref, *marks), parent = words, cycle.turns[0].commit.parent
    if parent is None:
        return cycle
    most = min(int(count), MOST_ADOPTED)
    if parent.startswith(tip):
        found = [commit for _, commit in zip(range(most), repo.objects.history(parent), strict=False)]
    else:
        found = _after_a_rewrite(repo, parent, most, ref, marks)
    cycle.adopted = found[::-1]
    if not found:
        cycle.warning = (
            f"this cycle adopted {count} commit(s), up to {tip[:7]}, and none of them lies under it now. "
            "Unless they have landed, abandon it and adopt them again"
        )
    return cycle


def _after_a_rewrite(repo: Repo, parent: str, count: int, ref: str, marks: list[str]) -> list[Commit]:
    """Newest first. In doubt a commit counts as adopted, since one that does not is never reviewed."""
    from gtd_hooks.git.trunk import is_on_a_trunk, off_the_trunk

    # The trunk may have a commit of the same author and date, as after a cherry-pick.
    own = off_the_trunk(repo, parent, [ref] if ref.startswith("refs/") else [], count + _SLACK)
    below, known = [], set(marks)
    for _, commit in zip(
        range(count if own is None else len(own)), repo.objects.history(parent), strict=False
    ):
        if _mark_of_a_base(commit) in known:
            break
        below.append(commit)
    recognised = max((number + 1 for number, commit in enumerate(below) if _mark(commit) in known), default=0)
    if own is None and is_on_a_trunk(repo, parent):
        return below[:recognised]
    # Where the branch was adopted whole, or its base is found, all of it is the cycle's.
    is_bounded = own is not None and (ref != NO_REF or len(below) < len(own))
    return below if is_bounded else below[: max(recognised, count)]


def _mark(commit: Commit) -> str:
    return f"{crc32(f'{commit.time} {commit.author}'.encode(errors='replace')):08x}"


def _mark_of_a_base(commit: Commit) -> str:
    return f"^{crc32(f'{commit.time} {commit.author} {commit.subject}'.encode(errors='replace')):08x}"
