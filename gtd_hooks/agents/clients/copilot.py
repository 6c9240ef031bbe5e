"""GitHub Copilot CLI."""

import uuid
from collections.abc import Iterator
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, listable, text_at


class Copilot(Client):
    programs = ("copilot",)

    def arguments(self) -> list[str]:
        self.session = self.request.session or str(uuid.uuid4())
        tools = ["write", "shell(rm:*)", *(f"shell({command})" for command in listable(self.request.checks))]
        return [
            *(f"--allow-tool={', '.join(tools)}", "--no-ask-user", "--output-format", "json"),
            # Its shell then keeps `rm` to the working directory.
            "--disallow-temp-dir",
            f"--session-id={self.session}",
            *self.option("--model", self.request.model),
        ]

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        match event.get("type"):
            case "tool.execution_start":
                yield from self.deed(dig(event, "data", "toolName"), dig(event, "data", "arguments"))
            case "assistant.message":
                self.words, self.error = text_at(event, "data", "content") or self.words, None
            case "session.error":
                self.error = text_at(event, "data", "message") or "an error"
