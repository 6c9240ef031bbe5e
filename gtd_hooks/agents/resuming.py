"""The agents' sessions in this cycle. Losing this file only costs them their memory."""

from __future__ import annotations

import re

from gtd_hooks.referee.position import Position
from gtd_hooks.support import storage

_FILE = "resumable"
# An id goes onto a command line.
_ID = re.compile(r"\w[\w.-]{0,200}")


class AgentSession:
    """The one that `preset` has under `name`. With no name, nothing is resumed or kept."""

    def __init__(self, position: Position, preset: str, name: str | None) -> None:
        self._path = position.repo.own_file(_FILE)
        self._cycle = position.cycle.commits[0].oid if position.cycle.commits else None
        self._key = (preset, name) if name and self._cycle else None
        stored = storage.load(self._path)
        self._all: dict[object, tuple[str, dict[str, float]]] = {}
        if stored and stored[0] == self._cycle:
            self._all = stored[1]

    @property
    def id(self) -> str | None:
        return self._all[self._key][0] if self._key in self._all else None

    @property
    def reported(self) -> dict[str, float]:
        """The figures that its last call printed."""
        return self._all[self._key][1] if self._key in self._all else {}

    def note(self, new_id: str | None, reported: dict[str, float]) -> None:
        if self._key and new_id and _ID.fullmatch(new_id):
            self._all[self._key] = new_id, {**(self.reported if new_id == self.id else {}), **reported}
            storage.save(self._path, (self._cycle, self._all))

    def forget(self) -> None:
        self._all.pop(self._key, None)
        storage.save(self._path, (self._cycle, self._all))
