"""Signing a turn that approves."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass

from gtd_hooks.git.ancestry import Foundation, fork_point, foundation_of
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.objections import objections, replay_cycle
from gtd_hooks.machine import messages, verdicts
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.permissions import refuse_signing
from gtd_hooks.machine.verdicts import Move, Verdict
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import GREEN, NONE, RED, BadReceipt, Receipt, Statement, parse_receipt
from gtd_hooks.receipts.policy import Flaw, Policy, policy_on
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.objection_words import explain_objection
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.referee.squashed_tree import squashed_tree
from gtd_hooks.review.freshness import last_runs
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import harmless, labelled, warn
from gtd_hooks.templates.values import RenderError

_CHECKS = {GREEN: "green", RED: "RED, which you accept by approving", NONE: "NONE is recorded"}


@dataclass(frozen=True)
class _Approval:
    """A turn that needs a signature."""

    position: Position
    move: Move
    foundation: Foundation
    policy: Policy


def signed(verdict: Verdict, facts: CommitFacts, known: Iterable[str | None] = ()) -> Verdict:
    """`verdict`, with a signature if it needs one. Raises NotSigned.

    Signing may take a touch or a passphrase, so one of the `known` trailers is used if it is of this content.
    """
    approval = _approval_in(verdict, facts)
    if approval is None:
        return verdict
    # A signature that is at hand needs no key, but is no agent's to use either.
    _require_signer(approval, has_key=True, is_listed=True)
    statement = _statement(approval, facts)
    receipt = _among(known, statement, approval.policy) or _sign(approval, statement)
    trailers = {**verdict.trailers, messages.APPROVED_BY: receipt.on_one_line}
    return Verdict(verdict.subject, trailers, verdict.move)


def why_unsignable(verdict: Verdict, facts: CommitFacts) -> str | None:
    """What `signed` would refuse for, as far as that is known without asking for a signature."""
    try:
        if approval := _approval_in(verdict, facts):
            _usable_key(approval)
    except ssh.NotSigned as refused:
        return refused.headline.partition("\n")[0]
    return None


def _approval_in(verdict: Verdict, facts: CommitFacts) -> _Approval | None:
    move, position = verdict.move, facts.before
    if not (move and move.edge.approves and isinstance(position, Position)):
        return None
    foundation = _foundation(position)
    policy = policy_on(position, foundation.tree)
    if policy is None or not is_approval(move, facts):
        return None
    if position.cycle.cut_off:
        raise ssh.NotSigned("this shallow clone lacks the cycle's base. To fetch it: git fetch --unshallow")
    if foundation.conflicted:
        raise ssh.NotSigned(
            "what was merged in conflicts with the commits under this cycle, so it has no one base to sign.\n"
            f"Rebase in place of merging: git rebase {foundation.tips[-1][:12]}"
        )
    return _Approval(position, move, foundation, policy)


def _foundation(position: Position) -> Foundation:
    repo, head = position.repo, position.commit
    if position.cycle.commits or head is None:
        return foundation_of(repo, position.cycle)
    return Foundation([head], repo.objects.commit(head).tree)


def _statement(approval: _Approval, facts: CommitFacts) -> Statement:
    position, move, foundation = approval.position, approval.move, approval.foundation
    repo, cycle = position.repo, position.cycle
    tree = _tree_of(repo, facts.content)
    context = Context(repo, position.config, cycle, position.commit, move.target, tree, or_work_tree=True)
    if move.target.is_finale:
        with contextlib.suppress(RenderError):
            context.content()
    message_files = context.files_read.intersection(change.path for change in facts.changes())
    end = position.workflow.end_nearest(move.target)
    results = {run.trailers[messages.CHECK] for run in last_runs(repo, position.workflow, cycle)}
    return Statement(
        actor=move.actor,
        check=NONE if not results else GREEN if results == {messages.GREEN} else RED,
        base=foundation.tips[-1] if foundation.tips else NONE,
        old=foundation.tree,
        new=squashed_tree(repo, foundation.tree, tree, end, message_files)[0],
        fork=fork_point(repo, foundation.tips) or NONE,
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
    position, policy, actor = approval.position, approval.policy, statement.actor
    repo, key = position.repo, _usable_key(approval)
    _show(_summary(position, statement, key))
    signature = key.sign(statement.signed_text)
    if not ssh.is_intact(signature, statement.signed_text):
        raise ssh.NotSigned(f"what {key.program} wrote is no signature of this approval.")
    email = repo.setting("user.email") or ""
    names = [*policy.names_of(ssh.key_of(signature)), *ssh.principals_of(policy.signers, signature)]
    # A line such as *@example.com names nobody.
    names = [name for name in names if not set("*?!") & set(name)] or [email or "unknown"]
    best = min(names, key=lambda name: (not policy.may_approve(name, actor), name != email))
    receipt = Receipt(best, statement, signature)
    _require_that_it_counts(approval, policy.flaw_in(receipt), best, policy.person(receipt))
    return receipt


def _usable_key(approval: _Approval) -> ssh.SigningKey:
    """Refuse what is bound to fail before anyone is asked for a touch."""
    position, policy, actor = approval.position, approval.policy, approval.move.actor
    key = ssh.signing_key(position.repo)
    # Behind a certificate or a passphrase, only the signature will tell whose key it is.
    public = key.public() if key and "cert-authority" not in policy.signers else None
    names = policy.names_of(public.split()[-1]) if public else []
    _require_signer(approval, has_key=key is not None, is_listed=bool(names) or not public)
    assert key
    if public and not any(set("*?!") & set(name) for name in names):
        name = max(names, key=lambda name: policy.may_approve(name, actor))
        flaw = policy.flaw_in_signer(name, actor, was_touched=public.startswith("sk-"))
        _require_that_it_counts(approval, flaw, name, {public.split()[-1], *map(str.lower, names)})
    if found := objections(position, position.cycle):
        reasons = "\n".join(explain_objection(position, position.cycle, objection) for objection in found)
        raise ssh.NotSigned(f"not signing: {reasons}")
    return key


def _require_signer(approval: _Approval, *, has_key: bool, is_listed: bool) -> None:
    refusal = refuse_signing(approval.position.repo.committer(), has_key=has_key, is_listed=is_listed)
    if refusal is None:
        return
    if refusal.reason == verdicts.AGENTS_PROCESS:
        variable = refusal.details[0]
        raise ssh.NotSigned(
            f"an approval is signed by a person, and this is an agent's process: {variable} is set.",
            "Stop here. The person approves from a terminal of their own.",
        )
    if refusal.reason == verdicts.NO_KEY:
        raise ssh.NotSigned(
            "an approval must be signed here, and you have no signing key. Asking for changes needs none.",
            "To name yours: git config gtd.signingKey PATH",
            f"To learn how to make one: {hints.gtd('init --approvals')}",
        )
    raise ssh.NotSigned(
        f"your key is not listed in {approval.policy.signers_name}, as the cycle's base has that file.",
        "Have a listed person approve it.",
        f"To add your key, in a change of its own: {hints.gtd('init --approvals')}",
    )


def _require_that_it_counts(approval: _Approval, flaw: Flaw | None, name: str, person: set[str]) -> None:
    actor = approval.move.actor
    if flaw:
        raise ssh.NotSigned(f"this approval would not count: {flaw.text}.", flaw.fix)
    if other := _other_role_held(approval, person):
        raise ssh.NotSigned(f"{name} has approved this as {other}, and {actor} must be a different person.")


def _other_role_held(approval: _Approval, person: set[str]) -> str | None:
    position, policy = approval.position, approval.policy
    if approval.move.actor not in policy.required:
        return None
    latest = {turn.actor: turn.trailers.get(messages.APPROVED_BY) for turn in position.cycle.turns}
    for actor, text in latest.items():
        if text and actor in policy.required and actor != approval.move.actor:
            with contextlib.suppress(BadReceipt):
                other = parse_receipt(text)
                if not (policy.flaw_in(other) or policy.person(other).isdisjoint(person)):
                    return actor
    return None


def _summary(position: Position, statement: Statement, key: ssh.SigningKey) -> list[str]:
    changes = changes_between(position.repo, statement.old, statement.new)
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
    if (key.public() or "").startswith("sk-"):
        lines.append("Touch your key when it blinks.")
    return lines


def _show(lines: list[str]) -> None:
    """A hook runner holds our output back until we end, which is after the passphrase."""
    text = "\n".join(lines)
    if os.environ.get("PRE_COMMIT"):
        with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
            print(f"\n{harmless(text)}", file=terminal)
            return
    warn(text)
