"""The output of agents and scripts, kept within bounds."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import select
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from gtd_hooks.support.terminal import harmless, inline, warn

MOST_BYTES_IN_ONE = 16 << 20
_MOST_BYTES_IN_ALL = 64 << 20
_MOST_LOGS = 500
# A log is not masked.
_OWNER_ONLY = 0o600
_KEPT_AT_EACH_END = MOST_BYTES_IN_ONE // 2
_CHUNK = 1 << 16
# A pipe holds no more than this many chunks. What comes after them is from a process that was left running.
_MOST_CHUNKS_WAITING = 20
_COLOURS = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")


@dataclass(frozen=True)
class Output:
    """A run's output goes to `log` if there is one, and else to `stream` as it comes.

    `tick` is called while we wait. `tell` shows a line of our own.
    """

    stream: TextIO
    log: IO[bytes] | None = None
    tick: Callable[[], None] = lambda: None
    tell: Callable[[str], None] = warn


def without_colours(text: str) -> str:
    return _COLOURS.sub("", text)


@contextlib.contextmanager
def logged(directory: str, name: str, output: Output) -> Iterator[Output]:
    """The same with a log for certain. A new one is shown as it grows."""
    if output.log:
        yield output
        return

    def tell(line: str) -> None:
        catch_up()
        print(f"gtd: {inline(line)}", file=output.stream, flush=True)

    with (
        new_log(directory, name) as log,
        following(log, lambda text: print(text, end="", file=output.stream, flush=True)) as catch_up,
    ):
        yield Output(output.stream, log, catch_up, tell)


@contextlib.contextmanager
def new_log(logs: str, state: str) -> Iterator[IO[bytes]]:
    directory = Path(logs)
    directory.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"[^\w-]", "_", state)[:50]
    path = directory / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{name}.log"
    try:
        with open(str(path), "ab", buffering=0, opener=partial(os.open, mode=_OWNER_ONLY)) as log:
            yield log
    finally:
        # The agent may have removed it, and a full disk must not hide the error that it has caused.
        with contextlib.suppress(OSError):
            _cut_out_the_middle(path)
            _forget_oldest(directory, path)


@contextlib.contextmanager
def following(log: IO[bytes], show: Callable[[str], None]) -> Iterator[Callable[[], None]]:
    """Gives a function that shows, as harmless text, what has been written to `log` since its last call."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with open(log.name, "rb") as file:

        def catch_up() -> None:
            end = os.fstat(file.fileno()).st_size
            while file.tell() < end and (data := file.read(1 << 16)):
                show(
                    harmless(without_colours(decoder.decode(data)).replace("\r\n", "\n").replace("\r", "\n"))
                )

        try:
            yield catch_up
        finally:
            catch_up()


def _cut_out_the_middle(path: Path) -> None:
    excess = path.stat().st_size - MOST_BYTES_IN_ONE
    if excess > 0:
        with path.open("r+b") as file:
            file.seek(-MOST_BYTES_IN_ONE // 2, os.SEEK_END)
            end = file.read()
            file.seek(MOST_BYTES_IN_ONE // 2)
            file.write(f"\n[... {excess:,} bytes clipped ...]\n".encode() + end)
            file.truncate()


def _forget_oldest(directory: Path, newest: Path) -> None:
    size = newest.stat().st_size
    for number, path in enumerate(sorted(set(directory.iterdir()) - {newest}, reverse=True), 2):
        size += path.stat().st_size
        if number > _MOST_LOGS or size > _MOST_BYTES_IN_ALL:
            path.unlink()
        elif path.stat().st_mode & 0o077:
            path.chmod(_OWNER_ONLY)  # Releases up to 0.4 left theirs open to all.


class Capture:
    """Carries output to a log. Use it in a `with` block. Commands write to `descriptor`, one after another.

    That is a pipe. Given the file itself, `echo x > /dev/stderr` would empty it.
    """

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
