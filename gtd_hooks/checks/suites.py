"""From a workflow's check to the suite that `evidence/` runs, and its first run."""

import contextlib
import sys
from collections.abc import Iterable, Iterator

from gtd_hooks.cycle.context import Context
from gtd_hooks.cycle.loose_ends import edited_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.comparison import having_run
from gtd_hooks.evidence.excerpt import FAILED_TEST
from gtd_hooks.evidence.exit_status import NoTestRan
from gtd_hooks.evidence.results import Results
from gtd_hooks.evidence.suite import Failure, Suite
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.machine import messages
from gtd_hooks.machine.workflow import LINT_COMMAND, TEST_COMMAND, State, Template, Workflow
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output, logged
from gtd_hooks.support.shell import NoVerdict, syntax_error
from gtd_hooks.support.terminal import few, inline, labelled, warn

_MOST_NAMED, _LONGEST_NAME = 15, 120
_IN_A_COPY = (
    "It ran in a private copy of the commit. If it passes in your work tree, commit what it needs, "
    'name ignored files under "copy", or give the check "inPlace: true".'
)


def main_check(workflow: Workflow) -> State | None:
    """For a run that is no turn. Of a script, only the test command can be run so."""
    check = workflow.main_check
    if check and not check.commands and check.runs_test_command:
        command = Template("", ["", f"vars.{TEST_COMMAND}", ""], [TEST_COMMAND])
        return State(
            check.name,
            kind="script",
            content=command,
            commands={"": command},
            timeout=check.timeout,
            copy=check.copy,
        )
    return check if check and check.commands else None


def suite_of(context: Context, check: State) -> Suite:
    config = context.config

    def code_among(paths: Iterable[str]) -> list[str]:
        return [path for path in config.workflow.code_among(paths) if path not in config.setup_paths]

    commands = context.of(check).commands()
    options = check.results, check.copy, check.in_place, check.mutants
    return Suite(commands, code_among, config.test_globs.includes, *options)


@contextlib.contextmanager
def checking_head(
    position: Position, check: State, suite: Suite, base: str, output: Output, timeout: float | None
) -> Iterator[Trial]:
    """Runs the check on HEAD. Within the block, further runs can compare that with `base`."""
    repo, head = position.repo, position.commit
    assert head
    if check.in_place:
        require_no_edits(position)
    with (
        naming_the_setting(check, suite),
        logged(repo.own_file("logs"), check.name, output) as shown,
        having_run(repo, base, head, suite, shown, timeout) as trial,
    ):
        if check.in_place and not trial.own_run.failures and (edited := edited_code(position)):
            raise NoVerdict(
                "passed, but it edited tracked files, so that says nothing about HEAD.",
                *labelled("edited", edited),
                "Have the command only check, or commit what it changed.",
            )
        yield trial


def require_no_edits(position: Position) -> None:
    if edited := edited_code(position):
        raise NoVerdict(f"runs in place, and {few(edited)} has uncommitted edits.", "Commit or stash them.")


@contextlib.contextmanager
def naming_the_setting(check: State, suite: Suite, advice: str = "") -> Iterator[None]:
    """If a command cannot run, the error says where it is set, or gives `advice`."""
    try:
        for name, command in suite.commands.items():
            _require_runnable(check, name, command, advice)
        yield
    except NoTestRan as error:
        raise NoVerdict(error.fact, advice or _where_it_is_set(check, error.name, suite)) from None


def learned_tests(position: Position, results: Results) -> dict[str, str]:
    """For test files whose names do not show it. A turn records them, since the judge goes by history."""
    head, workflow = position.commit, position.workflow
    if head is None or all(state.allows_tests is None for state in workflow.states.values()):
        return {}
    is_named_so = position.config.test_globs.includes
    new = sorted(
        path
        for path in results.test_files - position.cycle.tally.test_files
        if not is_named_so(path) and position.repo.objects.blob_info(head, path)
    )
    return {messages.TESTS: messages.as_recorded(new)} if new else {}


def _require_runnable(check: State, name: str, command: str, advice: str) -> None:
    if not command and TEST_COMMAND in check.commands[name].vars:
        raise NoVerdict(
            "has no test command: none is set, and none was detected.",
            advice
            or f"Add one to .gtdrc.yaml, and commit that file:\n  vars:\n    {TEST_COMMAND}: make test",
        )
    if error := syntax_error(command) if command else "it is empty":
        raise NoTestRan(name, error)


def _where_it_is_set(check: State, name: str, suite: Suite) -> str:
    variable = next((var for var in (TEST_COMMAND, LINT_COMMAND) if var in check.commands[name].vars), None)
    setting = (
        f"vars.{variable}" if variable else f'{f"{name} in " if name else ""}the "check" of "{check.name}"'
    )
    return f"Check {setting}, and that what it needs is installed: {inline(suite.commands[name])}"


# Running the check before a cycle starts, so that no agent is paid for what was broken already.


def first_check(position: Position) -> dict[str, str]:
    """The trailers that say what it found."""
    check = main_check(position.workflow)
    if check is None or position.commit is None:
        return {}
    suite, output = suite_of(position.context(), check), Output(sys.stdout)
    try:
        with checking_head(position, check, suite, position.commit, output, check.timeout) as trial:
            run = trial.own_run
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
