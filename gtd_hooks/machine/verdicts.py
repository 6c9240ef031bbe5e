"""What the judge can answer. Putting an answer into words is for whoever asked."""

from __future__ import annotations

from gtd_hooks.machine.messages import turn_subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gtd_hooks.machine.cycle import Commit
    from gtd_hooks.machine.facts import Unchecked
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.workflow import Edge, State

# Why a step is refused.
FINALE_PENDING = "finale pending"
OUT_OF_TURN = "out of turn"
NOTHING_CHANGED = "nothing changed"
NO_MATCH = "no match"
NOT_ALLOWED = "not allowed"
INVALID_FILE = "invalid file"
EMPTY_MESSAGE = "empty message"
FAILED_CHECK = "a check that failed cannot pass"
NOT_RUN = "a check that did not run cannot pass"
RULES_UNACCEPTED = "no person has accepted the new rules"
UNCHECKED = "approval of code that no check saw"
MARKS_LEFT = "a reviewer's comment is still in the code"
WRONG_RECHECK = "a recheck that the state does not take"
UNLISTED_WORKFLOW = "a workflow that the config does not list"
LATE_CHOICE = "only the first turn chooses a workflow"
UNRENDERED = "a template does not render"
# Why a commit that names its own state is.
UNDECLARED = "undeclared"
WRONG_STATE = "wrong state"
WRONG_OVERRIDE = "override from elsewhere"
WRONG_ADOPTION = "commits are adopted only by the first turn, into a check"
WRONG_RESUME = "resume of nothing"
# Why any commit is.
FOR_PEOPLE = "for people"
BROKEN_CONFIG = "the config does not load"
SETUP_LOCKED = "set-up locked"
NEW_CONFIG_BROKEN = "the new config does not load"
STATE_DROPPED = "the new config drops the state"
TURN_DROPPED = "the new config drops the turn"
# Why a squash is refused.
IN_LOOP_TURN = "inside the agent's turn"
OBJECTED = "something stands against it"


class Move:
    """A turn along an edge. `target` differs from the edge's own where a retry cap redirected it."""

    def __init__(self, actor: str, source: State, edge: Edge, target: State) -> None:
        self.actor = actor
        self.source = source
        self.edge = edge
        self.target = target

    @property
    def subject(self) -> str:
        return turn_subject(self.actor, self.target.name)

    @property
    def redirected(self) -> bool:
        return self.target.name != self.edge.target


class Verdict:
    """What the message must say: a subject for a turn, and trailers. With neither, the commit is ordinary."""

    def __init__(
        self, subject: str | None = None, trailers: dict[str, str] | None = None, move: Move | None = None
    ) -> None:
        self.subject = subject
        self.trailers = trailers or {}
        self.move = move

    @property
    def may_approve(self) -> bool:
        return self.move is not None and self.move.edge.approves

    @property
    def is_ordinary(self) -> bool:
        return not (self.subject or self.trailers)


class Refusal:
    """A reason, and those of the other values that the reason is about."""

    def __init__(
        self,
        reason: str,
        changes: Sequence[Change] = (),
        *,
        action: str = "",
        actors: Sequence[str] = (),
        name: str = "",
        result: str = "",
        faults: Sequence[str] = (),
        unchecked: Unchecked | None = None,
        move: Move | None = None,
        commit: Commit | None = None,
    ) -> None:
        self.reason = reason
        self.changes = list(changes)  # Those that are at fault.
        self.action = action  # What only a person may do.
        self.actors = list(actors)
        self.name = name  # Of the state, the check or the workflow.
        self.result = result  # How the check ended.
        self.faults = list(faults)  # Of the config, the steering file or the template.
        self.unchecked = unchecked
        self.move = move  # Where the commit would lead otherwise.
        self.commit = commit  # An earlier one that is the cause.
        self.also: Refusal | None = None  # A second rule that it breaks.
