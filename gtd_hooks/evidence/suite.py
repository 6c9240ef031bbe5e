"""What the evidence is given, and what one run of it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from gtd_hooks.evidence.results import Results

# A command of this name runs once, in the check's own run. The runs on old code leave it out.
LINT = "lint"


@dataclass(frozen=True)
class Suite:
    """A check's `commands` by name, with its keys `results`, `copy`, `inPlace` and `mutants`.

    `code_among` leaves out the files that only steer the work, and `is_test_file` goes by a file's name.
    """

    commands: dict[str, str]
    code_among: Callable[[Iterable[str]], list[str]]
    is_test_file: Callable[[str], bool]
    results: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    in_place: bool = False
    mutants: bool = False


@dataclass(frozen=True)
class Failure:
    """`why` is for a command that fails the check although it exited with 0."""

    name: str
    command: str
    status: int
    output: list[str]
    why: tuple[str, ...] = ()


@dataclass
class Run:
    """`needed` is how many of the commands it takes to get results. An earlier one may be the build."""

    results: Results = field(default_factory=Results)
    needed: int = 0
    seconds: float = 0
    # The commit's files that it changed.
    edited: list[str] = field(default_factory=list)
    # Each Python that ran the project: its version, then the directories of its packages.
    pythons: list[list[str]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # The last command that gave results, or else the last of all, for a report on a run that exits with 0.
    of_the_tests: Failure | None = None
    # The ignored files that it was lent, and did not build again.
    unchanged_loans: list[str] = field(default_factory=list)
    # The submodules and LFS files that it had to do without.
    unfetched: list[str] = field(default_factory=list)
