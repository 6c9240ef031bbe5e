"""The one place where secrets are masked."""

from __future__ import annotations

import html
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any
from urllib.parse import quote

from gtd_hooks.checks.unseen_files import ignored_files
from gtd_hooks.evidence.copy.belongings import lenders_of
from gtd_hooks.git.changes import ignored_paths
from gtd_hooks.git.refs import open_worktree
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.held import held_files
from gtd_hooks.masking.secret_values import (
    SHORTEST,
    Secret,
    in_environment,
    in_file,
    is_plain,
    may_hold_settings,
)
from gtd_hooks.support.text import read_text

_LARGEST_SETTINGS = 256 << 10
# A part of a secret that is only ordinary words must be this long.
_LONG_PLAIN_PART = 20
_MASKED = re.compile(r"(\[secret [\w.-]*\])")


class Mask:
    """It reads `secrets` only once there is text to mask."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._secrets = secrets

    @classmethod
    def of(cls, repo: Repo) -> Mask:
        return cls(chain(_in_ignored_files(repo), _in_held_files(repo), in_environment(repo.environment)))

    def text(self, text: str) -> str:
        """With `[secret NAME]` for each secret, and for each long part of one."""
        if not (text and self._forms):
            return text
        pieces = _MASKED.split(text)
        pieces[::2] = map(self._masked, pieces[::2])
        return "".join(pieces)

    def json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.json(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.json, value))
        return self.text(value) if isinstance(value, str) else value

    @cached_property
    def _forms(self) -> dict[str, str]:
        """Each way in which a secret may be printed, with what stands for it."""
        forms: dict[str, str] = {}
        for name, value in self._secrets:
            label = f"[secret {re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:40]}]"
            for form in _as_printed(value):
                forms.setdefault(form, label)
        return forms

    @cached_property
    def _parts(self) -> dict[str, str]:
        """Each stretch of a secret that is just long enough to count. Indentation is none."""
        return {
            part: label
            for form, label in reversed(self._forms.items())
            for at in range(len(form) - SHORTEST + 1)
            if "   " not in (part := form[at : at + SHORTEST]) and not _is_in_a_url(form)
        }

    def _masked(self, text: str) -> str:
        kept, done = [], 0
        for start, end in self._runs(text):
            run = text[start:end]
            if self._gives_away(run, text[max(start - 1, 0) : start] + text[end : end + 1]):
                kept += [text[done:start], self._forms.get(run) or self._parts[run[-SHORTEST:]]]
                done = end
        text = "".join([*kept, text[done:]])
        for form in filter(_is_in_a_url, self._forms):
            text = text.replace(form, f":{self._forms[form]}@")
        return text

    def _runs(self, text: str) -> Iterator[tuple[int, int]]:
        """The longest stretches that parts of secrets cover."""
        parts, start, end = self._parts, 0, 0
        for at in range(len(text) - SHORTEST + 1):
            if text[at : at + SHORTEST] in parts:
                if at >= end:
                    if end:
                        yield start, end
                    start = at
                end = at + SHORTEST
        if end:
            yield start, end

    def _gives_away(self, run: str, neighbours: str) -> bool:
        if not is_plain(run) or (len(run) >= _LONG_PLAIN_PART and "/" not in run):
            return True
        # A password may be a word, and is not the one inside a longer word.
        is_inside_a_word = run.isalpha() and any(map(str.isalpha, neighbours))
        return any(form in run for form in self._forms if len(form) >= SHORTEST) and not is_inside_a_word


def _is_in_a_url(form: str) -> bool:
    return form.startswith(":") and form.endswith("@")


def _as_printed(value: str) -> list[str]:
    quoted = [repr(value)[1:-1], json.dumps(value)[1:-1], html.escape(value)]
    return [value, *quoted, quote(value, safe="", errors="replace")]


def _in_ignored_files(repo: Repo) -> Iterator[Secret]:
    for root in lenders_of(repo):
        with open_worktree(repo, root) as lender:
            for path in filter(may_hold_settings, ignored_files(lender)):
                yield from _in_settings(path, lender.path(path))


def _in_held_files(repo: Repo) -> Iterator[Secret]:
    """The agent may have deleted or changed a file since it read it."""
    held = held_files(repo)
    paths = list(filter(may_hold_settings, held.paths()))
    for path in ignored_paths(repo, paths) if paths else ():
        yield from _in_settings(path, held.place_of(path))


def _in_settings(path: str, file: str) -> Iterator[Secret]:
    if os.path.isfile(file) and os.path.getsize(file) <= _LARGEST_SETTINGS:
        yield from in_file(path, read_text(file))
