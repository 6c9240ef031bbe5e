"""What the judge is told, and what it may ask."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Protocol

    from gtd_hooks.machine.cycle import Commit, Cycle, Turn
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import State, Workflow

    class Facts(Protocol):
        """The facts of one commit, made or not. The judge asks only for those that a rule needs."""

        @property
        def before(self) -> Rules | BrokenRules:
            """The rules at its parent."""

        def changes(self) -> list[Change]:
            """What it changes, against its parent."""

        def after(self) -> Rules | BrokenRules:
            """The history up to its parent, as its own config reads that."""

        def without(self, configs: list[str]) -> Rules | BrokenRules:
            """The rules at its parent, if these config files that it adds did not count yet."""

        def choosing(self, name: str) -> Facts | None:
            """The same commit, as the first turn of that workflow. None if the config does not list it."""

        def file_faults(self) -> list[str] | Unrendered:
            """What is wrong with the state's steering file, as the commit has it."""

        def squash_message(self, finale: State) -> str | Unrendered: ...

        def has_files_of(self, other: Commit) -> bool: ...

        def undone_choice(self) -> str | None:
            """The workflow that a first turn chose, if it lay on this parent and was taken back."""

        def not_from_the_trunk(self, paths: list[str]) -> Iterable[str]:
            """Those of its changed `paths` that no commit of the trunk accounts for."""

        def last_run(self) -> dict[str, str]:
            """The trailers of a built-in check that ran at its parent, if that is known."""

        def unchecked(self) -> Unchecked | None:
            """Its code that the cycle's last check did not see. None also if no check is recorded."""

        def marks_left(self, *, is_persons: bool) -> list[str]:
            """Where its code has `REVIEW:` comments that people have added. No past turn is asked this."""

        def carries_feedback(self) -> bool:
            """Whether the state's review, as the commit has it, asks for anything."""


CONFIG_NAMES = (".gtdrc", ".gtdrc.json", ".gtdrc.yaml", ".gtdrc.yml", "gtd.config.json", "gtd.config.yaml")


class Proposal:
    """Who wants to commit, and what they say about it.

    message    what was typed
    operation  what git has under way, such as a merge
    picked     whether the message is that of the commit being cherry-picked
    amended    the commit that this one replaces
    aside      the reason that `gtd aside` gives
    is_step    whether a command asks for a turn, so that an ordinary commit will not do
    names      the state to enter, where that is given: by `gtd goto`, `gtd resume` or a past turn's subject
    trailers   ours, for the turn to carry
    """

    def __init__(
        self,
        identity: Identity,
        *,
        message: str = "",
        operation: str | None = None,
        picked: bool = False,
        amended: Commit | None = None,
        aside: str | None = None,
        is_step: bool = False,
        names: str | None = None,
        trailers: dict[str, str] | None = None,
    ) -> None:
        self.identity = identity
        self.message = message
        self.operation = operation
        self.picked = picked
        self.amended = amended
        self.aside = aside
        self.is_step = is_step or names is not None
        self.names = names
        self.trailers = trailers or {}


class Rules:
    """A workflow, where history stands in it, and the paths that hold it."""

    def __init__(self, workflow: Workflow, cycle: Cycle, setup_paths: frozenset[str]) -> None:
        self.workflow = workflow
        self.cycle = cycle
        self.state = cycle.state
        self.state_name = cycle.state.name
        self.state_names = workflow.states.keys()
        self.mid_cycle = cycle.under_way
        self.setup_paths = setup_paths


class BrokenRules:
    """What is known while the config does not load. `state_name` is the one in the last subject."""

    def __init__(self, faults: list[str], state_name: str | None, setup_paths: frozenset[str]) -> None:
        self.faults = faults
        self.state_name = state_name
        self.state_names = ()
        self.mid_cycle = state_name is not None
        self.setup_paths = setup_paths


class Unrendered:
    """In place of a fact that rests on a template: why that does not render."""

    def __init__(self, why: str) -> None:
        self.why = why


class Unchecked:
    """`paths` differ from what the turn `check` saw. There are none if what it saw is no longer known."""

    def __init__(self, check: Turn, paths: list[str]) -> None:
        self.check = check
        self.paths = paths
