"""aider. It prints text, cannot delete a file, and exits with 0 even when its model has failed."""

import contextlib
import json
import os
import re
from collections.abc import Iterator

from gtd_hooks.agents.clients.client import Client, dig, total
from gtd_hooks.support.text import read_text

_MODEL_ERROR = re.compile(r"litellm\.\w*(Error|Timeout)\b|Model .* has hit a token limit")
_EDIT = re.compile(r"^.*\n(```+)\w*\n<<<<<<< SEARCH\n[\s\S]*?\n\1$", re.MULTILINE)


class Aider(Client):
    programs = ("aider",)
    litter = (".aider*",)
    reads_stdin = False
    can_delete = False

    @property
    def _usage_log(self) -> str:
        """The counts that it prints are rounded. This file sends nothing anywhere."""
        return os.path.join(self.request.scratch, "usage.jsonl")

    def arguments(self) -> list[str]:
        request = self.request
        return [
            *("--message-file", request.prompt_file, "--analytics-log", self._usage_log),
            *("--yes-always", "--no-auto-commits", "--no-dirty-commits", "--no-gitignore"),
            *("--no-detect-urls", "--no-suggest-shell-commands", "--no-pretty", "--no-stream"),
            *self.option("--model", request.model),
            *(["--test-cmd", request.next_check, "--auto-test"] if request.next_check else []),
        ]

    def variables(self) -> dict[str, str]:
        # It would wrap its lines, and with them the cause of an error.
        return {"COLUMNS": "1000"}

    def read(self, line: str) -> Iterator[str]:
        if _MODEL_ERROR.match(line):
            self.error = line
        elif line.startswith("Tokens: "):
            self.error = None  # It tried again, and got an answer.
        elif line.startswith("Applied edit to "):
            yield f"edit  {line.removeprefix('Applied edit to ')}"
        elif line.startswith("Running "):
            yield f"run   {line.removeprefix('Running ')}"

    def finish(self, output: str) -> None:
        for line in read_text(self._usage_log).split("\n"):
            with contextlib.suppress(ValueError):
                facts = dig(json.loads(line), "properties")
                self.tokens = total([self.tokens, dig(facts, "total_tokens")])
                self.cost = total([self.cost, dig(facts, "cost")])
        # Its first answer follows the lines that it starts with, and has its edits in it.
        answers = re.split(r"\nTokens: .*\n", output[:200_000])[:-1]
        if answers:
            text = _EDIT.sub("", re.split(r"(?m)^(?:Repo-map|Git repo): .*$", answers[0])[-1])
            # It also names each file that it adds to the chat.
            said = (
                line for line in text.split("\n") if not os.path.isfile(os.path.join(self.request.root, line))
            )
            self.words = re.sub(r"\n{3,}", "\n\n", "\n".join(said)).strip()
