"""Turning a finished cycle into one commit. Every check comes before the one move of the ref."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gtd_hooks.git import ancestry, kept
from gtd_hooks.git.changes import changes_between, pending_changes
from gtd_hooks.git.index import staging
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.relocation import Relocation, finish_interrupted, relocate
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.writing import commit_tree
from gtd_hooks.history.objections import objections
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.machine.judge import as_declared
from gtd_hooks.machine.step import after_retry
from gtd_hooks.receipts.approving import signed
from gtd_hooks.receipts.collecting import collect_receipts
from gtd_hooks.receipts.format import Receipt
from gtd_hooks.receipts.policy import policy_on
from gtd_hooks.referee.announce import own_message_hint
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import require_verdict
from gtd_hooks.referee.squashed_tree import squashed_tree
from gtd_hooks.referee.unchecked import unchecked_code, untracked_code
from gtd_hooks.squash import message as squash_message
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, few, labelled
from gtd_hooks.templates.values import RenderError


@dataclass(frozen=True)
class SquashOptions:
    message: str | None = None
    edit: bool | None = None
    force: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class Squashed:
    """`commit` is HEAD afterwards."""

    commit: str
    report: str
    subject: str = ""


class NeedsForce(GtdError):
    """The squash is refused for a reason that a person may overrule."""


def squash(repo: Repo, options: SquashOptions) -> Squashed:
    if repo.environment.get(LOOP_TURN):
        raise GtdError("the squash is refused inside the agent's turn. Stop here: gtd-loop goes on to it.")
    if not options.dry_run and (head := repo.head()) and (report := finish_interrupted(repo, kept.SQUASH)):
        return Squashed(head, report)
    require_no_operation(repo, "the squash")
    position = Position.at_head(repo)
    if position.state.is_finale:
        return _squash(position, position.commit, options)

    identity = repo.committer()
    has_message = options.message is not None or options.edit
    paths = closing_paths(position) if identity.actor == position.state.actor else None
    needs_only_a_message = position.workflow.finale_after(position.state) and not identity.is_agent
    if needs_only_a_message and has_message and identity.actor != position.state.actor:
        identity, paths = as_declared(position.workflow, identity), []
    if paths is not None:
        with staging(repo, position.commit, paths) as index:
            tree = index.write_tree()
        closing = Proposal(
            identity, is_step=True, trailers={messages.MESSAGE: "given"} if has_message else {}
        )
        facts = CommitFacts(repo, position.commit, tree, before=position)
        verdict = require_verdict(closing, facts)
        if verdict.move and verdict.move.target.is_finale:
            is_unsigned = options.dry_run or options.force
            message = wording.compose("", verdict if is_unsigned else signed(verdict, facts))
            return squash_closing_turn(repo, position.commit, tree, message, {}, options)

    if position.cycle.under_way:
        raise GtdError(
            f'the cycle is not finished: it is at "{position.state.name}", which awaits {position.awaited}.\n'
            f"To see the ways on: {hints.gtd('status')}"
            + (f"\n{own_message_hint()}" if needs_only_a_message else "")
        )
    if not position.latest_cycle().turns:
        nothing = (
            f'there is no cycle to squash: the state is "{position.state.name}", and the last commit '
            "is not a turn."
        )
        raise GtdError("\n".join([nothing, *position.notices()]))
    return _squash(position, position.commit, options)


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
    options: SquashOptions = SquashOptions(),
) -> Squashed:
    """Squash a cycle together with its closing turn, which is kept but never lands on the branch."""
    closing = commit_tree(repo, tree, [head], message, env=author, sign=False if options.dry_run else None)
    return _squash(Position(repo, closing), head, options)


def _squash(position: Position, head: str | None, options: SquashOptions) -> Squashed:
    repo, cycle, tip = position.repo, position.latest_cycle(), position.commit
    assert tip
    require_whole(cycle, "squash")
    if not options.force:
        _require_unsplit(position)
        _require_no_objection(position, cycle)
    pushed_to = _check_remotes(repo, cycle, force=options.force)
    draft, files_read = _draft(position, cycle, options)
    draft = squash_message.with_co_authors(repo, draft, cycle)
    foundation = ancestry.foundation_of(repo, cycle)
    message_files = files_read.intersection(_closing_turns_paths(repo, cycle))
    tree, left_out = squashed_tree(
        repo, foundation.tree, repo.objects.commit(tip).tree, cycle.state, message_files
    )
    receipts, about_receipts = _receipts(
        position, cycle, foundation, tree, options, is_signed=head == tip or not options.dry_run
    )
    closing = [change.path for change in changes_between(repo, head, tip)] if head != tip else []

    details = [
        *labelled("merged in", [merged[:7] for merged in foundation.tips if merged != cycle.base]),
        *labelled("adopted", [f"{commit.oid[:7]} {commit.subject}" for commit in cycle.adopted], most=100),
        *labelled("folded in", [f"{aside.oid[:7]} {aside.subject}" for aside in cycle.asides], most=100),
        *labelled("left out", left_out, most=100),
        *about_receipts,
    ]
    if options.message is None and not position.state.is_finale:
        details += labelled("also said", squash_message.unquoted_notes(cycle, draft))
    if warning := unchecked_code(position, cycle, tree, ignore=left_out, finishing=True):
        details.append(f"Warning: {warning}")
    if untracked := [path for path in untracked_code(position, pending_changes(repo)) if path not in closing]:
        details.append(f"Still untracked, so not in it: {few(untracked)}")
    if pushed_to:
        details.append(
            f"Its turns are on {', '.join(pushed_to)}. To replace them there: git push --force-with-lease"
        )
    turns = count(len(cycle.turns), "turn")
    if options.dry_run:
        onto = " and ".join(oid[:7] for oid in foundation.tips) or "no parent"
        files = labelled(
            "changes", [f"{c.status} {c.path}" for c in changes_between(repo, foundation.tree, tree)]
        )
        text = [f"    {line}".rstrip() for line in draft.strip().split("\n")]
        return Squashed(tip, "\n".join([f"Would squash {turns} onto {onto}, as:", *text, *files, *details]))

    edit = options.edit if options.edit is not None else _wants_editor(position, options)
    message = squash_message.finalize(repo, draft, receipts, edit=edit)
    commit = commit_tree(repo, tree, ancestry.parents_on(repo, foundation), message)
    headline = f"Squashed {turns} into {commit[:7]}: {messages.subject_of(message)}"
    report = "\n".join([headline, *details, f"To take it back: {hints.gtd('undo')}"])
    report = relocate(repo, Relocation(kept.SQUASH, head, commit, tip, report, closing, left_out))
    return Squashed(commit, report, messages.subject_of(message))


def require_whole(cycle: Cycle, action: str) -> None:
    if cycle.cut_off:
        raise GtdError(
            f"cannot {action}: this shallow clone ends inside the cycle, so its base is unknown.\n"
            "To fetch the rest: git fetch --unshallow"
        )


def _require_unsplit(position: Position) -> None:
    broken = position.broken_off()
    if broken and position.continues_broken_cycle():
        raise NeedsForce(
            f"refusing to squash half a cycle: {position.broken_notice(broken)}\n"
            f"To squash only the later turns: {hints.gtd_squash()} --force"
        )


def _require_no_objection(position: Position, cycle: Cycle) -> None:
    if found := objections(position, cycle):
        raise NeedsForce(
            "\n".join(
                [
                    f"refusing to squash: {found[0]}",
                    *found[1:],
                    f"To squash anyway: {hints.gtd_squash()} --force",
                ]
            )
        )


def _check_remotes(repo: Repo, cycle: Cycle, *, force: bool) -> list[str]:
    """The remote branches that have turns of this cycle."""
    branches = ancestry.remote_branches_with(repo, cycle.work[0].oid)
    shared = [name for name in ancestry.default_remote_branches(repo) if name in branches] if branches else []
    if shared and not force:
        raise NeedsForce(
            f"refusing to squash: turns of this cycle are already on {shared[0]}, the remote's "
            "default branch.\n"
            "Others may have built on them. It is safe to leave them as they are.\n"
            f"To rewrite them anyway: {hints.gtd_squash()} --force"
        )
    return branches


def _wants_editor(position: Position, options: SquashOptions) -> bool:
    return options.message is None and not position.state.is_finale and squash_message.can_edit()


def _draft(position: Position, cycle: Cycle, options: SquashOptions) -> tuple[str, set[str]]:
    """The message so far, and the files that its template read."""
    if not position.state.is_finale:
        return (
            squash_message.drafted(position, cycle) if options.message is None else options.message
        ), set()
    context = position.context()
    try:
        rendered = context.content()
    except RenderError as error:
        if options.message is None and not options.edit:
            raise GtdError(f'{error}\nOr give the message yourself: {hints.gtd_squash()} -m "..."') from None
        rendered = squash_message.drafted(position, cycle)
    return (rendered if options.message is None else options.message), context.files_read


def _closing_turns_paths(repo: Repo, cycle: Cycle) -> list[str]:
    closing = (cycle.last_turn or cycle.turns[0]).commit
    return [change.path for change in changes_between(repo, closing.parent, closing.oid)]


def _receipts(
    position: Position,
    cycle: Cycle,
    foundation: ancestry.Foundation,
    tree: str,
    options: SquashOptions,
    *,
    is_signed: bool,
) -> tuple[list[Receipt], list[str]]:
    """With the lines that report on them. A dry run does not sign its closing turn."""
    policy = policy_on(position, foundation.tree)
    if policy is None:
        return [], []
    if options.force:
        return [], ["Warning: with --force it has no receipt, so gtd verify --receipts will refuse it."]
    collected = collect_receipts(position, cycle, policy, foundation, tree)
    if collected.refusal and is_signed:
        first, *rest = collected.refusal
        without = f"To squash with no receipt: {hints.gtd_squash()} --force"
        raise NeedsForce("\n".join([f"refusing to squash: {first}", *rest, without]))
    approvers = [f"by {receipt.signer}, as {receipt.statement.actor}" for receipt in collected.receipts]
    return collected.receipts, labelled("approved", approvers)
