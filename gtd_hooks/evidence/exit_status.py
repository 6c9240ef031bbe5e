"""Where the exit status does not say whether a check is green, red, or in error."""

import re
from collections.abc import Sequence

from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.results import Outcome, named
from gtd_hooks.evidence.runners.named import readable_runners
from gtd_hooks.evidence.suite import LINT
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.support.logs import without_colours
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, inline

_MISSING_TOOL = {126: "a command could not be executed", 127: "a command was not found"}
# make exits with 2, whatever a recipe has exited with.
_STATUS_OF_A_RECIPE = re.compile(r"make(?:\[\d+\])?: \*\*\* \[.*\] Error (12[67])$")
# These exit with 1 or 2, as failing tests do, if they do not have what they are asked to start.
_NOTHING_TO_START = re.compile(r"No rule to make target '[^']*'\.|Missing script|ERR_PNPM_NO_SCRIPT")
# Why a file did not load, where the fault is its own. In doubt, it lacks the code that is to be written.
_OWN_FAULT = re.compile(
    r"SyntaxError(?!.*export)|IndentationError|TabError|syntax error|[Uu]nexpected token|Failed to parse"
    r"|Parse failure|PARSE_ERROR|Transform failed|expected .*, found|unclosed delimiter|' expected"
    r"|must contain at least one test|No test suite found|imported and not used|declared and not used"
)
# How a compiler or a type checker says that a test asks for code that is not there.
_LACKS_CODE = re.compile(
    r"error(?: TS[2-9]\d{3}|\[E\d+\]| CS\d+)|cannot find|unresolved|undefined|undeclared|no such|no module"
    r"|not (?:defined|found|declared|exported)|does not exist|has no \w|implicit declaration|import-error"
    r"|unknown import|\[(?:call-arg|arg-type)\]",
    re.IGNORECASE,
)


class NoTestRan(NoVerdict):
    """`name` is that of the command."""

    def __init__(self, name: str, why: str, output: Sequence[str] = ()) -> None:
        super().__init__(f"ran no test: {inline(why.strip())}")
        self.name, self.output = name, list(output)


def require_a_start(trial: Trial) -> None:
    """For a run that has failed. No change to the code can mend these, so they must cost the agent no try."""
    for failure in trial.own_run.failures:
        last_lines = map(_STATUS_OF_A_RECIPE.match, failure.output[-5:])
        status = next((int(found[1]) for found in last_lines if found), failure.status)
        if status in _MISSING_TOOL:
            raise NoTestRan(failure.name, _MISSING_TOOL[status], failure.output)
    if trial.now.outcomes or trial.now.unloaded or trial.suite.in_place:
        return
    for failure in trial.own_run.failures:
        runners = trial.now.runners or readable_runners(trial.lab.texts[failure.name])
        is_missing = any(map(_NOTHING_TO_START.search, failure.output[-10:]))
        if (runners or is_missing) and failure.name != LINT and _fails_to_start_at_the_base(trial):
            why = f"{runners[0] if runners else 'the command'} gave no results, neither here nor at the base"
            raise NoTestRan(failure.name, why, failure.output)


def _fails_to_start_at_the_base(trial: Trial) -> bool:
    try:
        return trial.at_base.may_have_stopped and not trial.at_base.outcomes
    except Incomplete:
        return False


def why_green_is_hollow(trial: Trial) -> str | None:
    """For a run that exited with 0. The base is run only if something is amiss."""
    now = trial.now
    if now.any_ran and not now.is_red:
        return None
    if not (now.are_read or _base_is_read(trial)):
        return None
    return _worse_than_the_base(trial)


def _worse_than_the_base(trial: Trial) -> str | None:
    now, base = trial.now, trial.at_base
    if (base.any_ran or trial.suite.in_place) and (ended := sorted(now.broke_off - base.broke_off)):
        return f"The run of {few(ended)} ended before it had reported all of its tests."
    old = set(trial.old_failures)
    if new := [test for test in now.having(Outcome.FAILED) if test not in old]:
        return f"The runner reports a failure that the base did not have: {named(new)}."
    if unloaded := sorted(now.unloaded.keys() - base.unloaded.keys()):
        return f"The tests in {few([path or 'all files' for path in unloaded])} do not load."
    if base.any_ran and not now.any_ran:
        return f"No test ran. At the base, {len(base.having(Outcome.PASSED))} passed."
    return None


def _base_is_read(trial: Trial) -> bool:
    """A suite that we cannot read must not lose its verdict to a run that only we wanted."""
    try:
        return trial.at_base.are_read
    except Incomplete:
        return False


def why_red_shows_nothing(trial: Trial) -> str | None:
    """For `must-fail`: None if a new or changed test fails, or does not load for want of the code."""
    failures = trial.own_run.failures
    if not trial.now.are_read:
        return _why_no_test_started(trial, [line for failure in failures for line in failure.output])
    # Whoever writes the code may not touch the tests, and so could not mend what the linter finds in them.
    lint = [line for failure in failures if failure.name == LINT for line in failure.output]
    if any(failure.name == LINT for failure in failures) and not any(map(_LACKS_CODE.search, lint)):
        return f"the linter fails: {_ending_of(lint)}"
    return _why_no_new_test_fails(trial)


def _why_no_new_test_fails(trial: Trial) -> str | None:
    now, before = trial.now, trial.at_base
    affected = {test for test in now.outcomes if test not in now.inline and trial.sides.reaches(test)}
    failing = now.having(Outcome.FAILED)
    unloaded = {path: why for path, why in now.unloaded.items() if path not in before.unloaded}
    if unloaded:
        return _fault_of_its_own(unloaded)
    if affected.intersection(failing).difference(trial.old_failures):
        return None
    if failing or now.unloaded:
        return (
            f"no new or changed test fails. What fails is older: {named(failing) or few(list(now.unloaded))}"
        )
    return "no new or changed test fails" if affected else "the runner found no new or changed test"


def _fault_of_its_own(unloaded: dict[str, str]) -> str | None:
    for path, why in unloaded.items():
        if fault := next(filter(_OWN_FAULT.search, without_colours(why).splitlines()), None):
            return f"{path or 'a test file'} has a fault of its own: {fault.strip()[:200]}"
    return None


def _why_no_test_started(trial: Trial, output: list[str]) -> str | None:
    """A linter before the tests shows nothing of them."""
    if any(map(_LACKS_CODE.search, output)) or not _base_is_read(trial):
        return None
    return f"the command failed before any test ran: {_ending_of(output)}"


def _ending_of(output: list[str]) -> str:
    return " ".join(" ".join(output).split())[-600:]
