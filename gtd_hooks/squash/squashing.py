"""Turning a finished cycle into one commit. Every check comes before the one move of the ref."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NoReturn

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.loose_ends import unsquashed_below
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import require_verdict
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.commits import commit_tree
from gtd_hooks.git.index import staging
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since
from gtd_hooks.keeping import kept
from gtd_hooks.keeping.relocation import Relocation, finish_interrupted, relocate
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.permissions import as_declared, may_give_the_message
from gtd_hooks.machine.step import after_retry
from gtd_hooks.review.announce import own_message_hint
from gtd_hooks.squash.last_check import require_checked
from gtd_hooks.squash.new_commits import with_later_commits, write_series
from gtd_hooks.squash.plan import SquashOptions, plan_squash
from gtd_hooks.squash.refusing import (
    objections_to_squashing,
    require_no_marks,
    require_no_merge_of,
    require_no_objection,
    require_permission,
    require_whole,
)
from gtd_hooks.squash.summary import dry_run_report, report
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError


@dataclass(frozen=True)
class Squashed:
    """`commit` is HEAD afterwards."""

    commit: str
    report: str
    subject: str = ""


def squash(repo: Repo, options: SquashOptions) -> Squashed:
    require_permission(committer(repo), force=options.force)
    if not options.dry_run and (head := repo.head()) and (said := finish_interrupted(repo, kept.SQUASH)):
        return Squashed(head, said)
    require_no_operation(repo, "the squash")
    position = Position.at_head(repo)
    if not position.state.is_finale:
        if squashed := _with_a_closing_turn(position, options):
            return squashed
        has_just_ended = not position.mid_cycle and position.with_latest_cycle().cycle.turns
        if not has_just_ended:
            return _squash(
                unsquashed_below(position) or _nothing_to_squash(position),
                position.commit,
                options,
                is_below=True,
            )
    return _squash(position, position.commit, options)


def _with_a_closing_turn(position: Position, options: SquashOptions) -> Squashed | None:
    """If the uncommitted changes, or a person's own message, lead into a commit state."""
    repo, identity = position.repo, committer(position.repo)
    has_message = options.message is not None or options.edit
    if has_message and _needs_only_a_message(position):
        identity, paths = as_declared(position.workflow, identity), list[str]()
    elif identity.actor == position.state.actor and (closing := closing_paths(position)) is not None:
        paths = closing
    else:
        return None
    with staging(repo, position.commit, paths) as index:
        tree = index.write_tree()
    proposal = Proposal(identity, is_step=True, trailers={messages.MESSAGE: "given"} if has_message else {})
    facts = CommitFacts(repo, position.commit, tree, before=position)
    verdict = require_verdict(proposal, facts)
    if not (verdict.move and verdict.move.target.is_finale):
        return None
    return squash_closing_turn(repo, position.commit, tree, wording.compose("", verdict), {}, options)


def _needs_only_a_message(position: Position) -> bool:
    is_last = position.workflow.finale_after(position.state) is not None
    return is_last and may_give_the_message(position.state, committer(position.repo))


def _nothing_to_squash(position: Position) -> NoReturn:
    if position.cycle.under_way:
        raise GtdError(
            f'the cycle is not finished: it is at "{position.state.name}", which awaits {position.awaited}.\n'
            f"To see the ways on: {hints.gtd('status')}"
            + (f"\n{own_message_hint()}" if _needs_only_a_message(position) else "")
        )
    nothing = f'there is no cycle to squash: the state is "{position.state.name}", and no turn led here.'
    raise GtdError(nothing, *position.notices())


def closing_paths(position: Position, only: Collection[str] | None = None) -> list[str] | None:
    """If the uncommitted changes lead into a commit state: those that match the pattern that fires."""
    state = position.state
    closing = [e for e in state.edges if after_retry(position.workflow, position.cycle, e.target).is_finale]
    if not closing:
        return None
    changes = [p.change for p in pending_changes(position.repo) if only is None or p.change.path in only]
    edge = state.edge_fired_by(changes)
    return (
        [change.path for change in changes if edge.pattern.matches(change)]
        if edge in closing and edge
        else None
    )


def squash_closing_turn(
    repo: Repo,
    head: str | None,
    tree: str,
    message: str,
    author: Mapping[str, str],
    options: SquashOptions,
) -> Squashed:
    """Squash a cycle together with its closing turn, which is kept but never lands on the branch."""
    closing = commit_tree(repo, tree, [head], message, env=author, sign=False if options.dry_run else None)
    return _squash(Position(repo, closing), head, options)


def _squash(
    position: Position, head: str | None, options: SquashOptions, *, is_below: bool = False
) -> Squashed:
    position = position.with_latest_cycle()
    repo, cycle = position.repo, position.cycle
    require_whole(cycle, "squash")
    require_no_objection(position, cycle, objections_to_squashing(position, cycle), options)
    later = first_parents_since(repo, position.commit, head) if is_below and head else []
    on_top = list(map(repo.objects.commit, later))
    require_no_merge_of(repo, cycle, on_top)
    require_no_marks(position, (on_top or cycle.commits)[-1].oid)
    plan = plan_squash(position, head, on_top, options)
    if options.dry_run:
        return Squashed(cycle.commits[-1].oid, dry_run_report(plan, options))
    if not options.force:
        require_checked(plan, head, options)
    written = write_series(plan, options)
    new, said = with_later_commits(plan, written[-1]), report(plan, options, written)
    tip = head if later else position.commit
    move = Relocation(
        kept.SQUASH, head, new, tip, said, plan.closing, plan.left_out, later=len(later), length=len(written)
    )
    subject = repo.objects.commit(written[-1]).subject
    return Squashed(new, relocate(repo, move), subject)
