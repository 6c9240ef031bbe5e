"""People's comments on lines, read from the cycle's commits, and followed to where that code is now."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gtd_hooks.cycle.line_history import LineHistory, Place, Version
from gtd_hooks.cycle.marked_files import marks_added_by, marks_left, places_of
from gtd_hooks.cycle.marks import subject_of, without
from gtd_hooks.cycle.rounds import readers_review, since_review, written_by_people
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.objects import commit_headers
from gtd_hooks.machine.cycle import Commit, Turn
from gtd_hooks.machine.messages import TREE
from gtd_hooks.support.clip import fenced

# A compiler puts a column after the line.
_TYPED = re.compile(r"\s*(?:[-*] +)?(\S.{0,1000}?):(\d{1,9})(?:-(\d{1,9}))?(?::\d+)?: +(\S.*)")
_LINES_AROUND, _MOST_LINES = 3, 40


class Typed(NamedTuple):
    """A line of a message in the form of a comment. `path` may be no file."""

    path: str
    first: int
    last: int
    text: str

    @classmethod
    def parse(cls, line: str) -> "Typed | None":
        found = _TYPED.fullmatch(line.rstrip())
        if found is None:
            return None
        first, last = sorted([int(found[2]), int(found[3] or found[2])])
        return cls(posixpath.normpath(found[1]), first, last, found[4])

    @property
    def place(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


class Comment(NamedTuple):
    """`span` has the indexes of its lines in `version`. `source` is its line of a message, if any."""

    commit: str
    version: Version
    span: range
    text: str
    source: str = ""


class Followed(NamedTuple):
    comment: Comment
    now: Place
    is_recent: bool

    @property
    def place(self) -> str:
        return Typed(self.now.version.path, self.now.line, self.now.last_line, "").place


def comments_in(view: CycleView, history: LineHistory, commit: Commit) -> Iterator[Comment]:
    # A request may quote a compiler.
    for line in commit.message.split("\n") if commit.oid != view.cycle.commits[0].oid else ():
        typed = Typed.parse(line)
        if typed and is_code_in(view, commit.oid, typed.path):
            version = history.version(_as_seen(view, commit, typed.path), typed.path)
            if 0 < typed.first <= version.number(len(version.code)):
                yield Comment(commit.oid, version, version.span(typed.first, typed.last), typed.text, line)
    for file in marks_added_by(view, commit):
        version, left = history.version(commit.oid, file.path), without(file.lines, file.marks)
        for mark in file.marks:
            number = subject_of(mark, left) + 1
            yield Comment(commit.oid, version, version.span(number, number), mark.text)


def is_code_in(view: CycleView, commit: str, path: str) -> bool:
    is_inside = not path.startswith(("/", "../")) and path not in (".", "..")
    return bool(
        is_inside and view.config.workflow.code_among([path]) and view.repo.objects.blob_id(commit, path)
    )


def _as_seen(view: CycleView, commit: Commit, path: str) -> str:
    """The files that its line numbers are about. A rebase moves the lines, and not the numbers."""
    repo, commits = view.repo, view.cycle.commits
    earlier = commits[: commits.index(commit)] if commit in commits else []
    check = next((one for one in reversed(earlier) if TREE in one.trailers), None)
    if check is None or not (tree := check.trailers[TREE]).isalnum() or tree == repo.tree_of(check.parent):
        return commit.oid
    moved_at = int(dict(commit_headers(repo.objects.read(check.oid)))["committer"].split()[-2])
    is_unedited = repo.objects.blob_id(check.oid, path) == repo.objects.blob_id(commit.oid, path)
    return tree if commit.time < moved_at and is_unedited and repo.objects.blob_id(tree, path) else commit.oid


def followed_comments(view: CycleView, review: Turn | None) -> list[Followed]:
    """Those from `review` on, and earlier ones whose lines had not changed by then. Changed ones go last."""
    history, recent = LineHistory(view.repo), since_review(view, review)

    def follow(comment: Comment, commit: str) -> Place:
        later = history.later_version(comment.commit, comment.version.path, commit)
        return history.follow(comment.version, comment.span, later)

    found: dict[tuple[str, str], Followed] = {}
    for commit in written_by_people(view):
        for comment in comments_in(view, history, commit):
            is_recent = commit.oid in recent
            if is_recent or not (review and follow(comment, review.commit.oid).is_changed):
                one = Followed(comment, follow(comment, view.cycle.commits[-1].oid), is_recent)
                found[one.place, comment.text] = one
    return sorted(found.values(), key=lambda one: one.now.is_changed)


def open_comments(view: CycleView) -> list[Followed]:
    """For a person, it goes by their own last review."""
    if not view.cycle.commits:
        return []
    is_for_a_person = view.cycle.state.awaits_person
    return followed_comments(view, readers_review(view) if is_for_a_person else view.cycle.last_review)


def as_data(one: Followed) -> dict[str, object]:
    now = one.now
    return {"file": now.version.path, "line": now.line, "text": one.comment.text, "changed": now.is_changed}


def for_templates(view: CycleView) -> list[dict[str, object]]:
    return [
        as_data(one) | {"place": one.place, "thisRound": one.is_recent, "code": _excerpt(one.now)}
        for one in open_comments(view)
    ]


# A review asks three times, and each answer costs a diff of the whole change.
@lru_cache(maxsize=1)
def places_of_marks(view: CycleView) -> list[str]:
    return places_of(marks_left(view, view.cycle.commits[-1].oid)) if view.cycle.commits else []


def _excerpt(place: Place) -> str:
    """The lines, each after a `>`, among those around them."""
    version, span = place.version, place.span
    shown = range(max(span.start - _LINES_AROUND, 0), min(span.stop + _LINES_AROUND, len(version.code)))
    rows = [
        f"{'>' if n in span else ' '} {version.numbers[n]:4} {version.code[n][:300]}".rstrip() for n in shown
    ]
    return fenced("\n".join(rows[:_MOST_LINES] + ["[...]"] * (len(rows) > _MOST_LINES))) if rows else ""
