"""What people have written into steering files, read from the cycle so that no script can overwrite it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.heavy.diffs import diff_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.steering.review import BOX, parse_review
from gtd_hooks.support.text import decode_text
from gtd_hooks.templates.heavy.clip import clip

_DIFF_BUDGET = 12_000
_ITEM_START = r"^(?:[\s>]|[-+*]\s|[0-9]+[.)]\s)*+"
_UNTICKED = re.compile(_ITEM_START + r"\\?\[ ?\\?\]")
_LINE_MARKUP = re.compile(rf"{_ITEM_START}(?:{BOX.pattern}|#+\s)?")
# What formatters add, remove or swap.
_MARKUP = re.compile(r"[\\*_`|]|[—–]|(?<!\S)[-=:~]+(?!\S)")


def remarks(repo: Repo, cycle: Cycle, path: str) -> str:
    """All that people have added to `path` in this cycle, oldest first."""
    added = [
        passage
        for commit in cycle.peoples_commits
        for _, passage in added_passages(
            _text_at(repo, commit.parent, path), _text_at(repo, commit.oid, path)
        )
    ]
    return "\n\n".join(added)


def review_feedback(repo: Repo, cycle: Cycle, path: str, current: str | None) -> str:
    """The feedback on the review at `path`, as Markdown. It is empty only if the review is approved.

    `current` is its text now, if it still exists: words that are not committed yet are feedback too.
    """
    people = {commit.oid for commit in cycle.peoples_commits}
    turns = {turn.commit.oid for turn in cycle.turns}
    since: list[Commit] = []
    written = ""
    for commit in reversed(cycle.commits):
        if commit.oid not in people and (text := _text_at(repo, commit.oid, path)) != _text_at(
            repo, commit.parent, path
        ):
            written = text
            break
        since.insert(0, commit)
    current = current or (_text_at(repo, cycle.commits[-1].oid, path) if cycle.commits else "")
    if not (written or current):
        return ""
    sections = {
        "Boxes left unticked": "\n".join(_unticked(current)),
        "Words added to the review": "\n\n".join(_added_words(written, current)),
        "Edits made by hand": "\n\n".join(_edits(repo, [c for c in since if c.oid in people & turns], path)),
    }
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)


def added_passages(old: str, new: str) -> list[tuple[int, str]]:
    """Runs of whole lines in `new` that hold a word which `old` did not have there, each with its line.

    Ticks, wrapping and markup are not words, so running a formatter adds nothing.
    """
    lines = new.split("\n")
    after = list(_words(new))
    inserted = _inserted([word for _, word in _words(old)], [word for _, word in after])
    added = {after[index][0] for index in inserted}
    untouched = {number for number, _ in after} - added
    runs: list[list[int]] = []
    for number in sorted(added):
        if runs and untouched.isdisjoint(range(runs[-1][1], number)):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return [(first, "\n".join(lines[first : last + 1])) for first, last in runs]


def _inserted(before: list[str], after: list[str]) -> Iterator[int]:
    """The indexes in `after` of the words that are new."""
    # difflib is quadratic on repetitive text such as test output, so it gets only the part that differs.
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    old, new = (words[head : len(words) - tail] for words in (before, after))
    for tag, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield from range(head + start, head + end)


def _common_length(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _words(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n")):
        bare = _MARKUP.sub(lambda m: "" if m.group() == "\\" else " ", _LINE_MARKUP.sub("", line, count=1))
        yield from ((number, word) for word in bare.casefold().split())


def _unticked(text: str) -> Iterator[str]:
    pointers = {pointer.line: pointer for chunk in parse_review(text).chunks for pointer in chunk.pointers}
    for number, line in enumerate(text.split("\n")):
        if number in pointers and not pointers[number].ticked:
            yield f"- {pointers[number].target} — {pointers[number].note}".removesuffix(" — ")
        elif box := _UNTICKED.match(line):
            yield f"- {line[box.end() :].strip()}"


def _added_words(written: str, current: str) -> Iterator[str]:
    places = [
        place
        for chunk in parse_review(current).chunks
        for place in [
            (chunk.section.line, f'"{chunk.section.title}"'),
            *((p.line, p.target) for p in chunk.pointers),
        ]
    ]
    for line, passage in added_passages(written, current):
        place = next((name for start, name in reversed(places) if start <= line), "the top")
        yield f"At {place}:\n\n{_fenced(passage)}"


def _edits(repo: Repo, commits: list[Commit], review: str) -> Iterator[str]:
    for commit in commits:
        paths = [
            change.path
            for change in changes_between(repo, commit.parent, commit.oid)
            if change.path != review
            and not (change.status == "D" and change.path.startswith(STEERING_DIRECTORY))
        ]
        if paths:
            diff = clip(diff_between(repo, commit.parent, commit.oid, without=review), _DIFF_BUDGET)
            yield f"From `git show {commit.oid[:12]}`:\n\n{_fenced(diff.rstrip(), 'diff')}"


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _text_at(repo: Repo, commit: str | None, path: str) -> str:
    info = repo.objects.blob_info(commit, path) if commit else None
    return decode_text(repo.objects.read(info.oid), "replace") if info else ""
