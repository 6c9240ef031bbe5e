"""Small files of ours in the git directory. None holds workflow state: any may be lost or damaged."""

from __future__ import annotations

import marshal
import os
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MARSHAL_FORMAT = 4


def load(path: str) -> Any:
    """What was saved at `path`, or None if it is missing or damaged."""
    try:
        with open(path, "rb") as file:
            checksum, payload = file.read(4), file.read()
        return marshal.loads(payload) if checksum == crc32(payload).to_bytes(4) else None
    except (OSError, ValueError, EOFError, TypeError):
        return None


def save(path: str, value: Any) -> None:
    """Replace `path` in one step, so that a reader never sees half a file."""
    payload = marshal.dumps(value, _MARSHAL_FORMAT)
    draft = f"{path}.{os.getpid()}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with open(draft, "wb") as file:
            file.write(crc32(payload).to_bytes(4) + payload)
        os.replace(draft, path)
    except OSError as error:
        discard(draft)
        raise OSError(error.errno, error.strerror, path) from None


def discard(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
