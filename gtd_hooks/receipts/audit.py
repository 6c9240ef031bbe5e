"""`gtd verify --receipts`: every commit of a range is approved, exempt, or a merge that adds nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile

from gtd_hooks.git.ancestry import trunks
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import (
    commits_in,
    is_ancestor,
    merge_bases,
    range_ends,
    single_parent_commits,
)
from gtd_hooks.git.sealed import merge_commits, sealed_view
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import BadReceipt, Receipt, parse_receipt, receipt_texts, receipts_in
from gtd_hooks.receipts.policy import APPROVE_AGAIN, Flaw, Policy
from gtd_hooks.receipts.same_change import difference, moved_exemption
from gtd_hooks.receipts.trusted import Editions
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few

APPROVED, EXEMPT, MERGE, FAILED = "approved", "exempt", "merge", "failed"
_LOOKAHEAD = 2


@dataclass
class Audited:
    commit: Commit
    status: str
    receipts: list[Receipt] = field(default_factory=list)
    flaw: Flaw | None = None


def audit(repo: Repo, revisions: Sequence[str]) -> tuple[str, list[Audited]]:
    """The range's name, and its commits, each after its parents."""
    names = list(trunks(repo).items()) if not revisions else []
    name = " ".join(revisions) if revisions else f"{names[0][0]}..HEAD" if names else ""
    ends = range_ends(repo, revisions or [f"{names[0][1]}..HEAD"]) if name else None
    if ends is None:
        raise GtdError(
            "--receipts needs a range whose left end is a commit that you trust, such as origin/main..HEAD"
            + (
                f'.\n"{name}" is none here. If it names a branch that this clone lacks: git fetch'
                if name
                else "."
            )
        )
    if repo.shallow_commits() or repo.is_partial:
        fix = "git fetch --unshallow" if repo.shallow_commits() else "clone it without --filter"
        raise GtdError(f"receipts need the whole history, and this clone lacks some. To get it: {fix}")
    with sealed_view(repo) as view, ThreadPoolExecutor(_LOOKAHEAD) as pool:
        return name, _Audit(view, *ends, pool).run()


class _Audit:
    def __init__(self, view: Repo, left: str, tip: str, pool: ThreadPoolExecutor) -> None:
        self._view, self._left, self._tip = view, left, tip
        # Half of the time goes to ssh-keygen, so it works ahead while git merges.
        self._flaw_in = cache(lambda policy, receipt: pool.submit(policy.flaw_in, receipt))
        self._editions = Editions(view)
        self._waiting = set(commits_in(view, [tip, f"^{left}"]) or ())
        self._done: dict[str, Audited] = {}
        # The commits whose set-up files hold something that did not pass.
        self._tainted: set[str] = set()
        # Earlier commits: by what their receipts sign, and by the tree that those approve.
        self._used: dict[tuple[str, str], list[str]] = {}
        self._landed: dict[str, str] = {}

    def run(self) -> list[Audited]:
        edition = self._editions.at(self._left)
        if edition.policy is None:
            raise GtdError(
                f"the range's left end, {self._left[:7]}, {edition.problem}\n"
                f"The rules come from there. Land the result of `{hints.gtd('init --approvals')}` first, "
                "and start the range at that commit or later."
            )
        for oid in single_parent_commits(self._view, self._left) if self._waiting else ():
            self._note_use(oid)
        # Lines of first parents, each waiting for those that it merges in. They nest too deep to recurse.
        lines = [self._line(self._tip, self._left)]
        while lines:
            side = next(lines[-1], None)
            lines.append(self._line(*side)) if side else lines.pop()
        if self._waiting:
            raise GtdError(
                f"git reaches {min(self._waiting)[:7]} in this range, and we do not. Try: git fsck"
            )
        self._try_landing(edition.policy)
        return list(self._done.values())

    def _line(self, tip: str, trusted: str) -> Iterator[tuple[str, str]]:
        """Judge first parents by the rules of the newest commit that is `trusted`, or passed on top of that.

        What a merge brings in is judged by the rules that it lands on, however old its own base is.
        """
        history = self._view.objects.history(tip)
        line = list(takewhile(lambda commit: commit.oid in self._waiting, history))[::-1]
        for number, commit in enumerate(line):
            for later in line[number + _LOOKAHEAD : number + _LOOKAHEAD + 1]:
                self._start_on(later, self._editions.at(trusted).policy)
            yield from ((side, trusted) for side in commit.parents[1:])
            self._waiting.remove(commit.oid)
            self._done[commit.oid] = result = self._judge(commit, trusted)
            if not self._tainted.isdisjoint(commit.parents) or (result.flaw and self._changes_rules(commit)):
                self._tainted.add(commit.oid)
            elif trusted in commit.parents or (
                commit.parents[1:] and is_ancestor(self._view, trusted, commit.oid)
            ):
                trusted = commit.oid

    def _start_on(self, commit: Commit, policy: Policy | None) -> None:
        with contextlib.suppress(BadReceipt):
            for receipt in receipts_in(commit.message) if policy else ():
                self._flaw_in(policy, receipt)

    def _changes_rules(self, commit: Commit) -> bool:
        return not (commit.parent and self._editions.holds(commit.oid, self._editions.at(commit.parent)))

    def _judge(self, commit: Commit, trusted: str) -> Audited:
        edition = self._editions.at(trusted)
        if edition.policy is None:
            text = f"it cannot be judged: {trusted[:7]}, whose rules apply, {edition.problem}"
            return Audited(
                commit, FAILED, flaw=Flaw("rules", text, "Start the range after the rules are back.")
            )
        if commit.parents[1:]:
            flaw = self._merge_flaw(commit, edition.policy)
            return Audited(commit, FAILED if flaw else MERGE, flaw=flaw)
        receipts, flaw = self._receipts_of(commit, edition.policy)
        if flaw is None:
            self._note_use(commit.oid)
            return Audited(commit, APPROVED, receipts)
        changes = changes_between(self._view, commit.parent, commit.oid)
        if edition.policy.exempts(changes) and not self._changes_rules(commit):
            return Audited(commit, EXEMPT)
        return Audited(commit, FAILED, flaw=flaw)

    def _receipts_of(self, commit: Commit, policy: Policy) -> tuple[list[Receipt], Flaw | None]:
        try:
            receipts = receipts_in(self._raw_message(commit.oid))
        except BadReceipt as error:
            fix = (
                "Upgrade gtd-hooks."
                if "version" in str(error)
                else "Restore the message that the squash wrote."
            )
            return [], Flaw("damaged", f"its receipt {error}", fix)
        if not receipts:
            return [], _no_receipt(commit)
        view = self._view
        old = view.objects.commit(commit.parent).tree if commit.parent else view.empty_tree
        for receipt in receipts:
            approved = receipt.statement
            if flaw := self._flaw_in(policy, receipt).result():
                return [], flaw
            if flaw := difference(view, policy, approved, commit.parent, (old, commit.tree), self._landed):
                return [], flaw
            for earlier in map(view.objects.commit, self._used.get((approved.base, approved.new), ())):
                # Anyone can land an exempt commit, and copy a receipt into its message.
                if not policy.exempts(changes_between(view, earlier.parent, earlier.oid)):
                    fix = (
                        "If it has landed, a rebase drops it. If that was reverted, it needs a new approval."
                    )
                    return [], Flaw("reused", f"its receipt was used already, by {earlier.oid[:7]}", fix)
        return receipts, policy.shortfall(receipts)

    def _note_use(self, oid: str) -> None:
        """By what was signed, since a signature can be spelled in several ways."""
        for text in receipt_texts(self._raw_message(oid)):
            with contextlib.suppress(BadReceipt):
                approved = parse_receipt(text).statement
                self._used.setdefault((approved.base, approved.new), []).append(oid)
                self._landed.setdefault(approved.new, oid)

    def _raw_message(self, oid: str) -> str:
        """A receipt is ASCII. Through the commit's own encoding, it could be hidden from a reader."""
        return self._view.objects.read(oid).partition(b"\n\n")[2].decode("ascii", "replace")

    def _merge_flaw(self, commit: Commit, policy: Policy) -> Flaw | None:
        merged = merge_commits(self._view, commit.parents)
        if not merged.is_clean:
            text = f"this merge resolves a conflict, which nobody approved: in {few(merged.conflicts)}"
            return Flaw("conflict", text, "Rebase in place of merging, and have it approved again.")
        if merged.tree != commit.tree:
            edited = few([change.path for change in changes_between(self._view, merged.tree, commit.tree)])
            text = f"this merge holds an edit that git would not make by itself: in {edited}"
            return Flaw("merge", text, "Merge again without it, and have that edit approved on its own.")
        return self._moved_exemption(commit.parents, commit.tree, policy)

    def _moved_exemption(self, parents: Sequence[str], tree: str, policy: Policy) -> Flaw | None:
        for number, side in enumerate(parents if policy.has_exemptions else ()):
            others = [*parents[:number], *parents[number + 1 :]]
            bases = [base for other in others for base in merge_bases(self._view, side, other)]
            if flaw := moved_exemption(self._view, policy, bases, side, tree):
                return flaw
        return None

    def _try_landing(self, policy: Policy) -> None:
        """The merge that would land the range is not in it yet."""
        last, ends = self._done.get(self._tip), (self._left, self._tip)
        if last and not last.flaw and policy.has_exemptions and not is_ancestor(self._view, *ends):
            merged = merge_commits(self._view, ends)
            if merged.is_clean and (flaw := self._moved_exemption(ends, merged.tree, policy)):
                self._done[self._tip] = Audited(last.commit, FAILED, flaw=flaw)


def _no_receipt(commit: Commit) -> Flaw:
    if messages.parse_subject(commit.subject) or commit.is_aside:
        return Flaw(
            "missing", "it is part of a cycle, and has no receipt", "Finish the cycle, and run gtd-squash."
        )
    text = "it has no receipt. If it had one, an amend or a merge setting has dropped that"
    return Flaw("missing", text, APPROVE_AGAIN)
