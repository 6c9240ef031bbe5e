"""The names that make up a review's message. With these it needs no Jinja, which is slow to load."""

from __future__ import annotations

from collections.abc import Iterator

from gtd_hooks.referee.context import Context
from gtd_hooks.referee.heavy.file_names import exists
from gtd_hooks.referee.heavy.remarks import notes, versions
from gtd_hooks.referee.heavy.review_notes import for_the_reviewer
from gtd_hooks.referee.heavy.rounds import diff_base, last_review, needs_recheck
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.templates.heavy.clip import clip


def round_summary(context: Context) -> str:
    """Paragraphs: where to see the change, what was said of it, and why its check may mislead."""
    return "".join(f"{text}\n\n" for text in _paragraphs(context) if text) + for_the_reviewer(context)


def _paragraphs(context: Context) -> Iterator[str]:
    since, texts_of = last_review(context), versions(context)
    heading = "What has changed since your last review, and the whole change:" if since else "The change:"
    diffs = (f"  git diff {start} -- ':!/.gtd'" for start in (since, diff_base(context)) if start)
    yield "\n".join([heading, *diffs])
    said = [note for note in notes(context) if note["thisRound"]]
    reasons = [text for text in texts_of(".gtd/NO_CHANGE.md") if text["thisRound"]]
    yield "\n".join(
        [
            *(_quoted("You said", note) for note in said if since and note["byPerson"]),
            *(_quoted("The agent said", note) for note in said if not note["byPerson"]),
            *(_quoted("The agent said that nothing needs changing", text) for text in reasons),
        ]
    )
    if context.already_failing:
        yield f"This was already failing before the work began: {context.already_failing}"
    if exists(context)(".gtd/FEEDBACK.md"):
        for reason in texts_of(".gtd/ACCEPTED.md")[-1:]:
            yield _quoted("The red check was accepted, for this reason", reason)


def _quoted(heading: str, said: dict[str, object]) -> str:
    return f"{heading}:\n{clip(str(said['text']), 2000)}".replace("\n", "\n  | ")


def approve_command(context: Context) -> str:
    """By the first approving edge that deletes a file that is there, or else adds one."""
    if needs_recheck(context):
        return f"{hints.gtd('run')}    # first, since code has changed since the check"
    patterns = [edge.pattern for edge in context.state.edges if edge.approves]
    root = hints.to_root(context.repo.root)
    for status in "DA":
        for path in (p.literal_path for p in patterns if p.status == status and p.literal_path):
            file, directory = root + shell_quote(path), root + shell_quote(path.rpartition("/")[0] or ".")
            if status == "A":
                write = f"mkdir -p {directory} && echo Approved >> {file}"
                return f"{write} && git add {file} && git commit --no-edit"
            if exists(context)(path):
                return f"git rm {file} && git commit --no-edit"
    return f"{hints.gtd('status')}    # shows the ways on"
