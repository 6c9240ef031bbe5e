"""Who is committing. This stops accidents and runaway agents; it is not authentication."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Exact names only: similar ones, such as CLAUDECODE, are also set in people's own terminals.
AGENT_MARKERS = (
    "CLAUDE_CODE_CHILD_SESSION",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "OPENCODE",
    "CURSOR_AGENT",
    "COPILOT_CLI",
    "COPILOT_AGENT",
    "AI_AGENT",
)

AGENT = "agent"
HUMAN = "human"

# The loop sets this for the agent that it starts.
LOOP_TURN = "GTD_LOOP_TURN"


class Identity:
    """`marker` is the variable or the setting that gave a coding agent away. Anyone else is a person.

    `agent_variable` is a coding agent's variable that the process has, even if GTD_ACTOR overrules it.
    """

    def __init__(
        self, actor: str, reason: str, marker: str | None = None, agent_variable: str | None = None
    ) -> None:
        self.actor = actor
        self.reason = reason
        self.marker = marker
        self.agent_variable = agent_variable

    def acting_as(self, actor: str, reason: str) -> Identity:
        return Identity(actor, reason, self.marker, self.agent_variable)

    @property
    def is_agent(self) -> bool:
        return self.marker is not None

    @property
    def is_the_human(self) -> bool:
        """Every workflow lets this person change its rules."""
        return self.actor == HUMAN and not self.is_agent


def agent_variable(environment: Mapping[str, str]) -> str | None:
    return next((name for name in (LOOP_TURN, *AGENT_MARKERS) if environment.get(name)), None)


def identify(environment: Mapping[str, str], configured: str | None) -> Identity:
    """`configured` is the value of `git config gtd.actor`."""
    named = environment.get("GTD_ACTOR", "").strip()
    marker = agent_variable(environment)
    if marker == LOOP_TURN:
        return Identity(named or AGENT, "this is the agent's turn in gtd-loop", marker, marker)
    if named:
        return Identity(named, "GTD_ACTOR says so", "GTD_ACTOR" if named == AGENT else None, marker)
    if marker:
        return Identity(AGENT, f"{marker} is set", marker, marker)
    if configured:
        return Identity(
            configured, "git config gtd.actor says so", "gtd.actor" if configured == AGENT else None
        )
    return Identity(HUMAN, "the default: no GTD_ACTOR, agent marker or git config gtd.actor is set")


def named_in_subject(actor: str, may_be_a_person: bool) -> Identity:
    marker = "its subject" if actor == AGENT and not may_be_a_person else None
    return Identity(actor, "its subject says so", marker)
