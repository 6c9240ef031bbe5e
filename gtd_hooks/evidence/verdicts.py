"""Where the results of single tests overrule the exit status."""

import re

from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import named
from gtd_hooks.evidence.lab import Incomplete
from gtd_hooks.evidence.results import Outcome
from gtd_hooks.evidence.sides import sides_of
from gtd_hooks.evidence.suite import LINT
from gtd_hooks.machine.finding_kinds import BROKEN, LOST, SUSPECT, UNHELD, UNPROVEN, UNRUN
from gtd_hooks.support.logs import without_colours
from gtd_hooks.support.terminal import few, first_rows

_MOST_IN_A_REPORT = 40
_ADVICE = {
    LOST: "Bring back each test that is missing or skipped, and make it pass.",
    BROKEN: "Mend the code so that each old test passes as it was written. Changing the test does not count.",
    UNPROVEN: "Add a test that fails on the old code and passes on yours.",
    UNRUN: "Add tests that run each of these lines, or remove the lines if nothing needs them.",
    SUSPECT: "Make the code right for any input. It must not know the tests, or their values.",
    UNHELD: "Add a test for each of these lines that fails without it, or remove the line.",
}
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


def why_green_is_hollow(experiments: Experiments) -> str | None:
    """For a run that exited with 0. The base is run only if something is amiss."""
    now = experiments.now
    if now.any_ran and not (now.having(Outcome.FAILED) or now.unloaded or now.broke_off):
        return None
    if not (now.are_read or _base_is_read(experiments)):
        return None
    return _worse_than_the_base(experiments)


def _worse_than_the_base(experiments: Experiments) -> str | None:
    now, base = experiments.now, experiments.at_base
    if (base.any_ran or experiments.suite.in_place) and (ended := sorted(now.broke_off - base.broke_off)):
        return f"The run of {few(ended)} ended before it had reported all of its tests."
    if new := [test for test in now.having(Outcome.FAILED) if not base.fails(test)]:
        return f"The runner reports a failure that the base did not have: {named(new)}."
    if unloaded := sorted(now.unloaded.keys() - base.unloaded.keys()):
        return f"The tests in {few([path or 'all files' for path in unloaded])} do not load."
    if base.any_ran and not now.any_ran:
        return f"No test ran. At the base, {len(base.having(Outcome.PASSED))} passed."
    return None


def _base_is_read(experiments: Experiments) -> bool:
    """A suite that we cannot read must not lose its verdict to a run that only we wanted."""
    try:
        return experiments.at_base.are_read
    except Incomplete:
        return False


def why_red_shows_nothing(experiments: Experiments) -> str | None:
    """For `must-fail`: None if a new or changed test fails, or does not load for want of the code."""
    failures = experiments.own_run.failures
    if not experiments.now.are_read:
        return _why_no_test_started(experiments, [line for failure in failures for line in failure.output])
    # Whoever writes the code may not touch the tests, and so could not mend what the linter finds in them.
    lint = [line for failure in failures if failure.name == LINT for line in failure.output]
    if any(failure.name == LINT for failure in failures) and not any(map(_LACKS_CODE.search, lint)):
        return f"the linter fails: {_ending_of(lint)}"
    return _why_no_new_test_fails(experiments)


def _why_no_new_test_fails(experiments: Experiments) -> str | None:
    now, before = experiments.now, experiments.at_base
    affected = set(sides_of(experiments).affected(now))
    failing = now.having(Outcome.FAILED)
    unloaded = {path: why for path, why in now.unloaded.items() if path not in before.unloaded}
    if unloaded:
        return _fault_of_its_own(unloaded)
    if any(test in affected and not before.fails(test) for test in failing):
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


def _why_no_test_started(experiments: Experiments, output: list[str]) -> str | None:
    """A linter before the tests shows nothing of them."""
    if any(map(_LACKS_CODE.search, output)) or not _base_is_read(experiments):
        return None
    return f"the command failed before any test ran: {_ending_of(output)}"


def _ending_of(output: list[str]) -> str:
    return " ".join(" ".join(output).split())[-600:]


def what_to_do(findings: list[tuple[str, str]]) -> tuple[str, ...]:
    """For a check that findings turn red."""
    rows = [f"{kind}: {message[:300]}" for kind, message in findings]
    return (
        *(f"- {row}" for row in first_rows(rows, _MOST_IN_A_REPORT)),
        "",
        *(_ADVICE[kind] for kind in dict(findings)),
        "If the request itself calls for this, say so and leave it as it is. A person can then accept it.",
    )
