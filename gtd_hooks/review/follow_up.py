"""What became of a reviewer's comments and edits, by git's diff and not by the agent's word."""

from collections.abc import Iterator

from gtd_hooks.cycle.comments import open_comments, places_of_marks
from gtd_hooks.cycle.line_history import LineHistory
from gtd_hooks.cycle.remarks import changes_file
from gtd_hooks.cycle.rounds import is_the_readers_commit, readers_review, since_review, written_by_people
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.evidence.rows import LOOK_AT, Row
from gtd_hooks.git.changes import touched_by
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import few, shortened

_COMMENTS = "Comments"
_MOST_COMMENTS, _MOST_EDITS, _LONGEST_TEXT = 20, 10, 60


def comment_rows(view: CycleView) -> list[Row]:
    rows = []
    for one in open_comments(view):
        fate = f"these lines have {'' if one.is_recent else 'still '}not changed"
        if one.now.is_changed:
            fate = "changed" if one.now.span else "removed"
        rows.append(f'{one.place} "{shortened(one.comment.text, _LONGEST_TEXT)}": {fate}')
    if more := rows[_MOST_COMMENTS:]:
        rows[_MOST_COMMENTS:] = [f"and {len(more)} more, in {hints.gtd('next --json')}"]
    if left := places_of_marks(view):
        rows.append(f"REVIEW: is still in {few(left)}. {hints.gtd('approve')} takes it out")
    return [(_COMMENTS, row) for row in rows]


def lost_edit_rows(view: CycleView) -> list[Row]:
    history, places = LineHistory(view.repo), dict[str, list[str]]()
    for commit in _edits_since_the_review(view):
        whose = "your" if is_the_readers_commit(view, commit) else f"{commit.author.partition(' <')[0]}'s"
        for place, fate in _lost_from(view, history, commit):
            places.setdefault(f"the agent has {fate} {whose} edit at", []).append(place)
    return [(LOOK_AT, f"{fact} {few(list(dict.fromkeys(at)), _MOST_EDITS)}") for fact, at in places.items()]


def _edits_since_the_review(view: CycleView) -> list[Commit]:
    """With the asides that led up to it."""
    review, turns = readers_review(view), view.cycle.turns
    asking = (turn for turn in reversed(turns[: turns.index(review)] if review else []) if not turn.stays)
    recent = since_review(view, next(asking, None))
    return [commit for commit in written_by_people(view) if commit.oid in recent]


def _lost_from(view: CycleView, history: LineHistory, commit: Commit) -> Iterator[tuple[str, str]]:
    repo, commits = view.repo, view.cycle.commits
    head, later = commits[-1].oid, commits[commits.index(commit) + 1 :] if commit in commits else []
    people = [other for other in view.cycle.peoples_commits if other in later]
    for path in view.config.workflow.code_among(touched_by(repo, commit)):
        if repo.objects.blob_id(commit.oid, path) == repo.objects.blob_id(head, path):
            continue

        def fates(at: str | None, path: str = path) -> list[tuple[int, str | None]]:
            return history.fates(commit.parent, commit.oid, path, at or head)

        by_people = [(fates(c.parent), fates(c.oid)) for c in people if changes_file(repo, c, path)]
        for number, (line, fate) in enumerate(fates(head)):
            if fate and all(before[number][1] == after[number][1] for before, after in by_people):
                yield f"{history.later_version(commit.oid, path, head).path}:{line}", fate
