"""Running the check before a cycle starts, so that no agent is paid for what was broken already."""

import sys

from gtd_hooks.checks.suites import having_run, learned_tests, main_check, suite_of
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.excerpt import FAILED_TEST
from gtd_hooks.evidence.suite import Failure
from gtd_hooks.machine import messages
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, warn

_MOST_NAMED, _LONGEST_NAME = 15, 120
_IN_A_COPY = (
    "It ran in a private copy of the commit. If it passes in your work tree, commit what it needs, "
    'name ignored files under "copy", or give the check "inPlace: true".'
)


def first_check(position: Position) -> dict[str, str]:
    """The trailers that say what it found."""
    check = main_check(position.workflow)
    if check is None or position.commit is None:
        return {}
    suite, output = suite_of(position.context(), check), Output(sys.stdout)
    try:
        with having_run(position, check, suite, position.commit, output, check.timeout) as experiments:
            run = experiments.own_run
    except NoVerdict as error:
        raise GtdError(f"cannot start: {error}", "To start without running it, add --no-check.") from None
    trailers = learned_tests(position, run.results)
    if failing := _what_fails(run.failures):
        warn(f"gtd: warning: the check is red. The cycle records what is already failing: {failing}")
        if not check.in_place:
            warn(_IN_A_COPY)
        trailers[messages.FAILING] = failing
    return trailers


def _what_fails(failures: list[Failure]) -> str:
    named: list[str] = []
    for failure in failures:
        lines = [line.strip() for line in failure.output if line.strip()]
        tests = [line for line in lines if FAILED_TEST.search(line)]
        # Runners that close with a summary name each test there, once.
        tests = [line for line in tests if line.startswith("FAILED ")] or tests or lines[-3:]
        named += dict.fromkeys(line[:_LONGEST_NAME] for line in tests or [failure.command])
    return few(named, _MOST_NAMED)
