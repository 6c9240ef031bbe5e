"""Tips that a squash, an abandon or an undo moved away from, kept under `refs/gtd/`.

The name says all that undoing needs: `refs/gtd/kept/<nanoseconds>-<kind>-<place>-<new tip>`.
Where a squash is not simply the new tip, `+<later>.<length>` follows.
"""

import re
import time
from binascii import crc32
from dataclasses import dataclass

from gtd_hooks.git.process import encode
from gtd_hooks.git.refs import delete_refs, refs_matching
from gtd_hooks.git.repo import Repo

SQUASH = "squash"
ABANDON = "abandon"
UNDO = "undo"

KEEP = 100
_PREFIX = "refs/gtd/kept/"
_NAME = re.compile(rf"{_PREFIX}(\d+)-([a-z]+)-([0-9a-f]+)-([0-9a-f]+|none)(?:\+(\d+)\.(\d+))?")


@dataclass(frozen=True)
class KeptTip:
    """HEAD went from `tip` to `replaced_by`, on the branch that `place` is a checksum of.

    On both, `later` commits lie on top of the cycle. Its squash is `length` commits.
    """

    ref: str
    tip: str
    serial: int
    kind: str
    place: str
    replaced_by: str | None
    later: int
    length: int


def current_place(repo: Repo) -> str:
    return f"{crc32(encode(repo.branch() or repo.git_dir)):08x}"


def kept_tips(repo: Repo) -> list[KeptTip]:
    """Newest first."""
    found = []
    for ref, tip in refs_matching(repo, _PREFIX).items():
        if name := _NAME.fullmatch(ref):
            serial, kind, place, new, later, length = name.groups()
            replaced_by, span = None if new == "none" else new, (int(later or 0), int(length or 1))
            found.append(KeptTip(ref, tip, int(serial), kind, place, replaced_by, *span))
    return sorted(found, key=lambda kept: -kept.serial)


def name_for(repo: Repo, kind: str, replaced_by: str | None, later: int, length: int) -> str:
    # The clock may have been set back, and the order must hold.
    serial = max([time.time_ns(), *(kept.serial + 1 for kept in kept_tips(repo))])
    span = "" if (later, length) == (0, 1) else f"+{later}.{length}"
    return f"{_PREFIX}{serial}-{kind}-{current_place(repo)}-{replaced_by or 'none'}{span}"


def forget_oldest(repo: Repo) -> None:
    delete_refs(repo, [kept.ref for kept in kept_tips(repo)[KEEP:]])
