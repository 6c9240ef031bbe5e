"""Printing, such that users' text stays text."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TextIO

_BIDI_CONTROLS = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {
    **{code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"},
    **{code: f"\\u{code:04x}" for code in _BIDI_CONTROLS},
    **{0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)},
}


def harmless(text: str) -> str:
    """`text` with terminal controls, and bytes that are not UTF-8, spelled out."""
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def inline(text: str) -> str:
    """A path or a name, made safe to show within one line."""
    return text.translate(_ESCAPES).replace("\n", "\\n").replace("\t", "\\t")


def say(text: str = "") -> None:
    print(harmless(text), flush=True)


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def warn_of(notices: Iterable[str | None]) -> None:
    for notice in filter(None, notices):
        warn(f"gtd: warning: {notice}")


def emit(text: str) -> None:
    """Print content that a program may consume: exact in a pipe, harmless on a terminal."""
    text = text if text.endswith("\n") else text + "\n"
    sys.stdout.buffer.write(
        (harmless(text) if sys.stdout.isatty() else text).encode(errors="surrogateescape")
    )
    sys.stdout.buffer.flush()


def first_rows(rows: list[str], most: int) -> list[str]:
    more = [f"... and {len(rows) - most} more"] if len(rows) > most else []
    return [*map(inline, rows[:most]), *more]


def labelled(label: str, items: Iterable[str], most: int = 10) -> list[str]:
    """Indented lines with `label` beside the first, cut off after `most` items."""
    shown = first_rows(list(items), most)
    return [f"  {label if number == 0 else '':<9} {row}" for number, row in enumerate(shown)]


def few(paths: list[str], most: int = 3) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(inline, paths[:most])) + more


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shell_quote(text: str) -> str:
    """`shlex.quote`, which the hooks cannot afford to import."""
    if text and text.isascii() and all(char.isalnum() or char in "@%+=:,./-_" for char in text):
        return text
    return "'" + text.replace("'", "'\"'\"'") + "'"


def at_terminal() -> bool:
    """Whether a person may be watching. Hook runners capture output, so ask for the controlling terminal."""
    if os.isatty(2):
        return True
    if not os.environ.get("PRE_COMMIT"):
        return False
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True


def use_utf8() -> None:
    """Git's paths and our configs are UTF-8 whatever the locale says, so Python's must be too."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def shortened(text: str, most: int) -> str:
    """On one line, and cut after a word."""
    text = " ".join(text.split())
    return text if len(text) <= most else (text[:most].rpartition(" ")[0] or text[:most]) + " […]"


def show(text: str, stream: TextIO | None = None) -> None:
    """A message for a person. At a terminal it has colour, and no word is broken at the edge."""
    stream, text = stream or sys.stdout, harmless(text)
    if stream.isatty() and text.count("\n") > 1:
        from gtd_hooks.support.styling import styled

        text = styled(text, _columns(stream), has_colour=has_colour())
    print(text, file=stream, flush=True)


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _columns(stream: TextIO) -> int:
    """A hook runner gives us a terminal of its own, which has no size."""
    return os.get_terminal_size(stream.fileno()).columns or 80
