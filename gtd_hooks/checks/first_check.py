"""Running the check before a cycle starts, so that no agent is paid for what was broken already."""

import sys

from gtd_hooks.checks.builtin import Suite, suite_of
from gtd_hooks.checks.logs import Output, logged
from gtd_hooks.checks.remembered import learned_tests, remember
from gtd_hooks.checks.report import Failure
from gtd_hooks.checks.scripts import CheckFailed
from gtd_hooks.checks.watching import Watch
from gtd_hooks.git.changes import pending_paths
from gtd_hooks.machine import messages
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.unchecked import edited_code
from gtd_hooks.suites.excerpt import FAILED_TEST
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, warn

_MOST_NAMED, _LONGEST_NAME = 15, 120


def first_check(position: Position) -> dict[str, str]:
    """The trailers that say what it found."""
    check, repo = suite_of(position.workflow), position.repo
    if check is None:
        return {}
    if edited := edited_code(position):
        # It would not be of the code that the cycle starts from, and might write over the edits.
        warn(f"gtd: warning: the check was not run first, since {few(edited)} has uncommitted edits.")
        return {}
    suite, before = Suite(position, check), pending_paths(repo)
    with logged(repo, check.name, Output(sys.stdout)) as output, Watch(repo, before, before):
        try:
            run = suite.run(output, check.timeout)
        except CheckFailed as error:
            why = error.outside_a_cycle
            raise GtdError(f"cannot start: {why}\nTo start without running it, add --no-check.") from None
    failures = run.failures
    if position.commit and not failures:
        remember(suite, position.commit, run)
    written = [path for path in pending_paths(repo) if path not in before]
    if written and not failures:
        raise GtdError(
            f"cannot start: the check passed, but wrote {few(written)}, which would be an error in a cycle.\n"
            "Have git ignore what it writes, or stop it from writing. To start all the same, add --no-check."
        )
    trailers = learned_tests(position, run.results)
    if failing := _what_fails(failures):
        warn(f"gtd: warning: the check is red. The cycle records what is already failing: {failing}")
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
