"""Judging one commit by its receipts, under rules that the audit chooses."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache, cached_property

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commit_dates, has_changed_word, is_ancestor, single_parent_commits
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.patterns import Change
from gtd_hooks.receipts.format import (
    Approval,
    BadReceipt,
    LateApproval,
    Receipt,
    Statement,
    late_approvals_in,
    parse_receipt,
    receipts_in,
    trailer_texts,
)
from gtd_hooks.receipts.known_trees import KnownTrees
from gtd_hooks.receipts.merges import Merges
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.receipts.same_change import difference
from gtd_hooks.receipts.trusted import Editions

APPROVED, EXEMPT, MERGE, FAILED = "approved", "exempt", "merge", "failed"
# It changes nothing, and is there for the late approvals in its message. To programs, it is exempt.
CARRIER = "carrier"


@dataclass
class Audited:
    """`receipts` count, even if they are too few. `ignored` do not, each with its reason.

    `late` are the late approvals that made it pass. `passed_by` is a later merge whose rules did.
    """

    commit: Commit
    status: str
    receipts: list[Receipt] = field(default_factory=list)
    flaw: Flaw | None = None
    ignored: list[tuple[Receipt, Flaw]] = field(default_factory=list)
    late: list[LateApproval] = field(default_factory=list)
    passed_by: str | None = None


class CommitJudge:
    """`view` is sealed. A verdict depends on the history of `tips` and of `trunks`, and on nothing else."""

    def __init__(self, view: Repo, tips: Sequence[str], trunks: Sequence[str], pool: Executor) -> None:
        self.view, self.editions, self._trunks = view, Editions(view), trunks
        self._known = KnownTrees(view, tips, trunks)
        # Half of the time goes to ssh-keygen, so it works ahead while git merges.
        self._flaw_today = cache(lambda policy, approval: pool.submit(policy.flaw_in, approval))
        # Earlier commits, by what their receipts sign.
        self._used: dict[tuple[str, str], list[str]] = {}

    def merges(self, policy: Policy) -> Merges:
        return Merges(self.view, self._known.renames, policy)

    def read_history(self, left: str, tip: str) -> None:
        """Note the receipts that have landed, and those on the trunk that a backport may rest on."""
        for oid in single_parent_commits(self.view, left):
            self.note_use(oid)
        for oid in single_parent_commits(self.view, *self._trunks, f"^{left}", f"^{tip}"):
            for approved in self._statements(oid):
                self._known.landed.setdefault(approved.new, oid)

    def start_on(self, commit: Commit, policy: Policy | None) -> None:
        with contextlib.suppress(BadReceipt):
            for receipt in receipts_in(commit.message) if policy else ():
                self._flaw_today(policy, receipt)

    def judge(self, commit: Commit, policy: Policy) -> Audited:
        if commit.parents[1:]:
            flaw = self.merges(policy).flaw_in(commit)
            return Audited(commit, FAILED if flaw else MERGE, flaw=flaw)
        changes = changes_between(self.view, commit.parent, commit.oid) if policy.looks_at_paths else []
        result = self._by_its_receipts(commit, policy, changes)
        if result.flaw is None:
            self.note_use(commit.oid)
            return result
        if policy.exempts(changes) and not self.editions.changed_by(commit):
            return Audited(commit, EXEMPT)
        return self._by_its_late_approvals(commit, policy) or result

    def _by_its_receipts(self, commit: Commit, policy: Policy, changes: list[Change]) -> Audited:
        try:
            receipts = receipts_in(self.raw_message(commit.oid))
        except BadReceipt as error:
            fix = "Upgrade gtd-hooks." if "version" in str(error) else APPROVE_AGAIN
            return Audited(commit, FAILED, flaw=Flaw("damaged", f"its receipt {error}", fix))
        flaws = [self._flaw_in_receipt(receipt, commit, policy) for receipt in receipts]
        good = [receipt for receipt, flaw in zip(receipts, flaws, strict=True) if not flaw]
        ignored = [(receipt, flaw) for receipt, flaw in zip(receipts, flaws, strict=True) if flaw]
        # A forged receipt would mislead a reader of the log. One that is only out of date is history.
        flaw = next((flaw for _, flaw in ignored if flaw.kind == "damaged"), None)
        if not (flaw or good):
            flaw = ignored[-1][1] if ignored else _no_receipt(commit)
        flaw = flaw or policy.shortfall(good, changes, may_be_exempt=not self._changes_rules(commit, policy))
        return Audited(commit, FAILED if flaw else APPROVED, good, flaw, ignored)

    def _changes_rules(self, commit: Commit, policy: Policy) -> bool:
        return policy.has_exemptions and self.editions.changed_by(commit)

    def _by_its_late_approvals(self, commit: Commit, policy: Policy) -> Audited | None:
        """A commit that changes nothing passes as the carrier of late approvals."""
        late = self.late_approvals(commit.oid)
        if not (late and commit.parent and commit.tree == self.view.tree_of(commit.parent)):
            return None
        flaw = next(filter(None, (self.flaw_in(one, commit.oid, policy) for one in late)), None)
        return Audited(commit, FAILED, flaw=flaw) if flaw else Audited(commit, CARRIER)

    def late_approvals(self, oid: str) -> list[LateApproval]:
        try:
            return late_approvals_in(self.raw_message(oid))
        except BadReceipt:
            return []

    def flaw_in(self, approval: Approval, carrier: str, policy: Policy) -> Flaw | None:
        """A key that has expired still proves what the trunk took in while it was valid."""
        flaw: Flaw | None = self._flaw_today(policy, approval).result()
        if flaw and flaw.kind == "expired" and carrier in (dates := self._dates_on_the_trunk):
            # A commit's own date can be forged, but it is no older than its parent.
            return policy.flaw_in(
                approval, max(dates[oid] for oid in (carrier, *self.view.objects.commit(carrier).parents))
            )
        return flaw

    @cached_property
    def _dates_on_the_trunk(self) -> dict[str, int]:
        return commit_dates(self.view, self._trunks) if self._trunks else {}

    def _flaw_in_receipt(self, receipt: Receipt, commit: Commit, policy: Policy) -> Flaw | None:
        view, approved = self.view, receipt.statement
        change = (view.tree_of(commit.parent), commit.tree)
        if flaw := self.flaw_in(receipt, commit.oid, policy) or difference(
            self._known, policy, approved, commit.parent, change
        ):
            return flaw
        for earlier in map(view.objects.commit, self._used.get((approved.base, approved.new), ())):
            # Anyone can land an exempt commit, and copy a receipt into its message.
            if earlier.oid != commit.oid and not policy.exempts(
                changes_between(view, earlier.parent, earlier.oid)
            ):
                fix = "If it has landed, a rebase drops it. If that was reverted, it needs a new approval."
                return Flaw("reused", f"its receipt was used already, by {earlier.oid[:7]}", fix)
        return None

    def enrols_a_revoked_key(self, result: Audited, trusted: str, policy: Policy) -> bool:
        """A forge's squash lands a change without its receipt, and so leaves that receipt free to be used."""
        commit, view = result.commit, self.view
        if not (commit.parent and self.editions.changed_by(commit)):
            return False
        old, new = (self.editions.at(oid).policy for oid in (commit.parent, commit.oid))
        added = {line.key for line in (new.lines if new else ())}
        added -= {line.key for line in (*policy.lines, *(old.lines if old else ()))}
        signed_on = (
            oid for receipt in result.receipts for oid in (receipt.statement.base, receipt.statement.fork)
        )
        since = [trusted, *(f"^{oid}" for oid in signed_on if is_ancestor(view, oid, commit.oid))]
        return any(
            has_changed_word(view, since, os.path.relpath(policy.signers_path, view.root), key)
            for key in added
        )

    def note_use(self, oid: str) -> None:
        """By what was signed, since a signature can be spelled in several ways."""
        for approved in self._statements(oid):
            self._used.setdefault((approved.base, approved.new), []).append(oid)
            self._known.landed.setdefault(approved.new, oid)

    def _statements(self, oid: str) -> Iterator[Statement]:
        for text in trailer_texts(self.raw_message(oid)):
            with contextlib.suppress(BadReceipt):
                yield parse_receipt(text).statement

    def raw_message(self, oid: str) -> str:
        """A receipt is ASCII. Through the commit's own encoding, it could be hidden from a reader."""
        return self.view.objects.read(oid).partition(b"\n\n")[2].decode("ascii", "replace")


def _no_receipt(commit: Commit) -> Flaw:
    if messages.parse_subject(commit.subject) or commit.is_aside:
        return Flaw(
            "missing", "it is part of a cycle, and has no receipt", "Finish the cycle, and run gtd-squash."
        )
    text = "it has no receipt. If it had one, an amend or a merge setting has dropped that"
    return Flaw("missing", text, APPROVE_AGAIN)
