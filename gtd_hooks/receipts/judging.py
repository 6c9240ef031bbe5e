"""Judging one commit by its receipts, under rules that the audit chooses."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import (
    commit_dates,
    commits_in,
    has_changed_word,
    is_ancestor,
    single_parent_commits,
)
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.patterns import Change
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import (
    DEFAULT_BRANCH,
    LATE_APPROVAL,
    NONE,
    Approval,
    BadReceipt,
    LateApproval,
    LateStatement,
    Receipt,
    Signed,
    Statement,
    UnknownVersion,
    message_digest,
    raw_message,
    readable_late_approvals,
    readable_receipts,
    receipts_in,
    statements_of,
    trailer_texts,
    without_receipts,
)
from gtd_hooks.receipts.merges import Merges
from gtd_hooks.receipts.misleading import FINISH_THE_CYCLE, flaw_in_message
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.receipts.rules import Editions
from gtd_hooks.receipts.same_change import KnownTrees, difference
from gtd_hooks.receipts.series import Fits, Rest, Series
from gtd_hooks.support.terminal import inline, shell_quote

APPROVED, EXEMPT, MERGE, FAILED = "approved", "exempt", "merge", "failed"
# It changes nothing, and is there for the late approvals in its message. To programs, it is exempt.
CARRIER = "carrier"


@dataclass
class Audited:
    """`receipts` count, even if they are too few. `ignored` do not, each with its reason.

    `late` are the late approvals that made it pass. `passed_by` is a later merge whose rules did.
    `real` are the receipts that a listed person gave for this change. Only the gate looks for them.
    `policy` is the one that judged it, in a rehearsal.
    """

    commit: Commit
    status: str
    receipts: list[Receipt] = field(default_factory=list)
    flaw: Flaw | None = None
    ignored: list[tuple[Receipt, Flaw]] = field(default_factory=list)
    late: list[LateApproval] = field(default_factory=list)
    passed_by: str | None = None
    is_double: bool = False
    real: list[Receipt] = field(default_factory=list)
    policy: Policy | None = None


@dataclass(frozen=True)
class Scope:
    """The commits after `left` up to `tip`. A verdict depends on their history and the trunks', and no more.

    `targets` are the branches that the range is for. An approval for the default branch is for any.
    A rehearsal takes each commit as approved anew by everyone, and so finds what no approval can mend.
    """

    left: str
    tip: str
    trunks: Sequence[str]
    targets: Sequence[str]
    is_rehearsal: bool = False

    @property
    def is_the_gate(self) -> bool:
        """A range that starts at a trunk has yet to land there, even if another trunk has its commits."""
        return self.left in self.trunks


class CommitJudge:
    """`view` is sealed."""

    def __init__(self, view: Repo, scope: Scope, pool: Executor) -> None:
        self.view, self.scope, self.editions = view, scope, Editions(view)
        self._known = KnownTrees(view, [scope.left, scope.tip], scope.trunks)
        self._series = Series(view)
        # Half of the time goes to ssh-keygen, so it works ahead while git merges.
        self._flaw_today = cache(lambda policy, approval: pool.submit(policy.flaw_in, approval))
        self._fitting: set[tuple[Statement, str, Policy]] = set()
        # Earlier commits, by what their receipts and their late approvals sign.
        self._used: dict[tuple[str, str], list[str]] = {}
        self._carried: dict[tuple[str, LateStatement], str] = {}

    def merges(self, policy: Policy) -> Merges:
        return Merges(self.view, self._known.renames, policy, is_a_series=self.scope.is_rehearsal)

    def has_landed(self, oid: str) -> bool:
        """Some rules are the gate's alone, since earlier releases let honest commits land against them."""
        return not self.scope.is_the_gate and oid in self._dates_on_the_trunk

    def bears_on_the_rules(self, commit: Commit) -> bool:
        """Also by a file that is a set-up file only elsewhere in the range, which a merge can join it to."""
        blob_id, parent = self.view.objects.blob_id, commit.parent
        edited = (blob_id(commit.oid, path) != blob_id(parent, path) for path in self._setup_paths if parent)
        return self.editions.changed_by(commit) or any(edited)

    @cached_property
    def _setup_paths(self) -> set[str]:
        in_range = commits_in(self.view, [self.scope.tip, f"^{self.scope.left}"]) or []
        return {path for oid in (self.scope.left, *in_range) for path in self.editions.at(oid).files}

    def read_history(self) -> None:
        """Note the receipts that have landed, those of the range, and those that a backport may rest on."""
        view, left, tip = self.view, self.scope.left, self.scope.tip
        for oid in single_parent_commits(view, left):
            self.note_use(oid)
        for oid in single_parent_commits(view, tip, f"^{left}"):
            for approved in statements_of(self.view, oid):
                self._series.note(approved, view.objects.commit(oid), is_on_a_trunk=False)
        for oid in single_parent_commits(view, *self.scope.trunks, f"^{left}", f"^{tip}"):
            for approved in statements_of(self.view, oid):
                self._known.landed.setdefault(approved.new, oid)
                self._series.note(approved, view.objects.commit(oid), is_on_a_trunk=True)

    def start_on(self, commit: Commit, policy: Policy | None) -> None:
        with contextlib.suppress(BadReceipt):
            for receipt in receipts_in(commit.message) if policy and not self.scope.is_rehearsal else ():
                self._flaw_today(policy, receipt)

    def judge(self, commit: Commit, policy: Policy) -> Audited:
        if commit.parents[1:]:
            flaw = self.merges(policy).flaw_in(commit)
            return Audited(commit, FAILED if flaw else MERGE, flaw=flaw)
        if self.scope.is_rehearsal:
            return self._rehearsed(commit, policy)
        changes = changes_between(self.view, commit.parent, commit.oid) if policy.looks_at_paths else []
        result = self._by_its_receipts(commit, policy, changes)
        if result.flaw is None:
            self.note_use(commit.oid)
            return result
        if policy.exempts(changes) and not self.editions.changed_by(commit):
            return Audited(commit, EXEMPT)
        if result.flaw.kind == "damaged":
            return result
        return self._by_its_late_approvals(commit, policy) or result

    def _rehearsed(self, commit: Commit, policy: Policy) -> Audited:
        base = commit.parent or NONE
        statement = Statement("", base, self.view.tree_of(commit.parent), commit.tree, base)
        flaw = self._reuse(statement, commit, policy)
        return Audited(commit, FAILED if flaw else APPROVED, [Signed("", statement, "")], flaw, policy=policy)

    def at_the_gate(self, result: Audited, policy: Policy) -> Audited:
        """With the rules that are the gate's alone, once the change has been judged."""
        commit, message, real = result.commit, result.commit.message, []
        if len(commit.parents) < 2 and self.scope.is_rehearsal:
            message = without_receipts(message)
        else:
            # A forge may quote the message of the commit that it merges.
            change = self.view.objects.commit(commit.parents[1]) if commit.parents[1:] else commit
            receipts = readable_receipts(raw_message(self.view, commit.oid))[:MOST_RECEIPTS]
            signed = (one for one in receipts if self._is_signed(one, policy))
            real = [one for one in signed if not self._difference(one.statement, change, policy)]
        late = [one for one in self.late_approvals(commit.oid) if self._is_signed(one, policy)]
        flaw = self._adopted(commit, policy) or result.flaw or flaw_in_message(message, [*real, *late])
        return replace(result, status=FAILED if flaw else result.status, flaw=flaw, real=real)

    def _adopted(self, commit: Commit, policy: Policy) -> Flaw | None:
        """Anyone can put an edit of an exempt file under the commit that reads the rules from that file."""
        if len(commit.parents) != 1 or not policy.has_exemptions:
            return None
        old, new = (self.editions.at(oid).policy or policy for oid in (commit.parents[0], commit.oid))
        for path in sorted(filter(policy.is_exempt, new.setup_paths - old.setup_paths)):
            if self.view.objects.blob_id(commit.parents[0], path):
                text = f"it makes a set-up file of the exempt {inline(path)}, which anyone could have changed"
                return Flaw("rules", text, "Give that file a new path in the same commit.")
        return None

    def _is_signed(self, approval: Approval, policy: Policy) -> bool:
        flaw = self._flaw_today(policy, approval).result()
        return not (flaw and flaw.kind in ("damaged", "signer"))

    def _by_its_receipts(self, commit: Commit, policy: Policy, changes: list[Change]) -> Audited:
        try:
            receipts = receipts_in(raw_message(self.view, commit.oid))
        except BadReceipt as error:
            fix = "Upgrade gtd-hooks." if isinstance(error, UnknownVersion) else APPROVE_AGAIN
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
        if flaw := flaw or self._flaw_in_carrier(commit, late):
            return Audited(commit, FAILED, flaw=flaw)
        self.note_use(commit.oid)
        return Audited(commit, CARRIER)

    def _flaw_in_carrier(self, commit: Commit, late: list[LateApproval]) -> Flaw | None:
        """A message can start a release, so a copy of the trailer must not pass any empty commit."""
        words, raw = message_digest(commit.message), raw_message(self.view, commit.oid)
        # The digest leaves out trailers, so no text may look like one only once it is decoded.
        hides_text = any(
            trailer_texts(commit.message, key) != trailer_texts(raw, key)
            for key in (messages.APPROVED_BY, LATE_APPROVAL)
        )
        for one in late:
            first = self.view.objects.commit(self._carried.get((one.signer, one.statement), commit.oid))
            # Version 1 signs no message, so one person may have made the very same commit twice.
            if first.oid != commit.oid and (one.statement.message or message_digest(first.message) != words):
                return Flaw("reused", f"its late approval has landed before, in {first.oid[:7]}", "Drop it.")
            if one.statement.message and (hides_text or one.statement.message != words):
                return Flaw("changed", "its message is not the one that was signed", APPROVE_AGAIN)
        return None

    def late_approvals(self, oid: str) -> list[LateApproval]:
        return readable_late_approvals(raw_message(self.view, oid))

    def flaw_in(self, approval: Approval, carrier: str, policy: Policy) -> Flaw | None:
        """A key that has expired still proves what the trunk took in while it was valid."""
        flaw: Flaw | None = self._flaw_today(policy, approval).result()
        if flaw and flaw.kind == "expired" and carrier in (dates := self._dates_on_the_trunk):
            # A commit's own date can be forged, but it is no older than its parent.
            when = max(dates[oid] for oid in (carrier, *self.view.objects.commit(carrier).parents))
            flaw = policy.flaw_in(approval, when)
        flaw = flaw or self._revoked_on_a_trunk(approval, carrier, policy)
        return flaw or self._other_target(approval, carrier)

    def _revoked_on_a_trunk(self, approval: Approval, carrier: str, policy: Policy) -> Flaw | None:
        """A release branch still lists a key that main has taken out since."""
        if not self._other_trunks or carrier in self._dates_on_the_trunk:
            return None
        key = ssh.key_of(approval.signature)
        is_listed = any(line.key == key for line in policy.lines)
        keys = [key] if is_listed else [line.key for line in policy.lines if line.is_authority]
        for trunk, theirs in self._other_trunks.items():
            flaw = self._flaw_today(theirs, approval).result()
            is_out = flaw and flaw.kind in ("signer", "expired") and not theirs.lists(key)
            if is_out and any(self._has_listed([trunk], rules, keys) for rules in (theirs, policy)):
                text = f"the key of {approval.signer} has been revoked on the trunk, at {trunk[:7]}"
                return Flaw("signer", text, "Have a listed person approve it.")
        return None

    @cached_property
    def _other_trunks(self) -> dict[str, Policy]:
        """The rules of those that have moved on from the range's left end."""
        ahead = (trunk for trunk in self.scope.trunks if not is_ancestor(self.view, trunk, self.scope.left))
        return {trunk: policy for trunk in ahead if (policy := self.editions.at(trunk).policy)}

    def _has_listed(self, revisions: list[str], policy: Policy, keys: Iterable[str]) -> bool:
        path = os.path.relpath(policy.signers_path, self.view.root)
        return any(has_changed_word(self.view, revisions, path, key) for key in keys)

    @cached_property
    def _dates_on_the_trunk(self) -> dict[str, int]:
        return commit_dates(self.view, self.scope.trunks) if self.scope.trunks else {}

    def _flaw_in_receipt(self, receipt: Receipt, commit: Commit, policy: Policy) -> Flaw | None:
        approved = receipt.statement
        return (
            self.flaw_in(receipt, commit.oid, policy)
            or self._difference(approved, commit, policy)
            or self._reuse(approved, commit, policy)
            or self._torn_series(approved, commit, policy)
        )

    def _difference(self, approved: Statement, commit: Commit, policy: Policy) -> Flaw | None:
        if (approved, commit.oid, policy) in self._fitting:
            return None
        change = (self.view.tree_of(commit.parent), commit.tree)
        flaw = difference(self._known, policy, approved, commit.parent, change)
        if not (flaw := flaw or self._picked_up(approved, commit, policy)):
            self._fitting.add((approved, commit.oid, policy))
        return flaw

    def _picked_up(self, approved: Statement, commit: Commit, policy: Policy) -> Flaw | None:
        """A rebased move takes along what its new parent has done to the file, as a merge would."""
        old = self.view.tree_of(commit.parent)
        signed = changes_between(self.view, approved.old, approved.new) if old != approved.old else []
        if all(change.status != "D" for change in signed) or self.has_landed(commit.oid):
            return None
        flaw = self.merges(policy).carried([approved.old], old, approved.new, commit.tree)
        return flaw and replace(flaw, fix=APPROVE_AGAIN)

    def _other_target(self, approval: Approval, carrier: str) -> Flaw | None:
        approved = approval.statement
        if approved.target in (DEFAULT_BRANCH, *self.scope.targets):
            return None
        fix = (
            "Bring it here as a copy, and not by a merge: git switch --no-track -c NEW TRUNK && "
            f"git cherry-pick {carrier[:12]}. Then a listed person runs: gtd approve NEW --trunk TRUNK. "
            f"If this range is for {inline(approved.target)}, add: --target {shell_quote(approved.target)}"
        )
        return Flaw("target", f"it was approved for the branch {inline(approved.target)} alone", fix)

    def _torn_series(self, approved: Statement, commit: Commit, policy: Policy) -> Flaw | None:
        if approved.next == NONE:
            return None
        if not self._series.is_whole(approved, commit, self._fits(policy)):
            text = "it was approved together with later commits, and one of those is missing or has changed"
            fix = f"Land them together. For a backport, give --trunk for main too. {APPROVE_AGAIN}"
            return Flaw("series", text, fix)
        needs_the_rest = not self.has_landed(commit.oid) and self.bears_on_the_rules(commit)
        if needs_the_rest and not self.rest_of(approved, commit, policy).ends:
            text = "it changes the rules, so even a backport needs the later commits of its approval"
            return Flaw("series", text, f"Land them together. {APPROVE_AGAIN}")
        return None

    def rest_of(self, approved: Statement, commit: Commit, policy: Policy) -> Rest:
        return self._series.rest(approved, commit, self._fits(policy))

    def _fits(self, policy: Policy) -> Fits:
        return lambda approved, commit: not self._difference(approved, commit, policy)

    def _reuse(self, approved: Statement, commit: Commit, policy: Policy) -> Flaw | None:
        view = self.view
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
        return self._has_listed(since, policy, added)

    def note_use(self, oid: str) -> None:
        """By what was signed, since a signature can be spelled in several ways."""
        for approved in statements_of(self.view, oid):
            self._used.setdefault((approved.base, approved.new), []).append(oid)
            self._known.landed.setdefault(approved.new, oid)
        for late in self.late_approvals(oid):
            self._carried.setdefault((late.signer, late.statement), oid)


def _no_receipt(commit: Commit) -> Flaw:
    if messages.parse_subject(commit.subject) or commit.is_aside:
        return Flaw("missing", "it is part of a cycle, and has no receipt", FINISH_THE_CYCLE)
    text = (
        "it has no receipt. If it was approved, the author may have pushed without first pulling the "
        "approval. A new message or a forge's squash drops a receipt too"
    )
    return Flaw("missing", text, f"{APPROVE_AGAIN}. The author's next step is then: git pull --rebase")
