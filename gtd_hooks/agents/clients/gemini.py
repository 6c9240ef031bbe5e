"""Gemini CLI."""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, text_at, total

# `rm`, of plain paths below the current directory. Gemini matches these against the command as a JSON string,
# and takes neither lookahead nor nested repeats.
_REMOVE = r'rm [\w./ @+=,-]+"'
_REMOVE_ELSEWHERE = r'rm\b[^"]*( /|\.\.|\.git\b)'
_RULE = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "{}"\npriority = {}\n{} = {}\n'


class Gemini(Client):
    programs = ("gemini",)
    # It exits with the lowest byte of the HTTP status.
    passing_statuses = tuple(status % 256 for status in (429, 500, 502, 503, 504))

    def arguments(self) -> list[str]:
        request = self.request
        rules = [
            _RULE.format("deny", 200, "commandRegex", json.dumps(_REMOVE_ELSEWHERE)),
            _RULE.format("allow", 100, "commandRegex", json.dumps(_REMOVE)),
        ]
        for check in request.checks:
            rules.append(_RULE.format("allow", 100, "commandPrefix", json.dumps(check, ensure_ascii=False)))
        policy = Path(request.scratch, "policy.toml")
        policy.write_text("\n".join(rules), errors="replace")
        return [
            *("--skip-trust", "--approval-mode", "auto_edit", "--policy", str(policy), "-o", "stream-json"),
            # A folder must be trusted for edits, which would also start its MCP servers. None has this name.
            f"--allowed-mcp-server-names={uuid.uuid4()}",
            *self.option("-m", request.model),
            *self.option("--resume", request.session),
        ]

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        match event.get("type"):
            case "init":
                self.session = text_at(event, "session_id") or None
            case "message" if event.get("role") == "assistant":
                self.words += text_at(event, "content")
            case "tool_use":
                self.words = ""
                yield from self.deed(event.get("tool_name"), event.get("parameters"))
            case "result":
                self.tokens = total([dig(event, "stats", "total_tokens")])
                if event.get("status") == "error":
                    self.error = text_at(event, "error", "message") or "an error"
