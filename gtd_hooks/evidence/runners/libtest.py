"""The output of one of Rust's test programs.

What a test prints may come before a name, or between a name and its result. The closing lines are clean.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gtd_hooks.evidence.results import Outcome

_BATCH = re.compile(
    r"^running \d+ tests?$(?P<body>.*?)"
    r"(?:^test result: \w+\. (?P<passed>\d+) passed; (?P<failed>\d+) failed; (?P<skipped>\d+) ignored|\Z)",
    re.MULTILINE | re.DOTALL,
)
_NAME = re.compile(
    r"(?:^test (.+?)|test ([\w:#]+))(?: - (?:should panic|compile|compile fail))? +\.\.\. (?!bench:)", re.M
)
_CAPTURED_OUTPUT = re.compile(r"^(?:failures|successes):$", re.MULTILINE)
_FAILURES = re.compile(r"^failures:\n((?:    .*\n)+)", re.MULTILINE)


class Batch(NamedTuple):
    """`totals` are the program's own, or None if it broke off."""

    tests: list[tuple[str, Outcome]]
    totals: dict[Outcome, int] | None


def batches_in(output: str) -> Iterator[Batch]:
    """Doctests may run in two."""
    for batch in _BATCH.finditer(output):
        totals = {outcome: int(batch[outcome]) for outcome in Outcome} if batch["passed"] else None
        parts = _NAME.split(_CAPTURED_OUTPUT.split(batch["body"])[0])
        printed = [(parts[i] or parts[i + 1], parts[i + 2]) for i in range(1, len(parts), 3)]
        if totals and len(printed) > sum(totals.values()):
            # trybuild prints a line of the same form for each file that one test compiles.
            printed = [(name, text) for name, text in printed if not re.search(r"\.rs( \[.*)?$", name)]
        listed = "".join(_FAILURES.findall(batch["body"])[-1:])
        failures = dict.fromkeys(line.strip() for line in listed.splitlines())
        tests = [(name, _outcome(text, bool(totals))) for name, text in printed if name not in failures]
        yield Batch([*tests, *((name, Outcome.FAILED) for name in failures)], totals)


def _outcome(text: str, has_ended: bool) -> Outcome:
    """For a test that is not in the list of failures. One that begins and does not end has failed."""
    if re.match(r"ignored(,|$)", text, re.MULTILINE):
        return Outcome.SKIPPED
    if has_ended:
        return Outcome.FAILED if text.strip() == "FAILED" else Outcome.PASSED
    return Outcome.PASSED if re.findall(r"(ok|FAILED)$", text, re.M)[-1:] == ["ok"] else Outcome.FAILED
