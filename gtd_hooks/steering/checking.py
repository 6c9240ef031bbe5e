"""The findings on a steering file, wherever its text comes from."""

import os

from gtd_hooks.steering.markdown import MAX_CHARACTERS, TOO_LONG, FormatFault
from gtd_hooks.steering.qa import parse_qa
from gtd_hooks.steering.review import parse_review
from gtd_hooks.support.files import read_named
from gtd_hooks.support.text import decode_text

_MISSING = FormatFault(0, "the file does not exist")
# No encoding takes more than four bytes for a character.
MAX_BYTES = 4 * MAX_CHARACTERS


def findings_in_text(mode: str, text: str) -> list[FormatFault]:
    return (parse_qa(text) if mode == "qa" else parse_review(text)).findings


def findings_in_file(mode: str, path: str) -> list[str]:
    if not os.path.exists(path):
        return findings_in_data(mode, path, None)
    with open(path, "rb") as file:
        return findings_in_data(mode, path, read_named(file, path, MAX_BYTES))


def findings_in_data(mode: str, path: str, data: bytes | None) -> list[str]:
    """`data` is None for a file that does not exist."""
    if data is None or len(data) > MAX_BYTES:
        return [(_MISSING if data is None else TOO_LONG).show(path)]
    return [finding.show(path) for finding in findings_in_text(mode, decode_text(data, "replace"))]
