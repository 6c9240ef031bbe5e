"""The parts of a review's message. They are built here because Jinja is slow to load in a hook."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from gtd_hooks.machine.workflow import State
from gtd_hooks.review.remarks import notes, versions
from gtd_hooks.review.rounds import last_review
from gtd_hooks.review.view import CycleView
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.templates.clip import clip


def round_summary(view: CycleView, base: str, *, is_red: bool) -> str:
    """Paragraphs: where to see the change from `base` on, and what was said of it."""
    return "".join(f"{text}\n\n" for text in _paragraphs(view, base, is_red=is_red) if text)


def _paragraphs(view: CycleView, base: str, *, is_red: bool) -> Iterator[str]:
    since = last_review(view)
    heading = "What has changed since your last review, and the whole change:" if since else "The change:"
    diffs = (f"  git diff {start} -- ':!/.gtd'" for start in (since, base) if start)
    yield "\n".join([heading, *diffs])
    said = [note for note in notes(view) if note["thisRound"]]
    reasons = [text for text in versions(view, ".gtd/NO_CHANGE.md") if text["thisRound"]]
    yield "\n".join(
        [
            *(_quoted("You said", note) for note in said if since and note["byPerson"]),
            *(_quoted("The agent said", note) for note in said if not note["byPerson"]),
            *(_quoted("The agent said that nothing needs changing", text) for text in reasons),
        ]
    )
    if view.cycle.already_failing:
        yield f"This was already failing before the work began: {view.cycle.already_failing}"
    if is_red:
        for reason in versions(view, ".gtd/ACCEPTED.md")[-1:]:
            yield _quoted("The red check was accepted, for this reason", reason)


def _quoted(heading: str, said: dict[str, object]) -> str:
    return f"{heading}:\n{clip(str(said['text']), 2000)}".replace("\n", "\n  | ")


def approve_command(state: State, root: str, exists: Callable[[str], bool]) -> str:
    """By the first approving edge that deletes a file that is there, or else adds one."""
    patterns = [edge.pattern for edge in state.edges if edge.approves]
    root = hints.to_root(root)
    for status in "DA":
        for path in (p.literal_path for p in patterns if p.status == status and p.literal_path):
            file, directory = root + shell_quote(path), root + shell_quote(path.rpartition("/")[0] or ".")
            if status == "A":
                write = f"mkdir -p {directory} && echo Approved >> {file}"
                return f"{write} && git add {file} && git commit --no-edit"
            if exists(path):
                return f"git rm {file} && git commit --no-edit"
    return f"{hints.gtd('status')}    # shows the ways on"
