"""Turning each path that leads into the person's checkout into one that leads into the copy."""

import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from gtd_hooks.evidence.copy.files import Loan

_MOST_BYTES_IN_A_TEXT = 1 << 20
_MOST_LINKS_IN_A_ROW = 40
# A path that goes up. pnpm's shims put their own directory before it.
_GOING_UP = re.compile(r"""(?:(?<![\w./~})$-])|(?<=\$basedir/)|(?<=:///))(?:\.\./)+[\w.@][^\s"'`:;,)]*""")
# In Yarn's map, a package with peers has such a path. The number counts the steps up from `.yarn`.
_YARNS_VIRTUAL = re.compile(r'(?<="\./\.yarn/__virtual__/)([^/"]+)/(\d\d?)/([^"]+)')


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

    def _with_ways_out(self, text: str, directory: str) -> str:
        """Relative paths that leave the checkout, as to Yarn's global cache, keep their target."""

        def virtual(found: re.Match[str]) -> str:
            path = self._way_out(f"{directory}/.yarn", "../" * int(found[2]) + found[3])
            rest = re.sub(r"^(\.\./)+", "", path)
            return f"{found[1]}/{(len(path) - len(rest)) // len('../')}/{rest}"

        text = _GOING_UP.sub(lambda found: self._way_out(directory, found[0]), text)
        return _YARNS_VIRTUAL.sub(virtual, text)

    def _way_out(self, directory: str, path: str) -> str:
        """Words that only look like a path, and lead nowhere, stay as they are."""
        first_step = re.match(r"(\.\./)*[^/]*", path)
        if not (first_step and os.path.exists(os.path.normpath(f"{directory}/{first_step[0]}"))):
            return path
        start, target = self.of_path(directory), self.of_path(f"{directory}/{path}")
        if os.path.normpath(f"{start}/{path}") == target:
            return path
        return os.path.relpath(target, start) + "/" * path.endswith("/")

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

    def loan(self, source: str, *, text_in: str | None = None) -> Loan | None:
        """None for what is neither a file nor a link.

        The paths in it are moved if `text_in` names the directory from which the relative ones start.
        """
        try:
            status = os.lstat(source)
            if stat.S_ISLNK(status.st_mode):
                return Loan(link=self.of_link(source))
            if not stat.S_ISREG(status.st_mode):
                return None
            mode = stat.S_IMODE(status.st_mode)
            is_small = status.st_size <= _MOST_BYTES_IN_A_TEXT or os.path.basename(source).startswith(".pnp.")
            if text_in and is_small:
                with open(source, "rb") as file:
                    content = file.read()
                if b"\0" not in content:
                    text = self.in_text(self._with_ways_out(os.fsdecode(content), text_in))
                    return Loan(source, content=os.fsencode(text), mode=mode)
        except OSError:
            return None  # It has just been removed, or is not the user's to read.
        return Loan(source, (status.st_ctime_ns, status.st_size, status.st_ino), mode=mode)
