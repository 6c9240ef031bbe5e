"""A command of the user's own. Only its exit status says that it failed."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from gtd_hooks.agents.clients.claude import TOKEN_COUNTS
from gtd_hooks.agents.clients.client import Client, Request, dig, items_at, text_at, total
from gtd_hooks.support.logs import MOST_BYTES_IN_ONE, without_colours


class Custom(Client):
    def __init__(self, request: Request, command: str, has_committed: Callable[[], bool]) -> None:
        super().__init__(request)
        self._command, self._has_committed = command, has_committed
        self.answer_file = os.path.join(request.scratch, "answer")

    def arguments(self) -> list[str]:
        return ["-c", self._command]

    def read(self, line: str) -> Iterator[str]:
        return iter(())

    def finish(self, output: str) -> None:
        """It may wrap a preset's client, so what closes their output is read for its usage and words."""
        costs, tokens = [], []
        reports = _objects(output)[0]
        answers = (text_at(report, key) for report in reversed(reports) for key in ("result", "response"))
        self.words = next(filter(None, answers), "")
        # After a commit of its own, what follows is our hooks' output, and its message is the note.
        if not (self.words or self._has_committed()):
            self.words = _objects(without_colours(self._printed()))[1]
        for report in reports:
            costs.append(report.get("total_cost_usd"))
            if report.get("type") in (None, "result", "turn.completed"):
                tokens += [dig(report, "usage", name) for name in TOKEN_COUNTS]
                tokens += [dig(model, "tokens", "total") for model in items_at(report, "stats", "models")]
                tokens.append(dig(report, "stats", "total_tokens"))
        self.cost, self.tokens = total(costs), total(tokens)

    def _printed(self) -> str:
        with open(self.answer_file, "rb") as file:
            file.seek(max(os.path.getsize(self.answer_file) - MOST_BYTES_IN_ONE, 0))
            return file.read().decode(errors="replace")


def _objects(output: str) -> tuple[list[dict[str, Any]], str]:
    """Each JSON object that starts a line, and the text between them."""
    decoder, objects, texts = json.JSONDecoder(), [], []
    # Each is read from its own piece, since an error would count the lines of all that came before.
    for piece in re.split(r'\n(?=\{\s*")', output):
        end = 0
        if re.match(r'\{\s*"', piece):
            end = len(piece.partition("\n")[0])
            with contextlib.suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(piece)
                objects.append(found)
        texts.append(piece[end:])
    return objects, "".join(texts).strip()
