"""opencode. Unless it is told otherwise, it may run anything."""

import json
from collections.abc import Iterator
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, listable, text_at, total

# The last rule that matches decides.
_NOT_PLAIN = ("/*", "* /*", "*..*", "*~*", "*$*", "*`*", "*'*", '*"*', "*.git", "*.git/*", "*.git *")
_REMOVE = {"rm *": "allow", **{f"rm {paths}": "deny" for paths in _NOT_PLAIN}}


class Opencode(Client):
    programs = ("opencode",)

    def arguments(self) -> list[str]:
        # With a title, it makes no call for one, which its usage would leave out.
        session = self.option("--session", self.request.session) or ["--title", "gtd-loop"]
        return ["run", "--format", "json", *session, *self.option("--model", self.request.model)]

    def variables(self) -> dict[str, str]:
        shell = {"*": "deny", **_REMOVE, **dict.fromkeys(listable(self.request.checks), "allow")}
        others = dict.fromkeys(("webfetch", "websearch", "external_directory"), "deny")
        return {"OPENCODE_PERMISSION": json.dumps({"edit": "allow", "bash": shell, **others})}

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        self.session = text_at(event, "sessionID") or self.session
        part = event.get("part")
        match event.get("type"):
            case "tool_use":
                yield from self.deed(dig(part, "tool"), dig(part, "state", "input"))
            case "text":
                self.words = text_at(part, "text")
            case "step_finish":
                self.tokens = total([self.tokens, dig(part, "tokens", "total")])
                self.cost = total([self.cost, dig(part, "cost")])
            case "error":
                status, said = (
                    dig(event, "error", "data", "statusCode"),
                    text_at(event, "error", "data", "message"),
                )
                self.error = f"{status or text_at(event, 'error', 'name')} {said}".strip() or "an error"
