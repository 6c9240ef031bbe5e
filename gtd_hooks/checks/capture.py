"""Carrying a command's output to its log, within bounds.

It goes through a pipe. Given the file itself, `echo x > /dev/stderr` would empty it.
"""

from __future__ import annotations

import contextlib
import os
import select
import threading
from typing import IO

from gtd_hooks.checks.logs import MOST_BYTES_IN_ONE

_KEPT_AT_EACH_END = MOST_BYTES_IN_ONE // 2
_CHUNK = 1 << 16
# A pipe holds no more than this many chunks. What comes after them is from a process that was left running.
_MOST_CHUNKS_WAITING = 20


class Capture:
    """Use it in a `with` block. Commands write to `descriptor`, one after another."""

    def __init__(self, log: IO[bytes]) -> None:
        self._log, self._lock = log, threading.Lock()
        self._start, self._end, self._clipped = bytearray(), bytearray(), 0
        self._error: OSError | None = None
        self._is_open = True

    def __enter__(self) -> Capture:
        self._source, self.descriptor = os.pipe()
        os.set_blocking(self._source, False)
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        os.close(self.descriptor)
        self._thread.join()
        os.close(self._source)

    def take(self) -> tuple[bytes, bool]:
        """The output since the last call, and whether it is whole. Call it when a command has ended."""
        with self._lock:
            for _ in range(_MOST_CHUNKS_WAITING):
                self._read()
            clipped = self._clipped + max(len(self._end) - _KEPT_AT_EACH_END, 0)
            end = b"\n[... %d bytes clipped ...]\n" % clipped if clipped else b""
            end += self._end[-_KEPT_AT_EACH_END:]
            output = bytes(self._start) + end
            self._start, self._end, self._clipped = bytearray(), bytearray(), 0
            if self._error:
                raise self._error
            self._log.write(end)
            return output, not clipped

    def _pump(self) -> None:
        while self._is_open:
            if select.select([self._source], [], [], 0.1)[0]:
                with self._lock:
                    self._read()

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._keep(os.read(self._source, _CHUNK))

    def _keep(self, data: bytes) -> None:
        if len(self._start) < _KEPT_AT_EACH_END:
            self._start += data
            try:
                self._log.write(data)
            except OSError as error:
                self._error = error
            return
        self._end += data
        if len(self._end) > 2 * _KEPT_AT_EACH_END:
            self._clipped += len(self._end) - _KEPT_AT_EACH_END
            del self._end[:-_KEPT_AT_EACH_END]
