"""The clients' own hooks: where they are set, and how each wants to be answered."""

from dataclasses import dataclass

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.text import read_text

START, PROMPT, STOP = EVENTS = ("start", "prompt", "stop")
# A test suite has to fit in.
HOOK_SECONDS = 3600


@dataclass(frozen=True)
class Reply:
    """`for_agent` is context, or at a stop what to go on with. `for_person` is shown where that can be."""

    for_agent: str = ""
    for_person: str = ""


@dataclass(frozen=True)
class ClientHooks:
    """`events` are the client's names for EVENTS. `trust` says what it will ask its user.

    `most_bytes` is how much of a hook's text reaches the agent. `hears_at_a_message` says that what
    the hook at a person's message says is sure to reach it.
    """

    name: str
    settings: str
    events: tuple[str, str, str]
    trust: str
    skills: str = ".agents/skills"
    timeout: int = HOOK_SECONDS
    most_bytes: int | None = None
    hears_at_a_message: bool = True

    def is_connected(self, repo: Repo) -> bool:
        return self.mark in read_text(repo.path(self.settings))

    @property
    def mark(self) -> str:
        """Each of our commands in its settings begins with this."""
        return f"gtd connect {self.name} --on "

    @property
    def empty_settings(self) -> dict[str, object]:
        return {}

    def command(self, event: str) -> str:
        # Exit status 2 would keep the agent from stopping, and is what another `gtd` answers to these words.
        return f"{self.mark}{event} || true"

    def entry(self, event: str) -> dict[str, object]:
        return {"hooks": [{"type": "command", "command": self.command(event), "timeout": self.timeout}]}

    def answer(self, event: str, reply: Reply) -> dict[str, object]:
        told: dict[str, object] = {"systemMessage": reply.for_person} if reply.for_person else {}
        if reply.for_agent and event == STOP:
            return {**told, "decision": "block", "reason": reply.for_agent}
        context = {"hookEventName": self.events[EVENTS.index(event)], "additionalContext": reply.for_agent}
        return {**told, "hookSpecificOutput": context} if reply.for_agent else told


class _Versioned(ClientHooks):
    @property
    def empty_settings(self) -> dict[str, object]:
        return {"version": 1}


class _CopilotHooks(_Versioned):
    def entry(self, event: str) -> dict[str, object]:
        return {"type": "command", "bash": self.command(event), "timeoutSec": self.timeout}

    def answer(self, event: str, reply: Reply) -> dict[str, object]:
        if not reply.for_agent:
            return {}
        return (
            {"decision": "block", "reason": reply.for_agent}
            if event == STOP
            else {"additionalContext": reply.for_agent}
        )


class _CursorHooks(_Versioned):
    def entry(self, event: str) -> dict[str, object]:
        return {
            "command": self.command(event),
            "timeout": self.timeout,
            **({"loop_limit": 50} if event == STOP else {}),
        }

    def answer(self, event: str, reply: Reply) -> dict[str, object]:
        if event == PROMPT:
            return {"continue": True}
        return (
            {"followup_message" if event == STOP else "additional_context": reply.for_agent}
            if reply.for_agent
            else {}
        )


_COMMON = ("SessionStart", "UserPromptSubmit", "Stop")
_FOLDER = "It runs a project's hooks only in a folder that you have told it to trust."
CLIENT_HOOKS = {
    hooks.name: hooks
    for hooks in (
        ClientHooks(
            "claude", ".claude/settings.json", _COMMON, _FOLDER, skills=".claude/skills", most_bytes=9500
        ),
        ClientHooks(
            "codex",
            ".codex/hooks.json",
            _COMMON,
            "It asks you to trust the project, and then its hooks. Until then, it skips them in silence.",
            # Its cap is 2,500 tokens, and a test's output takes more of those than prose does.
            most_bytes=7000,
        ),
        ClientHooks(
            "gemini",
            ".gemini/settings.json",
            ("SessionStart", "BeforeAgent", "AfterAgent"),
            _FOLDER,
            timeout=HOOK_SECONDS * 1000,
        ),
        _CursorHooks(
            "cursor",
            ".cursor/hooks.json",
            ("sessionStart", "beforeSubmitPrompt", "stop"),
            _FOLDER,
            hears_at_a_message=False,
        ),
        _CopilotHooks(
            "copilot",
            ".github/hooks/gtd.json",
            ("sessionStart", "userPromptSubmitted", "agentStop"),
            _FOLDER,
            # Only from 1.0.65, and it does not tell a hook its version.
            hears_at_a_message=False,
        ),
    )
}
