"""Signing a turn that approves."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable

from gtd_hooks.git.ancestry import Foundation, fork_point, foundation_of
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo
from gtd_hooks.history.objections import objections, replay_cycle
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import agent_variable
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.verdicts import Move, Verdict
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import GREEN, NONE, RED, BadReceipt, Receipt, Statement, parse_receipt
from gtd_hooks.receipts.policy import Policy, policy_on
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import describe_changes
from gtd_hooks.referee.squashed_tree import squashed_tree
from gtd_hooks.review.freshness import last_runs
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import harmless, labelled, warn
from gtd_hooks.templates.values import RenderError

_CHECKS = {GREEN: "green", RED: "RED, which you accept by approving", NONE: "NONE is recorded"}


def signed(verdict: Verdict, facts: CommitFacts, known: Iterable[str | None] = ()) -> Verdict:
    """`verdict`, with a signature if it needs one. Raises NotSigned.

    Signing may take a touch or a passphrase, so one of the `known` trailers is used if it is of this content.
    """
    move, position = verdict.move, facts.before
    if not (move and move.edge.approves and isinstance(position, Position)):
        return verdict
    foundation = _foundation(position)
    policy = policy_on(position, foundation.tree)
    if policy is None or not is_approval(move, facts):
        return verdict
    if variable := agent_variable(facts.repo.environment):
        raise ssh.NotSigned(
            f"an approval is signed by a person, and this is an agent's process: {variable} is set.\n"
            "Stop here. The person approves from a terminal of their own."
        )
    statement = _statement(position, facts, move, foundation)
    receipt = _among(known, statement, policy) or _sign(position, statement, policy)
    return Verdict(verdict.subject, {**verdict.trailers, messages.APPROVED_BY: receipt.on_one_line}, move)


def _foundation(position: Position) -> Foundation:
    repo, head = position.repo, position.commit
    if position.cycle.commits or head is None:
        return foundation_of(repo, position.cycle)
    return Foundation([head], repo.objects.commit(head).tree)


def _statement(position: Position, facts: CommitFacts, move: Move, foundation: Foundation) -> Statement:
    repo, cycle = position.repo, position.cycle
    if cycle.cut_off:
        raise ssh.NotSigned("this shallow clone lacks the cycle's base. To fetch it: git fetch --unshallow")
    if foundation.conflicted:
        raise ssh.NotSigned(
            "what was merged in conflicts with the commits under this cycle, so it has no one base to sign.\n"
            f"Rebase in place of merging: git rebase {foundation.tips[-1][:12]}"
        )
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


def _sign(position: Position, statement: Statement, policy: Policy) -> Receipt:
    repo, actor = position.repo, statement.actor
    key = _usable_key(repo, policy, actor)
    if found := objections(position, position.cycle):
        raise ssh.NotSigned("\n".join([f"not signing: {found[0]}", *found[1:]]))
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
    if flaw := policy.flaw_in(receipt):
        raise ssh.NotSigned(f"this approval would not count: {flaw.text}.\n{flaw.fix}")
    if other := _other_role_held(position, policy, receipt):
        raise ssh.NotSigned(f"{best} has approved this as {other}, and {actor} must be a different person.")
    return receipt


def _usable_key(repo: Repo, policy: Policy, actor: str) -> ssh.SigningKey:
    """Refuse what is bound to fail before anyone is asked for a touch."""
    key = ssh.signing_key(repo)
    if key is None:
        raise ssh.NotSigned(
            "an approval must be signed here, and you have no signing key. Asking for changes needs none.\n"
            "To name yours: git config gtd.signingKey PATH\n"
            f"To learn how to make one: {hints.gtd('init --approvals')}"
        )
    public = key.public()
    if public and "cert-authority" not in policy.signers and not policy.names_of(public.split()[-1]):
        raise ssh.NotSigned(
            f"your key is not listed in {policy.signers_name}, as the cycle's base has that file.\n"
            "Have a listed person approve it.\n"
            f"To add your key, in a change of its own: {hints.gtd('init --approvals')}"
        )
    return key


def _other_role_held(position: Position, policy: Policy, receipt: Receipt) -> str | None:
    if receipt.statement.actor not in policy.required:
        return None
    latest = {turn.actor: turn.trailers.get(messages.APPROVED_BY) for turn in position.cycle.turns}
    for actor, text in latest.items():
        if text and actor in policy.required and actor != receipt.statement.actor:
            with contextlib.suppress(BadReceipt):
                other = parse_receipt(text)
                if not (policy.flaw_in(other) or policy.person(other).isdisjoint(policy.person(receipt))):
                    return actor
    return None


def _summary(position: Position, statement: Statement, key: ssh.SigningKey) -> list[str]:
    changes = changes_between(position.repo, statement.old, statement.new)
    # These must not be among those that a long list leaves out.
    rules = [change for change in changes if change.path in position.setup_paths]
    entries = replay_cycle(position, position.cycle) if position.cycle.commits else []
    notes = [f"{note.commit.oid[:7]} {note.text}" for entry in entries for note in entry.findings]
    is_hardware = (key.public() or "").startswith("sk-")
    return [
        f"gtd: signing your approval of this change, as {statement.actor}:",
        *labelled("in full", [f"git diff {statement.old[:12]} {statement.new[:12]}"]),
        *labelled("changes", describe_changes(changes) or ["nothing"], most=30),
        *labelled("set-up", describe_changes(rules), most=30),
        *labelled("check", [_CHECKS[statement.check]]),
        *labelled("note", notes),
        *["Touch your key when it blinks."] * is_hardware,
    ]


def _show(lines: list[str]) -> None:
    """A hook runner holds our output back until we end, which is after the passphrase."""
    text = "\n".join(lines)
    if os.environ.get("PRE_COMMIT"):
        with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
            print(f"\n{harmless(text)}", file=terminal)
            return
    warn(text)
