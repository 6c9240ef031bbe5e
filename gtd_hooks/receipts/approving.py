"""Signing a turn that approves."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.model import Config
from gtd_hooks.git.ancestry import Foundation, foundation_of
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_in
from gtd_hooks.git.trunk import fork_point
from gtd_hooks.history.objections import objections, replay_cycle
from gtd_hooks.machine import messages
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.step import step
from gtd_hooks.machine.verdicts import Move, Verdict
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import GREEN, NONE, RED, BadReceipt, Receipt, Statement, parse_receipt
from gtd_hooks.receipts.policy import Policy, lockout_warnings
from gtd_hooks.receipts.signer import Signer, require_no_agent
from gtd_hooks.receipts.trunk import Trunk, TrustedRules, rules_for
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.objection_words import explain_objection
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.referee.squashed_tree import squashed_tree
from gtd_hooks.review.freshness import last_runs
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import harmless, labelled, shell_quote, warn
from gtd_hooks.templates.render import RenderError

_CHECKS = {GREEN: "green", RED: "RED, which you accept by approving", NONE: "NONE is recorded"}


@dataclass(frozen=True)
class _Approval:
    """A turn that needs a signature."""

    position: Position
    move: Move
    foundation: Foundation
    rules: TrustedRules


def signed(verdict: Verdict, facts: CommitFacts, known: Iterable[str | None] = ()) -> Verdict:
    """`verdict`, with a signature if it needs one. Raises NotSigned.

    Signing may take a touch or a passphrase, so one of the `known` trailers is used if it is of this content.
    """
    approval = _approval_in(verdict, facts)
    if approval is None:
        return verdict
    # A signature that is at hand needs no key, but is no agent's to use either.
    require_no_agent(facts.repo)
    statement = _statement(approval, facts)
    receipt = _among(known, statement, approval.rules.policy) or _sign(approval, statement)
    trailers = {**verdict.trailers, messages.APPROVED_BY: receipt.on_one_line}
    return Verdict(verdict.subject, trailers, verdict.move)


def why_unsignable(verdict: Verdict, facts: CommitFacts) -> str | None:
    """What `signed` would refuse for, as far as that is known without asking for a signature."""
    try:
        if approval := _approval_in(verdict, facts):
            _able_signer(approval)
    except ssh.NotSigned as refused:
        return refused.headline.partition("\n")[0]
    return None


def _approval_in(verdict: Verdict, facts: CommitFacts) -> _Approval | None:
    move, position = verdict.move, facts.before
    if not (move and move.edge.approves and isinstance(position, Position)):
        return None
    foundation = _foundation(position)
    rules = rules_for(position, foundation)
    if rules is None or not is_approval(move, facts):
        return None
    if rules.trunk and rules.config and not _approves_by(rules.config, move, facts):
        raise ssh.NotSigned(
            "not signing: this branch's config takes your commit for an approval, "
            f"and the config of {rules.trunk.name} does not.",
            f"To see what the branch has changed: git diff {rules.trunk.commit[:12]}...HEAD -- "
            + " ".join(shell_quote(f":/{path}") for path in _differing_rules(position, rules.trunk)),
            f'To ask for changes: {hints.gtd("reply")} "..."',
            f"To approve, squash it with --force, and then run: {hints.gtd('approve')} BRANCH",
        )
    if position.cycle.cut_off:
        raise ssh.NotSigned("this shallow clone lacks the cycle's base. To fetch it: git fetch --unshallow")
    if foundation.conflicted:
        raise ssh.NotSigned(
            "what was merged in conflicts with the commits under this cycle, so it has no one base to sign.\n"
            f"Rebase in place of merging: git rebase {foundation.tips[-1][:12]}"
        )
    return _Approval(position, move, foundation, rules)


def _approves_by(config: Config, move: Move, facts: CommitFacts) -> bool:
    try:
        position = Position(facts.repo, facts.parent, config)
    except ConfigError:
        return False  # The cycle has chosen a workflow that this config does not list.
    there = step(position.workflow, position.cycle, move.actor, facts.changes())
    return isinstance(there, Move) and is_approval(
        there, CommitFacts(facts.repo, facts.parent, facts.content, facts.changes(), position)
    )


def _differing_rules(position: Position, trunk: Trunk) -> list[str]:
    changes = changes_between(position.repo, trunk.commit, position.commit)
    return [change.path for change in changes if change.path in position.setup_paths]


def _foundation(position: Position) -> Foundation:
    repo, head = position.repo, position.commit
    if position.cycle.commits or head is None:
        return foundation_of(repo, position.cycle)
    return Foundation([head], repo.tree_of(head))


def _statement(approval: _Approval, facts: CommitFacts) -> Statement:
    position, move, foundation = approval.position, approval.move, approval.foundation
    repo, cycle, trunk = position.repo, position.cycle, approval.rules.trunk
    tree = _tree_of(repo, facts.content)
    context = position.context(move.target, tree, or_work_tree=True)
    if move.target.is_finale:
        with contextlib.suppress(RenderError):
            context.content()
    message_files = context.files_read.intersection(change.path for change in facts.changes())
    end = position.workflow.end_nearest(move.target)
    runs = last_runs(repo, position.workflow, cycle)
    return Statement(
        actor=move.actor,
        check=NONE if not runs else GREEN if all(run.is_green for run in runs) else RED,
        base=foundation.tips[-1] if foundation.tips else NONE,
        old=foundation.tree,
        new=squashed_tree(repo, foundation.tree, tree, end, message_files)[0],
        fork=fork_point(repo, foundation.tips, trunk.commit if trunk else None) or NONE,
    )


def _tree_of(repo: Repo, content: str) -> str:
    if content != STAGED:
        return repo.resolve(f"{content}^{{tree}}") or content
    with scratch_index(repo, copy=True) as index:
        return index.write_tree()


def _among(known: Iterable[str | None], statement: Statement, policy: Policy) -> Receipt | None:
    for text in filter(None, known):
        with contextlib.suppress(BadReceipt):
            receipt = parse_receipt(text)
            if receipt.statement == statement and not policy.flaw_in(receipt):
                return receipt
    return None


def _sign(approval: _Approval, statement: Statement) -> Receipt:
    signer = _able_signer(approval)
    _show(_summary(approval, statement) + (["Touch your key when it blinks."] if signer.is_hardware else []))
    (receipt,) = signer.sign([statement])
    _require_another_person(approval, receipt.signer, approval.rules.policy.person(receipt))
    return receipt


def _able_signer(approval: _Approval) -> Signer:
    position, actor = approval.position, approval.move.actor
    signer = Signer(position.repo, approval.rules.policy, approval.rules.source)
    signer.require_role(actor)
    _require_another_person(approval, signer.name_as(actor), signer.person)
    if found := objections(position, position.cycle):
        reasons = "\n".join(explain_objection(position, position.cycle, objection) for objection in found)
        raise ssh.NotSigned(f"not signing: {reasons}")
    return signer


def _require_another_person(approval: _Approval, name: str, person: set[str]) -> None:
    policy, actor = approval.rules.policy, approval.move.actor
    latest = {turn.actor: turn.trailers.get(messages.APPROVED_BY) for turn in approval.position.cycle.turns}
    for other, text in latest.items():
        if text and other != actor and {actor, other} <= set(policy.required):
            with contextlib.suppress(BadReceipt):
                receipt = parse_receipt(text)
                if not policy.flaw_in(receipt) and policy.person(receipt) & person:
                    raise ssh.NotSigned(
                        f"{name} has approved this as {other}, and {actor} must be a different person."
                    )


def _summary(approval: _Approval, statement: Statement) -> list[str]:
    position, trunk = approval.position, approval.rules.trunk
    repo = position.repo
    changes = changes_between(repo, statement.old, statement.new)
    # These must not be among those that a long list leaves out.
    rules = [change for change in changes if change.path in position.setup_paths]
    entries = replay_cycle(position, position.cycle) if position.cycle.commits else []
    notes = [f"{note.commit.oid[:7]} {note.text}" for entry in entries for note in entry.findings]
    lines = [
        f"gtd: signing your approval of this change, as {statement.actor}:",
        *labelled("in full", [f"git diff {statement.old[:12]} {statement.new[:12]}"]),
        *labelled("changes", describe_changes(changes) or ["nothing"], most=30),
        *labelled("set-up", describe_changes(rules), most=30),
        *labelled("check", [_CHECKS[statement.check]]),
        *labelled("note", notes),
    ]
    if rules and position.config.approvals:
        lines += lockout_warnings(approval.rules.policy, Policy(position.config))
    if trunk and (under := commits_in(repo, [*approval.foundation.tips, f"^{trunk.commit}"])):
        lines.append(f"It rests on commits that {trunk.name} lacks, and that your approval does not cover:")
        lines += labelled("under it", [repo.objects.commit(oid).label for oid in under], most=30)
    return lines


def _show(lines: list[str]) -> None:
    """A hook runner holds our output back until we end, which is after the passphrase."""
    text = "\n".join(lines)
    if os.environ.get("PRE_COMMIT"):
        with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
            # prek's spinner draws over the last line, which would be the prompt.
            print(f"\n{harmless(text)}\nIf your key has a passphrase, type it now.\n", file=terminal)
            return
    warn(text)
