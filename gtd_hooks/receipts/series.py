"""What was approved together lands together: a receipt counts only with the later ones of its approval."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import NONE, Statement

Fits = Callable[[Statement, Commit], bool]


@dataclass(frozen=True)
class Rest:
    """The commits that go on with an approval, and those of them with which it ends."""

    commits: set[str]
    ends: set[str]


class Series:
    """Each statement names the digest of the next, so the first signature vouches for all of them."""

    def __init__(self, view: Repo) -> None:
        self._view = view
        self._carriers: dict[str, list[tuple[Statement, Commit]]] = {}
        self._on_a_trunk: set[str] = set()
        self._whole: set[tuple[str, str]] = set()

    def note(self, statement: Statement, commit: Commit, *, is_on_a_trunk: bool) -> None:
        self._carriers.setdefault(statement.digest, []).append((statement, commit))
        if is_on_a_trunk:
            self._on_a_trunk.add(commit.oid)

    def is_whole(self, statement: Statement, commit: Commit, fits: Fits) -> bool:
        """Whether the rest follows `commit`, or else follows the commit on a trunk that it is a backport of.

        `fits` says whether a commit has the change of a statement. Anyone can copy a receipt's text.
        """
        if self._is_followed(statement, commit, fits):
            return True
        originals = (c for _, c in self._carriers.get(statement.digest, ()) if c.oid in self._on_a_trunk)
        return any(fits(statement, c) and self._is_followed(statement, c, fits) for c in originals)

    def rest(self, statement: Statement, commit: Commit, fits: Fits) -> Rest:
        """Within the range alone."""
        found, waiting = set[tuple[Statement, Commit]](), [(statement, commit)]
        while waiting:
            new = {
                (one, at) for one, at in self._next(*waiting.pop(), fits) if at.oid not in self._on_a_trunk
            }
            waiting += new - found
            found |= new
        return Rest({at.oid for _, at in found}, {at.oid for one, at in found if one.next == NONE})

    def _is_followed(self, statement: Statement, commit: Commit, fits: Fits) -> bool:
        """Several commits may have one statement, so each is tried. A series is too long to recurse."""
        paths, tried = [[(statement, commit)]], set()
        while paths:
            path = paths.pop()
            statement, commit = path[-1]
            if statement.next == NONE or (statement.next, commit.oid) in self._whole:
                self._whole.update((one.next, at.oid) for one, at in path)
                return True
            if (statement.next, commit.oid) not in tried:
                tried.add((statement.next, commit.oid))
                paths += [[*path, step] for step in self._next(statement, commit, fits)]
        return False

    def _next(self, statement: Statement, commit: Commit, fits: Fits) -> Iterator[tuple[Statement, Commit]]:
        later = self._carriers.get(statement.next, ())
        return ((one, at) for one, at in later if self._rests_on(at, commit) and fits(one, at))

    def _rests_on(self, later: Commit, earlier: Commit) -> bool:
        """On a side line, the later change could be merged away."""
        return later.parent == earlier.oid or (
            later.oid != earlier.oid and is_ancestor(self._view, earlier.oid, later.oid)
        )
