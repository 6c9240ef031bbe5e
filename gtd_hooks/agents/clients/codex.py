"""Codex. Its sandbox lets it delete files and run commands already."""

import contextlib
import shlex
from collections.abc import Iterator
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, items_at, text_at, total


class Codex(Client):
    programs = ("codex",)

    def arguments(self) -> list[str]:
        model, session = self.request.model, self.request.session
        options = ("exec", "--sandbox", "workspace-write", "--json")
        return [*options, *self.option("-m", model), *self.option("resume", session), "-"]

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        item = event.get("item")
        match event.get("type"), dig(item, "type"):
            case "thread.started", _:
                self.session = text_at(event, "thread_id") or None
            case "item.started", "command_execution":
                yield f"run   {_unwrapped(text_at(item, 'command'))}"
            case "item.completed", "file_change":
                yield from (
                    line for change in items_at(item, "changes") for line in self.deed("edit", change)
                )
            case "item.completed", "agent_message":
                self.words = text_at(item, "text")
            case "turn.completed", _:
                running = total(dig(event, "usage", name) for name in ("input_tokens", "output_tokens"))
                is_resumed = self.session == self.request.session
                self.tokens = self.own_share("tokens", running, is_running_total=is_resumed)
            case "turn.failed", _:
                self.error = text_at(event, "error", "message") or "an error"


def _unwrapped(command: str) -> str:
    with contextlib.suppress(ValueError):
        words = shlex.split(command)
        if len(words) == 3 and words[1] in ("-c", "-lc"):
            return words[2]
    return command
