"""Writing users' files without ever leaving half of one."""

from __future__ import annotations

import os
import shutil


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
