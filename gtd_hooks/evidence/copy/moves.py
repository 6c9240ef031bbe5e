"""Turning each path that leads into the person's checkout into one that leads into the copy."""

import os
import re
import stat
from collections.abc import Mapping

from gtd_hooks.evidence.copy.files import Loan

_MOST_BYTES_IN_A_TEXT = 1 << 20


class Moves:
    """`places` has the new path of each directory. Of two that hold a path, the inner one counts."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.places = dict(sorted(places.items(), key=lambda place: -len(place[0])))
        olds = "|".join(map(re.escape, self.places))
        # A path starts a word, or follows the slashes of a URL such as sqlite:////home/ann/app.db.
        self._pattern = re.compile(rf"(?:(?<![\w./~-])|(?<=//))(?:{olds})(?![\w.~+@-])")

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.places[found[0]], text)

    def of_link(self, link: str) -> str:
        """Where a copy of `link` must point. A target that has not moved gets its full path."""
        parent, name = os.path.split(os.path.join(os.path.dirname(link), os.readlink(link)).rstrip("/"))
        return self.in_text(os.path.normpath(os.path.join(os.path.realpath(parent), name)))

    def loan(self, source: str, *, is_text: bool = False) -> Loan | None:
        """None for what is neither a file nor a link. With `is_text`, the paths in the file are moved."""
        try:
            status = os.lstat(source)
            if stat.S_ISLNK(status.st_mode):
                return Loan(link=self.of_link(source))
            if not stat.S_ISREG(status.st_mode):
                return None
            mode = stat.S_IMODE(status.st_mode)
            if is_text and status.st_size <= _MOST_BYTES_IN_A_TEXT:
                with open(source, "rb") as file:
                    content = file.read()
                if b"\0" not in content:
                    return Loan(source, content=os.fsencode(self.in_text(os.fsdecode(content))), mode=mode)
        except OSError:
            return None  # It has just been removed, or is not the user's to read.
        return Loan(source, (status.st_ctime_ns, status.st_size, status.st_ino), mode=mode)
