"""The findings on a steering file, wherever its text comes from."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gtd_hooks.machine.patterns import Change
from gtd_hooks.steering.markdown import MAX_CHARACTERS, TOO_LONG, FormatFault
from gtd_hooks.steering.qa import parse_qa
from gtd_hooks.steering.review import parse_review
from gtd_hooks.support.text import decode_text

if TYPE_CHECKING:
    from gtd_hooks.git.objects import Blobs

MODES = ("qa", "review")

_MISSING = FormatFault(0, "the file does not exist")
# No encoding takes more than four bytes for a character.
_MAX_BYTES = 4 * MAX_CHARACTERS


def findings_in_text(mode: str, text: str) -> list[FormatFault]:
    return (parse_qa(text) if mode == "qa" else parse_review(text)).findings


def findings_in_file(mode: str, path: str) -> list[str]:
    if not os.path.exists(path):
        return [_MISSING.show(path)]
    with open(path, "rb") as file:
        data = file.read(_MAX_BYTES + 1)
    return [TOO_LONG.show(path)] if len(data) > _MAX_BYTES else _show(mode, path, data)


def findings_in_commit(
    objects: Blobs, content: str, changes: list[Change], path: str, mode: str
) -> list[str]:
    """`content` is a commit, a tree or STAGED. Deleting the file is no fault, but never writing it is."""
    path = os.path.normpath(path)
    info = None if path.split("/")[0] in ("", "..") else objects.blob_info(content, path)
    if info is None:
        return [] if Change("D", path) in changes else [_MISSING.show(path)]
    return [TOO_LONG.show(path)] if info.size > _MAX_BYTES else _show(mode, path, objects.read(info.oid))


def _show(mode: str, path: str, data: bytes) -> list[str]:
    return [finding.show(path) for finding in findings_in_text(mode, decode_text(data, "replace"))]
