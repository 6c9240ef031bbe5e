"""Running the check before a cycle starts, so that no agent is paid for what was broken already."""

from __future__ import annotations

from gtd_hooks.checks.builtin import failures_of
from gtd_hooks.checks.logs import following, new_log
from gtd_hooks.checks.scripts import CheckFailed
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.machine.workflow import TEST_COMMAND, State, Template
from gtd_hooks.referee.position import Position
from gtd_hooks.suites.excerpt import FAILED_TEST
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few

_MOST_NAMED, _LONGEST_NAME = 15, 120


def already_failing(position: Position) -> str | None:
    """What fails, on one line."""
    check = position.workflow.main_check
    if check and not check.commands and check.runs_test_command:
        # A script's verdict is a turn. Its test command can be tried without one.
        command = Template("", ["", f"vars.{TEST_COMMAND}", ""], [TEST_COMMAND])
        check = State(
            check.name, kind="script", content=command, commands={"": command}, timeout=check.timeout
        )
    if not (check and check.commands):
        return None
    before = {entry.change.path for entry in pending_changes(position.repo)}
    with (
        new_log(position.repo, check.name) as log,
        following(log, lambda text: print(text, end="", flush=True)) as catch_up,
    ):
        try:
            failures = failures_of(position, check, log, check.timeout, catch_up)
        except CheckFailed as error:
            why = str(error).replace(f'"{position.state.name}"', "the check", 1)
            raise GtdError(f"cannot start: {why}\nTo start without running it, add --no-check.") from None
    written = [
        entry.change.path for entry in pending_changes(position.repo) if entry.change.path not in before
    ]
    if written and not failures:
        raise GtdError(
            f"cannot start: the check passed, but wrote {few(written)}, which would be an error in a cycle.\n"
            "Have git ignore what it writes, or stop it from writing. To start all the same, add --no-check."
        )
    named: list[str] = []
    for failure in failures:
        lines = [line.strip() for line in failure.output if line.strip()]
        tests = [line for line in lines if FAILED_TEST.search(line)]
        # Runners that close with a summary name each test there, once.
        tests = [line for line in tests if line.startswith("FAILED ")] or tests or lines[-3:]
        named += dict.fromkeys(line[:_LONGEST_NAME] for line in tests or [failure.command])
    return few(named, _MOST_NAMED) or None
