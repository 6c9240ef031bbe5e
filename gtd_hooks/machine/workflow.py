"""A validated workflow: its states, and the edges between them."""

from __future__ import annotations

from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.identity import AGENT, HUMAN
from gtd_hooks.machine.patterns import Change, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gtd_hooks.machine.identity import Identity

CONTENT_KINDS = ("script", "prompt", "message", "commit")
MODES = ("qa", "review")
TEST_COMMAND = "testCommand"
# Where the bundled workflows keep their files in a repository. All else there counts as code.
STEERING_DIRECTORY = ".gtd/"


class Template:
    """Text to render, as Jinja source.

    `parts` is set where the source only fills in names. Text and dotted names alternate in it,
    text first, which is enough to render it without importing Jinja. `vars` are those that it reads.
    """

    def __init__(self, source: str, parts: list[str] | None = None, vars: Iterable[str] = ()) -> None:
        self.source = source
        self.parts = parts
        self.vars = frozenset(vars)


class Edge:
    def __init__(self, pattern: str, target: str, describe: str | None = None) -> None:
        self.pattern = Pattern(pattern)
        self.target = target
        self.describe = describe


class Retry:
    def __init__(self, limit: int, otherwise: str, reset: Iterable[str] = ()) -> None:
        self.limit = limit
        self.otherwise = otherwise
        self.reset = tuple(reset)


class State:
    """One state. A commit state has no actor: `actor` is empty there."""

    def __init__(
        self,
        name: str,
        *,
        kind: str,
        content: Template,
        actor: str = "",
        edges: Iterable[Edge] = (),
        initial: bool = False,
        retry: Retry | None = None,
        model: Template | None = None,
        file: Template | None = None,
        mode: str | None = None,
        allows_unmatched: bool = False,
        allow: list[str] | None = None,
        validate: bool = False,
        timeout: float | None = None,
        drop: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.kind = kind
        self.content = content
        self.actor = actor
        self.edges = tuple(edges)
        self.initial = initial
        self.retry = retry
        self.model = model
        self.file = file
        self.mode = mode
        self.allows_unmatched = allows_unmatched
        self.allow = None if allow is None else GlobList(allow)
        self.validate = validate
        self.timeout = timeout
        self.drop = tuple(drop)

    @property
    def is_finale(self) -> bool:
        return self.kind == "commit"

    @property
    def awaits_person(self) -> bool:
        return self.kind == "message" and self.actor != AGENT

    @property
    def runs_test_command(self) -> bool:
        return self.kind == "script" and TEST_COMMAND in self.content.vars

    def disallowed(self, changes: list[Change]) -> list[Change]:
        return [change for change in changes if not self.allow.includes(change.path)] if self.allow else []

    def edge_fired_by(self, changes: list[Change]) -> Edge | None:
        return next((edge for edge in self.edges if edge.pattern.fires(changes)), None)

    def edge_matching(self, change: Change) -> Edge | None:
        return self.edge_fired_by([change])


class Workflow:
    def __init__(self, states: Iterable[State]) -> None:
        self.states = {state.name: state for state in states}
        self.initial = next(state for state in self.states.values() if state.initial)
        self.actors = frozenset(state.actor for state in self.states.values() if state.actor)

    def awaited(self, state: State) -> str:
        """Whose move it is. A pending finale falls to whoever starts cycles."""
        return state.actor or self.initial.actor

    def declares(self, actor: str, state: str) -> bool:
        return actor in self.actors and state in self.states

    def routes_on(self, path: str) -> bool:
        """Whether a pattern spells `path` out."""
        return any(
            edge.pattern.literal_path == path for state in self.states.values() for edge in state.edges
        )

    @property
    def checks(self) -> set[str]:
        """The states that run the tests, for a script that validates a file says nothing about the code.

        Where no script is given the test command, any may have its own.
        """
        scripts = [state for state in self.states.values() if state.kind == "script"]
        return {state.name for state in [s for s in scripts if s.runs_test_command] or scripts}

    @property
    def owners(self) -> list[str]:
        """The actors who may change set-up files mid-cycle."""
        return list(dict.fromkeys([HUMAN, self.initial.actor]))

    def may_change_setup(self, identity: Identity) -> bool:
        if identity.is_agent:
            # Whatever name it gives, unless cycles here are an agent's to start.
            return identity.actor == self.initial.actor and not self.initial.awaits_person
        return identity.actor in self.owners
