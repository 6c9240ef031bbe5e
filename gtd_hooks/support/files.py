"""Reading users' files within a limit, and writing them without ever leaving half of one."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.text import NOT_UTF_8

_MOST_BYTES = 1 << 20


def read_named(file: BinaryIO, what: str, most: int = _MOST_BYTES) -> bytes:
    """For each file that a user names. It may be a pipe or a device, and have no end."""
    data = file.read(most + 1)
    if len(data) > most:
        raise GtdError(f"{what} is over the limit of {most >> 20} MiB. Give only the part that matters.")
    return data


def replace_file(path: str, data: bytes, mode: int | None = None) -> None:
    """Write through a link, and keep the file's permissions unless `mode` gives new ones."""
    target = os.path.realpath(path)
    draft = f"{target}.gtd-{os.getpid()}"
    try:
        with open(draft, "wb") as file:
            file.write(data)
        if mode is not None:
            os.chmod(draft, mode)
        elif os.path.exists(target):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def append_text(path: str, text: str) -> None:
    """Put `text` on new lines at the file's end. What was there stays, byte for byte."""
    old = _to_edit(path)
    text = text if old.lstrip("\ufeff")[-1:] in ("", "\n", "\r") else f"\n{text}"
    new = old + (text.replace("\n", "\r\n") if "\r\n" in old else text)
    replace_file(path, new.encode(errors="surrogateescape"))


def edit_text(path: str, edit: Callable[[str], str], mode: int | None = None) -> bool:
    """Whether it changed. `edit` sees plain lines, and the file keeps its BOM and line endings."""
    raw = _to_edit(path)
    bom = "\ufeff" if raw.startswith("\ufeff") else ""
    old = raw.removeprefix(bom).replace("\r\n", "\n")
    new = edit(old)
    if new.rstrip("\n") == old.rstrip("\n"):
        return False
    new = bom + (new.replace("\n", "\r\n") if "\r\n" in raw else new)
    replace_file(path, new.encode(errors="surrogateescape"), mode)
    return True


def _to_edit(path: str) -> str:
    text = Path(path).read_bytes().decode(errors="surrogateescape") if os.path.exists(path) else ""
    if "\0" in text:
        raise GtdError(f"cannot edit {path}: {NOT_UTF_8}")
    return text


def file_stamp(path: str) -> tuple[int, ...] | None:
    """It differs after any write. None says that there is no file."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
