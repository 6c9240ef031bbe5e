"""The evidence for programs. `docs/evidence.md` describes each key."""

from gtd_hooks.evidence.findings import CHANGED, FLAKY, PASSES_ANYWAY, PROOF, RENAMED, REWRITTEN, Evidence
from gtd_hooks.evidence.phrasing import findings_in, how_it_is_now
from gtd_hooks.evidence.results import Outcome, Test
from gtd_hooks.evidence.table import Seen
from gtd_hooks.evidence.texts import Edit
from gtd_hooks.machine.finding_kinds import BROKEN, DODGED, LOST


def as_json(evidence: Evidence) -> dict[str, object]:
    of, gaps = evidence.of, [gap.text for gap in evidence.gaps]
    edits: dict[Edit, list[Test]] = {}
    for verdict in (verdict for kind in (DODGED, BROKEN, CHANGED) for verdict in of(kind)):
        if verdict.edit:
            edits.setdefault(verdict.edit, []).append(verdict.test)
    return {
        "tests": {outcome.value: len(evidence.results.having(outcome)) for outcome in Outcome},
        **{
            kind: [{**v.test._asdict(), "loadOnly": v.seen != Seen.FAILED} for v in of(kind)]
            for kind in (PROOF, BROKEN)
        },
        **{
            kind: [{**v.test._asdict(), "how": how_it_is_now(v)} for v in of(kind)] for kind in (LOST, DODGED)
        },
        RENAMED: [{"from": v.test._asdict(), "to": v.heir._asdict()} for v in of(RENAMED)],
        **{kind: [v.test._asdict() for v in of(kind)] for kind in (REWRITTEN, PASSES_ANYWAY, FLAKY)},
        "edits": [{"tests": [t._asdict() for t in tests], **edit._asdict()} for edit, tests in edits.items()],
        **evidence.lines.as_json(),
        "findings": [{"kind": finding.kind, "message": finding.message} for finding in findings_in(evidence)],
        "gaps": gaps,
        "notes": [*evidence.doubts, *gaps, *evidence.notes, *evidence.lines.notes()],
    }
