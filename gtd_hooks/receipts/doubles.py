"""A `git pull` that merges keeps the author's own commits beside their approved copies. This names that."""

from dataclasses import replace

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import trailer_texts
from gtd_hooks.receipts.judging import Audited


def explain_doubles(view: Repo, results: list[Audited]) -> None:
    """Rewords faults, and changes no verdict."""
    merges = [result.commit for result in results if result.commit.parents[1:]]
    alike: dict[tuple[str, str], list[Audited]] = {}
    for result in results if merges else ():
        if len(result.commit.parents) == 1:
            alike.setdefault((view.tree_of(result.commit.parent), result.commit.tree), []).append(result)
    for twins in alike.values():
        by_receipts = sorted((twin.commit for twin in twins), key=lambda c: len(trailer_texts(c.message)))
        own, copy = by_receipts[0], by_receipts[-1]
        side = own is not copy and trailer_texts(copy.message) and _side_with(view, merges, copy.oid, own.oid)
        for twin in twins:
            if side and twin.flaw:
                text = f"a git pull or a merge has kept {own.oid[:7]} and its approved copy {copy.oid[:7]}"
                fix = f"To keep only the approved commits, the author runs: git rebase {side[:12]}"
                twin.flaw, twin.is_double = replace(twin.flaw, text=text, fix=fix), True


def _side_with(view: Repo, merges: list[Commit], one: str, other: str) -> str | None:
    """Of the first merge that has both commits, the parent that has only `one`."""
    joining = next((m for m in merges if all(is_ancestor(view, oid, m.oid) for oid in (one, other))), None)
    sides = (side for side in (joining.parents if joining else ()) if not is_ancestor(view, other, side))
    return next((side for side in sides if is_ancestor(view, one, side)), None)
