"""Refusing a squash that may not go ahead."""

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.marked_files import marks_left, places_of
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import for_people, marks_would_land, stop_here
from gtd_hooks.git.refs import remote_branches_with
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.trunk import trunks
from gtd_hooks.history.objections import explain_objection, objections
from gtd_hooks.machine import finishing, verdicts
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.finishing import Objection
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.permissions import refuse_squashing
from gtd_hooks.machine.step import is_later_half
from gtd_hooks.squash.plan import SquashOptions
from gtd_hooks.support.errors import GtdError

_BY_FORCE = {
    finishing.LATER_HALF: "To squash only the later turns",
    finishing.ON_THE_TRUNK: "To rewrite them anyway",
}


class Objected(GtdError):
    """The squash is refused for a reason that a person may overrule."""


def require_permission(identity: Identity, *, force: bool) -> None:
    refusal = refuse_squashing(identity, force=force)
    if refusal and refusal.reason == verdicts.IN_LOOP_TURN:
        raise GtdError("the squash is refused inside the agent's turn. Stop here: gtd-loop goes on to it.")
    if refusal:
        raise GtdError(*for_people(f"refused: {refusal.action}", identity))


def require_whole(cycle: Cycle, action: str) -> None:
    if cycle.cut_off:
        raise GtdError(
            f"cannot {action}: this shallow clone ends inside the cycle, so its base is unknown.\n"
            "To fetch the rest: git fetch --unshallow"
        )


def require_no_marks(position: Position, content: str) -> None:
    """Not even by force."""
    if left := places_of(marks_left(position.context(), content)):
        fact, way_on = marks_would_land(left)
        raise Objected(f"refusing to squash: {fact}", way_on)


def require_no_merge_of(repo: Repo, cycle: Cycle, later: list[Commit]) -> None:
    for merge in later:
        if any(is_ancestor(repo, cycle.work[0].oid, parent) for parent in merge.parents[1:]):
            raise GtdError(
                f"cannot squash: the later merge {merge.oid[:7]} has these turns on its other side too, "
                "so they would all stay.\nLeave the cycle as it is, or first flatten what lies on top of it: "
                f"git rebase {cycle.commits[-1].oid[:12]}"
            )


def objections_to_squashing(position: Position, cycle: Cycle) -> list[Objection]:
    if (broken := position.broken_off()) and is_later_half(position.workflow, position.cycle):
        return [Objection(finishing.LATER_HALF, text=position.broken_notice(broken))]
    found, repo = objections(position, cycle), position.repo
    pushed_to = remote_branches_with(repo, cycle.work[0].oid)
    if pushed_to and (shared := [t.name for t in trunks(repo) if t.remote and t.name in pushed_to]):
        found.append(Objection(finishing.ON_THE_TRUNK, text=shared[0]))
    return found


def require_no_objection(
    position: Position, cycle: Cycle, found: list[Objection], options: SquashOptions
) -> None:
    identity = committer(position.repo)
    if not refuse_squashing(identity, force=options.force, is_objected_to=bool(found)):
        return
    what = "squash half a cycle" if found[0].kind == finishing.LATER_HALF else "squash"
    reasons = "\n".join(explain_objection(position, cycle, objection) for objection in found)
    if refuse_squashing(identity, force=True):
        way_on = stop_here(identity, "human")
    else:
        way_on = [f"{_BY_FORCE.get(found[0].kind, 'To squash anyway')}: {options.again} --force"]
    raise Objected(f"refusing to {what}: {reasons}", *way_on)
