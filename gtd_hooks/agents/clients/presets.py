"""The clients that the loop can start, by name."""

from gtd_hooks.agents.clients.aider import Aider
from gtd_hooks.agents.clients.claude import Claude
from gtd_hooks.agents.clients.client import Client
from gtd_hooks.agents.clients.codex import Codex
from gtd_hooks.agents.clients.copilot import Copilot
from gtd_hooks.agents.clients.cursor import Cursor
from gtd_hooks.agents.clients.gemini import Gemini
from gtd_hooks.agents.clients.opencode import Opencode

DEFAULT = "claude"
PRESETS: dict[str, type[Client]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": Opencode,
    "aider": Aider,
    "copilot": Copilot,
    "cursor": Cursor,
}
