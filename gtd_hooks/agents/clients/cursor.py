"""Cursor CLI."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, items_at, listable, text_at

# A rule that denies wins. These keep `rm` below the current directory, and out of git's own.
_ELSEWHERE = [
    f"Shell(rm:{words})" for words in ("/*", "* /*", "*..*", "*~*", "*$*", "*.git", "*.git/*", "*.git *")
]


class Cursor(Client):
    programs = ("cursor-agent", "agent")

    def arguments(self) -> list[str]:
        return [
            *("-p", "--trust", "--output-format", "stream-json"),
            *self.option("--model", self.request.model),
            *self.option("--resume", self.request.session),
        ]

    @contextlib.contextmanager
    def prepared(self) -> Iterator[None]:
        """It takes permissions only from a file in the project. One that is there is the user's own say."""
        path = Path(self.request.root, ".cursor", "cli.json")
        if os.path.lexists(path):
            yield
            return
        checks = [f"Shell({command.replace(' ', ':', 1)})" for command in listable(self.request.checks)]
        had_directory = path.parent.exists()
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            json.dumps({"permissions": {"allow": ["Write(**)", "Shell(rm)", *checks], "deny": _ELSEWHERE}})
        )
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                path.unlink()
                if not had_directory:
                    path.parent.rmdir()

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        self.session = text_at(event, "session_id") or self.session
        match event.get("type"), event.get("subtype"):
            case "tool_call", "started" if isinstance(calls := event.get("tool_call"), dict):
                yield from (
                    line for tool, call in calls.items() for line in self.deed(tool, dig(call, "args"))
                )
            case "assistant", _:
                self.words = "".join(
                    text_at(block, "text") for block in items_at(event, "message", "content")
                )
            case "result", _:
                self.words = self.words or text_at(event, "result")
                self.error = (
                    (text_at(event, "result") or "an error") if event.get("is_error") is True else None
                )
