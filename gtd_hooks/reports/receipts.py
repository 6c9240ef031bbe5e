"""`gtd verify --receipts`, as lines of text or as data."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gtd_hooks.receipts.audit import APPROVED, EXEMPT, FAILED, MERGE, Audited
from gtd_hooks.receipts.format import GREEN, RED
from gtd_hooks.support.terminal import count, inline, labelled

_STATUSES = {EXEMPT: "it touches only exempt paths", MERGE: "it adds nothing to what git merges"}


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
            lines.append(f"{entry.commit.oid[:7]} {inline(entry.commit.subject)}")
            approvers = [f"by {receipt.signer}, as {receipt.statement.actor}" for receipt in entry.receipts]
            lines += labelled(entry.status, approvers or filter(None, [_STATUSES.get(entry.status)]), most=20)
            lines += labelled("note", [text for _, text in _notes(entry)])
            lines += labelled("FAULT", [entry.flaw.text, entry.flaw.fix] if entry.flaw else [])
        tally = Counter(entry.status for entry in self.commits)
        parts = [f"{tally[status]} {status}" for status in (APPROVED, EXEMPT, FAILED) if tally[status]]
        parts += [count(tally[MERGE], "clean merge")] if tally[MERGE] else []
        if notes := sum(len(_notes(entry)) for entry in self.commits):
            parts.append(count(notes, "note") + (", which --strict refuses" if self.strict else ""))
        checked = f"{count(len(self.commits), 'commit')} ({inline(self.range)})"
        return [
            *lines,
            *([""] if lines else []),
            f"{'OK' if self.ok else 'FAILED'}: {', '.join([checked, *parts])}.",
        ]

    def data(self) -> dict[str, object]:
        def about(entry: Audited, **more: object) -> dict[str, object]:
            return {"commit": entry.commit.oid, "subject": entry.commit.subject, **more}

        def approvals(entry: Audited) -> list[dict[str, str]]:
            return [
                {"signer": r.signer, "actor": r.statement.actor, "check": r.statement.check}
                for r in entry.receipts
            ]

        return {
            "ok": self.ok,
            "range": self.range,
            "commits": [about(e, status=e.status, approvals=approvals(e)) for e in self.commits],
            "faults": [
                about(e, kind=e.flaw.kind, message=e.flaw.text, details=[e.flaw.fix])
                for e in self.commits
                if e.flaw
            ],
            "notes": [about(e, kind=kind, message=text) for e in self.commits for kind, text in _notes(e)],
        }


def _notes(entry: Audited) -> list[tuple[str, str]]:
    return [
        ("red-check", f"{r.signer} approved over a red check")
        if r.statement.check == RED
        else ("no-check", f"{r.signer} approved with no check recorded")
        for r in entry.receipts
        if r.statement.check != GREEN
    ]
