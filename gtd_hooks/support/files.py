"""Writing users' files without ever leaving half of one."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from gtd_hooks.support.text import appended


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
    replace_file(path, appended(Path(path).read_bytes() if os.path.exists(path) else b"", text))


def edit_text(path: str, edit: Callable[[str], str], mode: int | None = None) -> bool:
    """Whether it changed. `edit` sees plain lines, and the file keeps its BOM and line endings."""
    raw = Path(path).read_bytes().decode(errors="surrogateescape") if os.path.exists(path) else ""
    bom = "\ufeff" if raw.startswith("\ufeff") else ""
    old = raw.removeprefix(bom).replace("\r\n", "\n")
    new = edit(old)
    if new.rstrip("\n") == old.rstrip("\n"):
        return False
    new = bom + (new.replace("\n", "\r\n") if "\r\n" in raw else new)
    replace_file(path, new.encode(errors="surrogateescape"), mode)
    return True


def file_stamp(path: str) -> tuple[int, ...] | None:
    """It differs after any write. None says that there is no file."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
