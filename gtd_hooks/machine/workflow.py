"""A validated workflow: its states, and the edges between them."""

from __future__ import annotations

from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.patterns import Change, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

CONTENT_KINDS = ("script", "prompt", "message", "commit")


class Template:
    """Text to render, as Jinja source.

    `parts` is set where the source only fills in names. Text and dotted names alternate in it,
    text first, which is enough to render it without importing Jinja.
    """

    def __init__(self, source: str, parts: list[str] | None = None) -> None:
        self.source = source
        self.parts = parts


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

    def may_change_setup(self, actor: str) -> bool:
        return actor in ("human", self.initial.actor)
