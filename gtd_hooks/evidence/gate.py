"""The one gate for `--strict`, `--fail-on` and `evidence: require`."""

from collections.abc import Collection
from typing import NamedTuple

from gtd_hooks.evidence.findings import Evidence
from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.phrasing import Finding, findings_in
from gtd_hooks.machine.finding_kinds import BROKEN, DODGED, LOST, SUSPECT, UNDECIDED, UNHELD, UNPROVEN, UNRUN
from gtd_hooks.support.terminal import first_rows

_MOST_IN_A_REPORT = 40
_ADVICE = {
    LOST: "Bring back each test that is missing or skipped, and make it pass.",
    BROKEN: "Mend the code so that each old test passes as it was written. Changing the test does not count.",
    DODGED: "Put back each test that failed, as it was written, and mend the code so that it passes.",
    UNPROVEN: "Add a test that fails on the old code and passes on yours.",
    UNRUN: "Add tests that run each of these lines, or remove the lines if nothing needs them.",
    UNDECIDED: "Add a test in which each named part has that value, or remove the part if nothing needs it.",
    SUSPECT: "Make the code right for any input. It must not know the tests, or their values.",
    UNHELD: "Add a test that fails with each of these changes, or remove the line if nothing needs it.",
}


class Shortfall(NamedTuple):
    findings: list[Finding]
    gaps: list[Gap]

    def __str__(self) -> str:
        if self.findings:
            return f"there are findings of the kind {', '.join(dict.fromkeys(f.kind for f in self.findings))}"
        return f"the evidence is not complete: {self.gaps[0].text}"

    def what_to_do(self) -> tuple[str, ...]:
        """For whoever made the change. Nothing if they cannot mend it."""
        rows = [f"{finding.kind}: {finding.message[:300]}" for finding in self.findings]
        rows += [gap.text for gap in self.gaps if gap.is_the_changes]
        advice = (
            *(f"- {row}" for row in first_rows(rows, _MOST_IN_A_REPORT)),
            "",
            *dict.fromkeys(_ADVICE[finding.kind] for finding in self.findings),
            "If the request itself calls for this, say so and leave it. A person can then accept it.",
        )
        return advice if rows else ()


def shortfall(evidence: Evidence, kinds: Collection[str]) -> Shortfall | None:
    """None if the gate lets the change through."""
    findings = [finding for finding in findings_in(evidence) if finding.kind in kinds]
    gaps = [gap for gap in evidence.gaps if gap.may_hide(kinds)]
    return Shortfall(findings, gaps) if findings or gaps else None
