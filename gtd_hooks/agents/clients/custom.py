"""A command of the user's own. Only its exit status says that it failed."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from gtd_hooks.agents.clients.claude import TOKEN_COUNTS
from gtd_hooks.agents.clients.client import Client, Request, dig, items_at, text_at, total


class Custom(Client):
    def __init__(self, request: Request, command: str, has_committed: Callable[[], bool]) -> None:
        super().__init__(request)
        self._command, self._has_committed = command, has_committed

    def arguments(self) -> list[str]:
        return ["-c", self._command]

    def read(self, line: str) -> Iterator[str]:
        return iter(())

    def finish(self, output: str) -> None:
        """It may wrap a preset's client, so what closes their output is read for its usage and words."""
        costs, tokens = [], []
        reports = list(_objects(output))
        answers = (text_at(report, key) for report in reversed(reports) for key in ("result", "response"))
        self.words = next(filter(None, answers), "")
        # After a commit of its own, what follows is our hooks' output, and its message is the note.
        if not (reports or self._has_committed()):
            self.words = _last_paragraph(output)
        for report in reports:
            costs.append(report.get("total_cost_usd"))
            if report.get("type") in (None, "result", "turn.completed"):
                tokens += [dig(report, "usage", name) for name in TOKEN_COUNTS]
                tokens += [dig(model, "tokens", "total") for model in items_at(report, "stats", "models")]
                tokens.append(dig(report, "stats", "total_tokens"))
        self.cost, self.tokens = total(costs), total(tokens)


def _last_paragraph(output: str) -> str:
    paragraph = output.replace("\r\n", "\n").strip().rpartition("\n\n")[2]
    return "" if paragraph.startswith("{") else paragraph


def _objects(output: str) -> Iterator[dict[str, Any]]:
    """Each JSON object that starts a line. Other output may lie between them."""
    decoder = json.JSONDecoder()
    # Each is read from its own piece, since an error would count the lines of all that came before.
    for piece in re.split(r'\n(?=\{\s*")', output):
        if re.match(r'\{\s*"', piece):
            with contextlib.suppress(ValueError, RecursionError):
                yield decoder.raw_decode(piece)[0]
