"""A check that is red only for tests which fail at the base too, or which a person has accepted."""

import hashlib
from collections.abc import Collection
from typing import NamedTuple

from gtd_hooks.evidence.results import Test, named
from gtd_hooks.evidence.suite import LINT, Failure
from gtd_hooks.evidence.trial import Trial

_MOST_RECORDED = 1000


class OldFailures(NamedTuple):
    tests: list[Test]
    are_accepted: bool

    @property
    def as_trailer(self) -> str:
        return " ".join(map(_recorded, self.tests))


def old_failures(
    trial: Trial, accepted: Collection[str], *, may_compare: bool
) -> OldFailures | Failure | None:
    """None if the check's own run shows another failure. A `Failure` is one that the old ones were hiding.

    `accepted` are as a trailer records them.
    """

    def new_among(tests: list[Test]) -> list[Test]:
        others = [test for test in tests if _recorded(test) not in accepted]
        old = set(trial.failing_at_the_base(others)) if may_compare else set()
        return [test for test in others if test not in old]

    own = trial.own_run
    has_other_faults = own.results.broke_off or any(failure.name == LINT for failure in own.failures)
    if trial.suite.in_place or has_other_faults or not own.results.failing or new_among(own.results.failing):
        return None
    # The command may have stopped at them, as with `pytest -x` or `pytest && mypy`.
    whole = trial.past_the_failures()
    tests, command = list(dict.fromkeys([*own.results.failing, *whole.results.failing])), own.failures[0]
    if new := new_among(tests):
        why = f"With the command made to go on past its first failures, this fails too: {named(new)}"
        return Failure(command.name, command.command, command.status, [], (why,))
    # We cannot make every runner that writes JUnit XML go on, so we do not know what else would fail.
    if whole.failures and "junit" in whole.results.runners:
        return None
    if whole.failures:
        why = "With the command made to go on past the failing tests, a later step fails."
        return Failure(command.name, command.command, command.status, whole.failures[0].output, (why,))
    if whole.results.may_lack_tests or len(tests) > _MOST_RECORDED:
        return None
    return OldFailures(tests, all(_recorded(test) in accepted for test in tests))


def _recorded(test: Test) -> str:
    """A name may hold anything, a secret too."""
    return hashlib.sha256(repr(tuple(test)).encode()).hexdigest()[:8]
