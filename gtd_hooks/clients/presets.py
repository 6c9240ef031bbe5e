"""The clients that the loop can start, by name."""

from gtd_hooks.clients.aider import Aider
from gtd_hooks.clients.claude import Claude
from gtd_hooks.clients.client import Client
from gtd_hooks.clients.codex import Codex
from gtd_hooks.clients.copilot import Copilot
from gtd_hooks.clients.cursor import Cursor
from gtd_hooks.clients.gemini import Gemini
from gtd_hooks.clients.opencode import Opencode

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
