"""The parts of a review's message. They are built here because Jinja is slow to load in a hook."""

from collections.abc import Iterator

from gtd_hooks.cycle.comments import comments_in
from gtd_hooks.cycle.line_history import LineHistory
from gtd_hooks.cycle.remarks import versions
from gtd_hooks.cycle.rounds import all_turns, is_the_readers, readers_review, since_review, to_review
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import touched_by
from gtd_hooks.git.diffs import diffstat
from gtd_hooks.machine.answers import APPROVED, Answer
from gtd_hooks.machine.workflow import ACCEPTED
from gtd_hooks.support import hints
from gtd_hooks.support.clip import clip
from gtd_hooks.support.terminal import inline, shell_quote

_NO_CHANGE = ".gtd/NO_CHANGE.md"
# One screen has room for this much. `gtd log` has the rest.
_MOST_FILES, _MOST_NOTES = 10, 3
# An admission may stand anywhere in an answer, so there is room for all that the loop keeps of one.
_LONGEST_ANSWER, _LONGEST_REMARK = 5000, 600


def changed_files(view: CycleView) -> str:
    change, is_later = to_review(view), readers_review(view) is not None
    if not change.paths:
        return f"  No code has changed{' since your last review' if is_later else ''}."
    *files, total = diffstat(view.repo, change.old, change.new, change.left_out, most=_MOST_FILES)
    rows = [*files, total] if len(files) > _MOST_FILES else files
    return "\n".join([*(["  Since your last review:"] if is_later else []), *(f" {row}" for row in rows)])


def what_was_said(view: CycleView, *, is_red: bool) -> Iterator[str]:
    """Paragraphs."""
    recent = since_review(view, readers_review(view))
    for review in [turn for turn in view.cycle.reviews if turn.commit.oid in recent and turn.note][
        -_MOST_NOTES:
    ]:
        who = "You" if is_the_readers(view, review) else inline(review.commit.author.partition(" <")[0])
        # Comments have rows of their own.
        comments = {
            comment.source.strip() for comment in comments_in(view, LineHistory(view.repo), review.commit)
        }
        if words := "\n".join(
            line for line in review.note.split("\n") if line.strip() not in comments
        ).strip():
            yield _quoted(f"{who} said", words, _LONGEST_REMARK)
    said = _of_the_work(view, recent)
    if len(said) > _MOST_NOTES:
        yield f"  For what the agent said earlier: {hints.gtd('log')}"
    yield "\n".join(_quoted("The agent says", text, _LONGEST_ANSWER) for text in said[-_MOST_NOTES:])
    # The evidence names the tests that were accepted.
    if view.cycle.already_failing and is_red and not view.cycle.tally.accepted:
        yield f"This was already failing before the work began: {view.cycle.already_failing}"
    for reason in versions(view, ACCEPTED)[-1:] if is_red else ():
        yield _quoted("The red check was accepted, for this reason", str(reason["text"]), _LONGEST_REMARK)


def _of_the_work(view: CycleView, recent: set[str]) -> list[str]:
    """What came with the `recent` changes to the code, or why there are none. A plan speaks for itself."""
    workflow = view.config.workflow
    said = [str(text["text"]) for text in versions(view, _NO_CHANGE) if text["thisRound"]]
    for turn in all_turns(view.repo, workflow, view.cycle):
        if turn.note and turn.commit.oid in recent and not (turn.is_persons or turn.source.mode):
            paths = touched_by(view.repo, turn.commit)
            said += [turn.note] if workflow.code_among(paths) or _NO_CHANGE in paths else []
    return [text for text in dict.fromkeys(said) if not any(text in other != text for other in said[-20:])]


def _quoted(heading: str, text: str, most: int) -> str:
    shown = "\n".join(line for line in text.strip().split("\n") if line.strip())
    if len(shown) > most:
        shown = f"{clip(shown, most)}\n[All of it is in {hints.gtd('log')}.]"
    return f"  {heading}: {shown}".replace("\n", "\n  | ")


def plain_git_for(answer: Answer, root: str) -> str:
    if answer.change is None:
        return "git commit --allow-empty --no-edit"
    path, root = answer.change.path, hints.to_root(root)
    file, directory = root + shell_quote(path), root + shell_quote(path.rpartition("/")[0] or ".")
    if not answer.written_file:
        return f"git rm {file} && git commit --no-edit"
    words = "Approved" if path == APPROVED else '"Your words"'
    return f"mkdir -p {directory} && echo {words} >> {file} && git add {file} && git commit --no-edit"
