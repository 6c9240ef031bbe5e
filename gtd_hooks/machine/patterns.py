"""Changes, and the patterns that route on them."""

from gtd_hooks.machine.globs import Glob

CLEAN = "C"
_STATUSES = ("A", "M", "D", "*")


class Change:
    """One path that was added (`A`), modified (`M`) or deleted (`D`). `raw` is git's own account of it."""

    __slots__ = ("path", "raw", "status")

    def __init__(self, status: str, path: str, raw: str = "") -> None:
        self.status = status
        self.path = path
        self.raw = raw

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Change) and (self.status, self.path) == (other.status, other.path)

    def __hash__(self) -> int:
        return hash((self.status, self.path))

    def __repr__(self) -> str:
        return f"Change({self.status!r}, {self.path!r})"


class Pattern:
    """`<status> <glob>` or `C`. Raises ValueError, saying why, for any other text."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.status, _, rest = self.text.replace("\t", " ", 1).partition(" ")
        glob = rest.lstrip()
        self.is_clean = self.status == CLEAN
        self.inverted = glob.startswith("!")
        self.glob = Glob(glob.removeprefix("!"))
        if self.is_clean:
            if glob:
                raise ValueError('"C" means that nothing changed, so it takes no glob')
        elif self.status not in _STATUSES:
            raise ValueError('write "<status> <glob>" with status A, M, D or *, or "C" for no change')
        elif problem := glob_problem(self.glob.text):
            raise ValueError(problem)

    @property
    def literal_path(self) -> str | None:
        """The one path that this pattern spells out, if it does."""
        return self.glob.text if self.glob.is_literal and not (self.inverted or self.is_clean) else None

    @property
    def in_words(self) -> str:
        if self.is_clean:
            return "no change"
        verb = {"A": "add", "M": "edit", "D": "delete", "*": "change"}[self.status]
        if self.glob.text.endswith("/**"):
            return f"{verb} a file {'outside' if self.inverted else 'in'} {self.glob.text[:-2]}"
        what = "any file" if self.glob.text == "**" else self.glob.text
        return f"{verb} {'anything but ' * self.inverted}{what}"

    def names(self, path: str) -> bool:
        """Whether the glob covers `path`, whatever happened to it."""
        return not self.is_clean and self.glob.matches(path) != self.inverted

    def matches(self, change: Change) -> bool:
        return self.status in ("*", change.status) and self.names(change.path)

    def fires(self, changes: list[Change]) -> bool:
        return not changes if self.is_clean else any(map(self.matches, changes))


def glob_problem(glob: str) -> str | None:
    """Why no path in a repository could ever match `glob`, if that is so."""
    if not glob:
        return 'the glob is missing: "**" matches every path'
    if glob.startswith(("/", "./")):
        return f'paths start at the repository\'s root: write "{glob.partition("/")[2]}"'
    if glob.endswith("/") and not glob.endswith("**/"):
        return f'globs match files, not directories: write "{glob}**"'
    return None
