"""Running the commands of a built-in check, and reading what they say of each test."""

import io
import tempfile
import time
from dataclasses import dataclass, field, replace

from gtd_hooks.checks.logs import Output
from gtd_hooks.checks.report import Failure
from gtd_hooks.checks.scripts import (
    CheckFailed,
    Ending,
    Shell,
    deadline_after,
    require_an_end,
    staying_at,
    syntax_error,
)
from gtd_hooks.git.process import encode
from gtd_hooks.git.revisions import mentions, paths_in
from gtd_hooks.machine.workflow import TEST_COMMAND, State, Template, Workflow
from gtd_hooks.referee.check_commands import reader_of
from gtd_hooks.referee.context import Context
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.unchecked import edited_code
from gtd_hooks.suites.excerpt import excerpt, lines_in
from gtd_hooks.suites.not_run import why_no_test_ran
from gtd_hooks.suites.recipes import spelled_out, with_scripts
from gtd_hooks.suites.results import STEP_FAILED, Outcome, Results
from gtd_hooks.suites.runners.reader import Launch, Selection
from gtd_hooks.suites.runners.reading import Reading, is_our_doing
from gtd_hooks.support.terminal import inline, labelled

_REPORT_BUDGET = 15_000
_ENDING_BYTES = 6000
_STRICT = ("-e", "-o", "pipefail")
# Without CI, many runners wait for input or watch for changes.
_DEFAULTS = {"CI": "true", "PYTHONUNBUFFERED": "1"}
# Our own runs must not make uv change the project's environment to suit an old lock file.
_IN_OUR_RUNS = {"UV_NO_SYNC": "1"}


@dataclass
class SuiteRun:
    """`needed` is how many of the commands it takes to get results. An earlier one may be the build."""

    results: Results = field(default_factory=Results)
    needed: int = 0
    seconds: float = 0
    failures: list[Failure] = field(default_factory=list)
    # The last command that gave results, or else the last of all, for a report on a run that exits with 0.
    of_the_tests: Failure | None = None


class Suite:
    """The commands of `check`. `context` is for a caller that knows the base better than the cycle does."""

    def __init__(self, position: Position, check: State, context: Context | None = None) -> None:
        self.position, self.check = position, check
        self.commands = (context or position.context()).of(check).commands()

    def run(self, output: Output, timeout: float | None) -> SuiteRun:
        """All commands are run, so that one try can mend all."""
        position, check, log = self.position, self.check, output.log
        assert log
        for name, command in self.commands.items():
            _require_runnable(position, check, name, command)
        run, started, deadline = SuiteRun(), time.monotonic(), deadline_after(timeout)
        stay = staying_at(position)
        with Shell(position.repo, output) as shell:
            for number, (name, command) in enumerate(self.commands.items(), 1):
                log.write(encode(f"Running{f' {name}' if len(self.commands) > 1 else ''}: {command}\n"))
                ending, results = self._read(shell, command, deadline, None)
                if status := require_an_end(position, ending.status, timeout):
                    last_lines = list(lines_in(io.BytesIO(ending.output[-_ENDING_BYTES:])))
                    _require_a_run(position, check, name, command, status, last_lines)
                shown = excerpt(lines_in(io.BytesIO(ending.output)), _REPORT_BUDGET // len(self.commands))
                run.failures += [Failure(name, command, status, shown)] if status else []
                run.results.merge(results)
                run.needed = number if results.are_read else run.needed
                if results.are_read or not run.needed:
                    run.of_the_tests = Failure(name, command, status, shown)
        stay()
        if run.failures and len(self.commands) > 1:
            log.write(encode(f"Failed: {', '.join(failure.name for failure in run.failures)}\n"))
        run.seconds = time.monotonic() - started
        return run

    def run_again(self, output: Output, needed: int, selection: Selection, deadline: float) -> Results:
        """For the results alone, on whatever files are there now."""
        results, status = Results(), None
        with Shell(self.position.repo, output) as shell:
            for command in list(self.commands.values())[:needed]:
                ending, found = self._read(shell, command, deadline, selection)
                results.merge(found)
                status = ending.status
        if status and not results.are_read:
            results.unloaded[""] = STEP_FAILED
        return results

    def needed_at(self, tree: str) -> int:
        """As `SuiteRun.needed`, going by what the commands say at `tree`."""
        launches = (self._launch(command, "", {}, tree) for command in self.commands.values())
        return max(
            (n for n, launch in enumerate(launches, 1) if Reading(launch).expects_results()), default=0
        )

    def require_no_edits(self) -> None:
        position = self.position
        if edited := edited_code(position):
            raise CheckFailed(
                position,
                "passed, but it edited tracked files, so that says nothing about HEAD. No step was taken.",
                *labelled("edited", edited),
                "Have the command only check, or commit what it changed.",
            )

    def _read(
        self, shell: Shell, command: str, deadline: float | None, selection: Selection | None
    ) -> tuple[Ending, Results]:
        """If what we inject breaks the command, it is run again with less, and then with nothing."""
        own = {name: value for name, value in _DEFAULTS.items() if not shell.environment.get(name)}
        own |= _IN_OUR_RUNS if selection else {}
        for is_careful in (False, True):
            launch = self._launch(command, tempfile.mkdtemp(dir=shell.scratch), shell.environment, None)
            reading = Reading(replace(launch, selection=selection, is_careful=is_careful))
            ending = shell.run(command, deadline, _STRICT, own | reading.prepare())
            results = reading.read(ending.output if ending.is_whole else None)
            if not (ending.status and is_our_doing(ending.output)) or results.having(Outcome.FAILED):
                return ending, results
        return shell.run(command, deadline, _STRICT, own), Results()

    def _launch(self, command: str, scratch: str, environment: dict[str, str], tree: str | None) -> Launch:
        repo = self.position.repo
        texts = with_scripts(command, reader_of(repo, tree))
        return Launch(
            repo.root, scratch, environment, texts, lambda: paths_in(repo, None), self.check.results
        )


def suite_of(workflow: Workflow) -> State | None:
    """The main check, for a run that is no turn. Of a script, only the test command can be run so."""
    check = workflow.main_check
    if check and not check.commands and check.runs_test_command:
        command = Template("", ["", f"vars.{TEST_COMMAND}", ""], [TEST_COMMAND])
        return State(
            check.name, kind="script", content=command, commands={"": command}, timeout=check.timeout
        )
    return check if check and check.commands else None


def _setting(check: State, name: str) -> str:
    if TEST_COMMAND in check.commands[name].vars:
        return f"vars.{TEST_COMMAND}"
    return f'{f"{name} in " if name else ""}the "check" of "{check.name}"'


def _require_runnable(position: Position, check: State, name: str, command: str) -> None:
    if not command and TEST_COMMAND in check.commands[name].vars:
        raise CheckFailed(
            position,
            "has no test command: none is set, and none was detected. No step was taken.",
            f"Add one to .gtdrc.yaml, and commit that file:\n  vars:\n    {TEST_COMMAND}: make test",
        )
    if error := syntax_error(command) if command else "it is empty":
        raise _not_run(position, check, name, command, error)


def _require_a_run(
    position: Position, check: State, name: str, command: str, status: int, ending: list[str]
) -> None:
    repo = position.repo

    def is_the_projects(word: str) -> bool:
        commits = filter(None, (position.commit, position.cycle.base))
        return any(mentions(repo, commit, word, besides=position.setup_paths) for commit in commits)

    commands = spelled_out(command, reader_of(repo, position.commit))
    if why := why_no_test_ran(commands, status, ending, is_the_projects):
        raise _not_run(position, check, name, command, why)


def _not_run(position: Position, check: State, name: str, command: str, why: str) -> CheckFailed:
    return CheckFailed(
        position,
        f"ran no test: {inline(why.strip())}",
        f"Check {_setting(check, name)}, and that what it needs is installed: {inline(command)}",
        "No step was taken, and the agent has lost no try.",
    )
