"""What a client tells one of our hooks, in one shape for all clients."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gtd_hooks.agents.clients.client import dig, items_at, text_at
from gtd_hooks.agents.clients.hooks import CLIENT_HOOKS, ClientHooks
from gtd_hooks.agents.turn import Holder, client_process

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR")
# A shell command in the background, such as a server, may never end. These do, and they write files.
_WORKERS = ("subagent", "workflow")


@dataclass(frozen=True)
class Event:
    """`kind` is one of EVENTS. `hooks` are those whose settings called us, and `client` is who really did.

    `message` is what the person sent, and `words` are the agent's closing ones.
    """

    kind: str
    hooks: ClientHooks
    client: ClientHooks
    holder: Holder
    message: str
    words: str
    # Where the agent's shell is, and where the session began if that is known.
    directory: str
    project: str
    # The session has taken the place of another in the same process.
    replaces_a_session: bool
    # Of a stop: the agent was cut short.
    is_interruption: bool
    # A subagent goes on.
    is_pause: bool
    # A hook has kept the agent from an earlier stop.
    follows_a_stop: bool

    @property
    def is_from_a_subagent(self) -> bool:
        return self.message.lstrip().startswith("<task-notification>")


def read_event(name: str, kind: str, payload: Mapping[str, Any]) -> Event:
    def first_of(*keys: str) -> str:
        return next(filter(None, (text_at(payload, key) for key in keys)), "")

    session = first_of("conversation_id", "session_id", "sessionId")
    roots = [*map(os.environ.get, _PROJECT_VARIABLES), *items_at(payload, "workspace_roots")]
    tasks = items_at(payload, "background_tasks")
    return Event(
        kind=kind,
        hooks=CLIENT_HOOKS[name],
        client=CLIENT_HOOKS[_real_client(payload) if name == "claude" else name],
        holder=Holder(session, client_process(), first_of("transcript_path", "transcriptPath")),
        message=first_of("prompt"),
        words=first_of("last_assistant_message", "prompt_response"),
        directory=first_of("cwd") or os.curdir,
        project=next((root for root in roots if root and isinstance(root, str)), ""),
        replaces_a_session=payload.get("source") == "clear",
        is_interruption=payload.get("status") in ("aborted", "error"),
        is_pause=any(
            dig(t, "type") in _WORKERS and dig(t, "status") in ("running", "pending") for t in tasks
        ),
        follows_a_stop=bool(payload.get("stop_hook_active") or payload.get("loop_count")),
    )


def _real_client(payload: Mapping[str, Any]) -> str:
    """Cursor and Copilot also run the hooks in Claude's settings, each with fields of its own."""
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    return "copilot" if "timestamp" in payload and "permission_mode" not in payload else "claude"
