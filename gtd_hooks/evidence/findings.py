"""The evidence as values: what we say of each test and line, and what could not be compared."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.lines.measured import Lines, Place
from gtd_hooks.evidence.results import Results, Test
from gtd_hooks.evidence.table import Seen
from gtd_hooks.evidence.texts import Edit

# What we say of a test, beside the kinds of finding. No gate fails on these.
PROOF, PASSES_ANYWAY, RENAMED, REWRITTEN = "proves", "passAnyway", "renamed", "rewritten"
CHANGED, FLAKY, FAILS_AS_BEFORE = "changed", "flaky", "failsAsBefore"


class Verdict(NamedTuple):
    """`seen` is its outcome on the old code for a proof, that of its old version if it is broken, and
    otherwise its outcome now. `error` says why it did not load. `heir` is the name that it has now.
    """

    kind: str
    test: Test
    seen: Seen
    heir: Test
    error: str = ""
    edit: Edit | None = None
    place: Place | None = None
    # The outcome of its old version on the new code.
    old: Seen = Seen.NOT_RUN


@dataclass(frozen=True)
class Evidence:
    """`results` are those of the new tests on the new code."""

    results: Results
    verdicts: list[Verdict] = field(default_factory=list)
    # The changed files that need a proof, if there is none.
    unproven: list[str] = field(default_factory=list)
    lines: Lines = field(default_factory=Lines)
    gaps: list[Gap] = field(default_factory=list)
    # Why the check's own run may say less of the commit than it seems to.
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def of(self, kind: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.kind == kind]
