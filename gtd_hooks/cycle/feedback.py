"""The feedback in a review: unticked boxes, added words and edits by hand."""

import bisect
from collections.abc import Iterator

from gtd_hooks.cycle.remarks import added_passages, changes_file, readable_diff, text_at
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.steering.review import parse_review
from gtd_hooks.steering.words import UNTICKED
from gtd_hooks.support.clip import clip, fenced

_DIFF_BUDGET = 12_000


def is_feedback(view: CycleView, changes: list[Change], path: str, text: str | None) -> bool:
    """Whether a turn that makes `changes` hands in the review at `path` with anything still to do."""
    if text is None or not any(change.path == path for change in changes):
        return False
    return bool(_hand_edits(changes, path) or feedback_on(view.repo, view.cycle, path, text))


def feedback_on(repo: Repo, cycle: Cycle, path: str, current: str | None) -> str:
    """The feedback on the review at `path`, as Markdown. It is empty only if the review is approved.

    `current` is its text now, if it still exists: words that are not committed yet are feedback too.
    """
    written, by_hand = _as_written(repo, cycle, path)
    if current is None:
        current = text_at(repo, cycle.commits[-1].oid, path) if cycle.commits else ""
    if not (written or current):
        return ""
    sections = {
        "Boxes left unticked": "\n".join(_not_accepted(written, current)),
        "Words added to the review": "\n\n".join(_added_words(repo, written, current)),
        "Edits made by hand": "\n\n".join(_edits(repo, by_hand, path)),
    }
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)


def _as_written(repo: Repo, cycle: Cycle, path: str) -> tuple[str, list[Commit]]:
    """The review as its author left it, and the people's turns since."""
    people, turns = {c.oid for c in cycle.peoples_commits}, {turn.commit.oid for turn in cycle.turns}
    since: list[Commit] = []
    for commit in reversed(cycle.commits):
        if commit.oid not in people and changes_file(repo, commit, path):
            return text_at(repo, commit.oid, path), since
        if commit.oid in people & turns:
            since.insert(0, commit)
    return "", since


def _not_accepted(written: str, current: str) -> list[str]:
    unticked = list(_unticked(current))
    if unticked or any(p.ticked for chunk in parse_review(current).chunks for p in chunk.pointers):
        return unticked
    # Only a tick says that anything was accepted.
    return ["No box is ticked: all of them were removed.\n", *_unticked(written)]


def _unticked(text: str) -> Iterator[str]:
    pointers = {pointer.line: pointer for chunk in parse_review(text).chunks for pointer in chunk.pointers}
    for number, line in enumerate(text.split("\n")):
        if number in pointers and not pointers[number].ticked:
            yield f"- {pointers[number].target} — {pointers[number].note}".removesuffix(" — ")
        elif box := UNTICKED.match(line):
            yield f"- {line[box.end() :].strip()}"


def _added_words(repo: Repo, written: str, current: str) -> Iterator[str]:
    places = [
        place
        for chunk in parse_review(current).chunks
        for place in [
            (chunk.section.line, f'"{chunk.section.title}"'),
            *((p.line, p.target) for p in chunk.pointers),
        ]
    ]
    for line, passage in added_passages(repo, written, current):
        above = bisect.bisect_right(places, line, key=lambda place: place[0])
        place = places[above - 1][1] if above else "the top"
        yield f"At {place}:\n\n{fenced(passage)}"


def _edits(repo: Repo, commits: list[Commit], review: str) -> Iterator[str]:
    for commit in commits:
        if _hand_edits(changes_between(repo, commit.parent, commit.oid), review):
            diff = clip(readable_diff(repo, commit, review), _DIFF_BUDGET)
            yield f"From `git show {commit.oid[:12]}`:\n\n{fenced(diff.rstrip(), 'diff')}"


def _hand_edits(changes: list[Change], review: str) -> list[Change]:
    tidying = [c for c in changes if c.status == "D" and c.path.startswith(STEERING_DIRECTORY)]
    return [change for change in changes if change.path != review and change not in tidying]
