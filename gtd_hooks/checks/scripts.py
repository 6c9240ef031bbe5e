"""Running a state's script in the work tree, and telling a failure to run from a result."""

import contextlib
from collections.abc import Callable, Iterator

from gtd_hooks.cycle.position import Position
from gtd_hooks.machine.workflow import State
from gtd_hooks.review.content import content_of
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output
from gtd_hooks.support.shell import NoVerdict, Shell, TimedOut, deadline_after, syntax_error


class CheckFailed(GtdError):
    def __init__(self, position: Position, *lines: str) -> None:
        super().__init__(f'"{position.state.name}" {lines[0]}', *lines[1:])

    prefix = "gtd run"


class CheckTimedOut(CheckFailed):
    pass


@contextlib.contextmanager
def in_a_cycle(position: Position) -> Iterator[None]:
    """Words a run with no verdict for one that was to be a turn."""
    try:
        yield
    except NoVerdict as error:
        kind = CheckTimedOut if isinstance(error, TimedOut) else CheckFailed
        raise kind(
            position, error.fact, *error.advice, "No step was taken, and the agent has lost no try."
        ) from None


def staying_at(position: Position) -> Callable[[], None]:
    """Gives a function that requires HEAD to be where it is now. A turn must not follow it elsewhere."""
    repo, branch = position.repo, position.repo.branch()

    def require() -> None:
        if repo.head() != position.commit or repo.branch() != branch:
            was = (branch or position.commit or "").removeprefix("refs/heads/")
            raise NoVerdict(f"was left while it ran: HEAD moved from {was}.")

    return require


def run_script(position: Position, state: State, output: Output, timeout: float | None) -> int:
    script, repo = content_of(position.context(state)), position.repo
    if error := syntax_error(script):
        raise NoVerdict("has a script that does not parse.", error)
    # A script that is no check may be there to start a server.
    is_a_check = state.name in position.workflow.checks
    with Shell(repo.root, repo.environment, output, ends_leftovers=is_a_check) as shell:
        status = shell.run(script, deadline_after(timeout)).own_status(timeout)
    if status in (126, 127):
        cause = "could not be executed" if status == 126 else "was not found"
        raise NoVerdict(f"exited with {status}: a command {cause}.")
    return status


def require_success(status: int, target: str) -> None:
    """Of a script that serves as a check, and whose files say that it passed."""
    if status:
        raise NoVerdict(
            f'exited with {status} and wrote no report, which would pass for "{target}".',
            "Mend the script. If it may fail in that way when all is well, end it with: exit 0",
        )
