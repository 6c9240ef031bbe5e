"""Claude Code."""

import re
from collections.abc import Iterator
from typing import Any

from gtd_hooks.agents.clients.client import Client, dig, items_at, listable, text_at, total

TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_COUNTS_BY_MODEL = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
# From this version on, a resumed session's cost and counts by model include its earlier calls.
_RUNNING_TOTALS_SINCE = (2, 1, 277)


class Claude(Client):
    programs = ("claude",)
    model_aliases = ("haiku", "opus", "sonnet")
    _version: tuple[int, ...] = ()

    def arguments(self) -> list[str]:
        request = self.request
        allowed = [f"Bash({command})" for command in listable(request.checks)]
        return [
            *("-p", "--permission-mode", "acceptEdits", "--output-format", "stream-json", "--verbose"),
            *self.option("--model", request.model),
            *self.option("--resume", request.session),
            *self.option("--max-budget-usd", request.dollars and f"{max(request.dollars, 0.01):.2f}"),
            *(["--allowedTools", *allowed] if allowed else []),
        ]

    def read_event(self, event: dict[str, Any]) -> Iterator[str]:
        self.session = text_at(event, "session_id") or self.session
        if version := text_at(event, "claude_code_version"):
            self._version = tuple(map(int, re.findall(r"[0-9]{1,9}", version)[:3]))
        if event.get("type") == "assistant":
            for block in items_at(event, "message", "content"):
                yield from self.deed(dig(block, "name"), dig(block, "input"))
        elif event.get("type") == "result":
            self._read_result(event)

    def _read_result(self, event: dict[str, Any]) -> None:
        # Only the counts by model take in what subagents used.
        by_model = (dig(model, name) for model in items_at(event, "modelUsage") for name in _COUNTS_BY_MODEL)
        is_running_total = self._version >= _RUNNING_TOTALS_SINCE
        self.tokens = self.own_share("tokens", total(by_model) or None, is_running_total=is_running_total)
        if self.tokens is None:
            self.tokens = total(dig(event, "usage", name) for name in TOKEN_COUNTS)
        cost = total([event.get("total_cost_usd")]) or None
        self.cost = self.own_share("cost", cost, is_running_total=is_running_total)
        self.words = text_at(event, "result")
        self.is_over_budget = event.get("subtype") == "error_max_budget_usd"
        if event.get("is_error") is True:
            self.error = self.words or text_at(event, "subtype") or "an error"
