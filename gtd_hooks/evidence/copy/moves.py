"""Turning each path that leads into the person's checkout into one that leads into the copy."""

import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from gtd_hooks.evidence.copy.files import Loan

_MOST_BYTES_IN_A_TEXT = 1 << 20
_MOST_LINKS_IN_A_ROW = 40


class Moves:
    """`places` has the new path of each directory. Of two that hold a path, the inner one counts."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.places = dict(sorted(places.items(), key=lambda place: -len(place[0])))
        olds = "|".join(map(re.escape, self.places))
        # A path starts a word, or follows the slashes of a URL such as sqlite:////home/ann/app.db.
        self._pattern = re.compile(rf"(?:(?<![\w./~-])|(?<=//))(?:{olds})(?![\w.~+@-])")

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.places[found[0]], text)

    def of_path(self, path: str) -> str:
        """For a full path, which may reach the checkout through links. Those inside it are not followed."""
        followed = path
        for _ in range(_MOST_LINKS_IN_A_ROW):
            followed = os.path.normpath(followed)
            for old, new in self.places.items():
                if f"{followed}/".startswith(f"{old}/"):
                    return new + followed.removeprefix(old)
            link = next(filter(os.path.islink, [*reversed(Path(followed).parents), Path(followed)]), None)
            if link is None:
                break
            followed = os.path.join(link.parent, os.readlink(link), os.path.relpath(followed, link))
        return os.path.normpath(path)

    def of_tracked_link(self, root: str, path: str, target: str) -> str:
        """Where the link `path` of the checkout `root` must point. Most relative ones are right already."""
        full = os.path.normpath(os.path.join(root, os.path.dirname(path), target))
        is_within_or_above = os.path.commonpath([root, full]) in (root, full)
        if not os.path.isabs(target) and is_within_or_above:
            return target
        moved = self.of_path(full)
        return target if os.path.isabs(target) and moved == full else moved

    def of_link(self, link: str) -> str:
        """Where a copy of `link` must point. A target that has not moved gets its full path."""
        parent, name = os.path.split(os.path.join(os.path.dirname(link), os.readlink(link)).rstrip("/"))
        return self.of_path(os.path.join(os.path.realpath(parent), name))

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
