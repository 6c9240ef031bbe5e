"""`gtd verify --receipts`, as lines of text or as data."""

from collections import Counter
from dataclasses import dataclass

from gtd_hooks.receipts.format import NONE, RED, Approval, Statement
from gtd_hooks.receipts.judging import APPROVED, CARRIER, EXEMPT, FAILED, MERGE, Audited
from gtd_hooks.support.terminal import count, inline, labelled

_STATUSES = {
    EXEMPT: "it touches only exempt paths",
    CARRIER: "it changes nothing, and holds a late approval",
    MERGE: "it adds nothing to what git merges",
}


@dataclass(frozen=True)
class ReceiptReport:
    range: str
    commits: list[Audited]
    strict: bool

    @property
    def ok(self) -> bool:
        return not any(entry.flaw or (self.strict and _notes(entry)) for entry in self.commits)

    def lines(self) -> list[str]:
        lines = []
        for entry in self.commits:
            lines.append(inline(entry.commit.label))
            approvers = [
                f"by {receipt.signer}, as {receipt.statement.actor}" for receipt in _approvals(entry)
            ]
            lines += labelled(
                _status(entry), approvers or filter(None, [_STATUSES.get(entry.status)]), most=20
            )
            lines += labelled("note", [text for _, text in _notes(entry)])
            lines += labelled("FAULT", [entry.flaw.text, entry.flaw.fix] if entry.flaw else [])
        return [*lines, *([""] if lines else []), self._summary()]

    def _summary(self) -> str:
        tally = Counter(_status(entry) for entry in self.commits)
        parts = [f"{tally[status]} {status}" for status in (APPROVED, EXEMPT, FAILED) if tally[status]]
        parts += [count(tally[MERGE], "clean merge")] if tally[MERGE] else []
        if notes := sum(len(_notes(entry)) for entry in self.commits):
            parts.append(count(notes, "note") + (", which --strict refuses" if self.strict else ""))
        checked = f"{count(len(self.commits), 'commit')} ({inline(self.range)})"
        return f"{'OK' if self.ok else 'FAILED'}: {', '.join([checked, *parts])}."

    def data(self) -> dict[str, object]:
        def about(entry: Audited, **more: object) -> dict[str, object]:
            return {"commit": entry.commit.oid, "subject": entry.commit.subject, **more}

        def approvals(entry: Audited) -> list[dict[str, str]]:
            return [
                {"signer": r.signer, "actor": r.statement.actor, "check": _check_of(r)}
                for r in _approvals(entry)
            ]

        return {
            "ok": self.ok,
            "range": self.range,
            "commits": [about(e, status=_status(e), approvals=approvals(e)) for e in self.commits],
            "faults": [
                about(e, kind=e.flaw.kind, message=e.flaw.text, details=[e.flaw.fix])
                for e in self.commits
                if e.flaw
            ],
            "notes": [about(e, kind=kind, message=text) for e in self.commits for kind, text in _notes(e)],
        }


def _status(entry: Audited) -> str:
    return EXEMPT if entry.status == CARRIER else entry.status


def _approvals(entry: Audited) -> list[Approval]:
    """One for each signer and actor."""
    approvals: list[Approval] = [] if entry.flaw else [*entry.receipts, *entry.late]
    return list({(one.signer, one.statement.actor): one for one in approvals}.values())


def _check_of(approval: Approval) -> str:
    return (isinstance(approval.statement, Statement) and approval.statement.check) or NONE


def _notes(entry: Audited) -> list[tuple[str, str]]:
    notes = [
        ("ignored", f"one receipt of {r.signer} does not count: {why.text}")
        for r, why in entry.ignored
        if not (entry.flaw and why.text == entry.flaw.text)
    ]
    if entry.late:
        notes.append(("late", "it has no receipt of its own, and was approved late"))
    if entry.passed_by:
        notes.append(
            ("later-rules", f"it passes only by the rules that {entry.passed_by[:7]} merges in later")
        )
    for receipt in [] if entry.flaw else entry.receipts:
        if receipt.statement.check == RED:
            notes.append(("red-check", f"{receipt.signer} approved over a red check"))
    return notes
