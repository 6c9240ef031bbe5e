"""What the squash of a cycle would be. Working that out changes nothing."""

from __future__ import annotations

from dataclasses import dataclass

from gtd_hooks.git.ancestry import Foundation, foundation_of
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.receipts.collecting import Collected, collect_receipts
from gtd_hooks.receipts.policy import policy_on
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.squashed_tree import squashed_tree
from gtd_hooks.squash.message import drafted, with_co_authors
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.templates.values import RenderError


@dataclass(frozen=True)
class SquashOptions:
    message: str | None = None
    edit: bool | None = None
    force: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class Plan:
    """`position` is at the cycle's tip, which may be a closing turn that is not on the branch.

    `closing` are that turn's paths. `approvals` is None where the project asks for none.
    """

    position: Position
    cycle: Cycle
    foundation: Foundation
    tree: str
    draft: str
    left_out: list[str]
    closing: list[str]
    approvals: Collected | None


def plan_squash(position: Position, cycle: Cycle, head: str | None, options: SquashOptions) -> Plan:
    repo, tip = position.repo, cycle.commits[-1]
    draft, files_read = _draft(position, cycle, options)
    foundation = foundation_of(repo, cycle)
    message_files = files_read.intersection(_closing_turns_paths(repo, cycle))
    tree, left_out = squashed_tree(repo, foundation.tree, tip.tree, cycle.state, message_files)
    approvals = None
    if policy := policy_on(position, foundation.tree):
        approvals = (
            Collected([], [])
            if options.force
            else collect_receipts(position, cycle, policy, foundation, tree)
        )
    closing = [change.path for change in changes_between(repo, head, tip.oid)] if head != tip.oid else []
    draft = with_co_authors(repo, draft, cycle)
    return Plan(position, cycle, foundation, tree, draft, left_out, closing, approvals)


def _draft(position: Position, cycle: Cycle, options: SquashOptions) -> tuple[str, set[str]]:
    """The message so far, and the files that its template read."""
    if not position.state.is_finale:
        return (drafted(position, cycle) if options.message is None else options.message), set()
    context = position.context()
    try:
        rendered = context.content()
    except RenderError as error:
        if options.message is None and not options.edit:
            raise GtdError(f'{error}\nOr give the message yourself: {hints.gtd_squash()} -m "..."') from None
        rendered = drafted(position, cycle)
    return (rendered if options.message is None else options.message), context.files_read


def _closing_turns_paths(repo: Repo, cycle: Cycle) -> list[str]:
    closing = (cycle.last_turn or cycle.turns[0]).commit
    return [change.path for change in changes_between(repo, closing.parent, closing.oid)]
