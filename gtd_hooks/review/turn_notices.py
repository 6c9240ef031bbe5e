"""What a person must be told when their turn does other than they may think."""

from __future__ import annotations

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.git.changes import paths_where_changed
from gtd_hooks.machine import messages
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.workflow import MARK
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, few, inline, shell_quote
from gtd_hooks.support.text import NotText, decode_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gtd_hooks.cycle.position import Position
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.patterns import Change
    from gtd_hooks.machine.verdicts import Move, Verdict


def turn_notices(before: Position, verdict: Verdict, head: str, changes: list[Change]) -> Iterator[str]:
    move = verdict.move
    if path := _left_uncommitted(before, head):
        yield f"gtd: warning: this turn lacks your edits to {path}. To take it back: {hints.gtd('undo')}"
    yield from _about_a_persons_turn(before, head, changes, is_plain=bool(move) and not verdict.may_approve)
    if before.mid_cycle and _may_have_comments(before, head):
        facts = CommitFacts(before.repo, before.commit, head, before=before)
        yield from _about_comments(before, head, approves=move is not None and is_approval(move, facts))
    if move and not (changes or before.state.takes_approval):
        yield from _about_a_yes(before, move, head)
    if move and before.state.takes_approval and move.actor == before.state.actor:
        yield from _about_a_review(before, move, head)


def _may_have_comments(before: Position, head: str) -> bool:
    """Most turns have none, and need not load what reads them."""
    after_colons = before.repo.objects.commit(head).message.split(":")[1:]
    has_a_line_number = any(text[:1].isdigit() for text in after_colons)
    return has_a_line_number or bool(paths_where_changed(before.repo, MARK, before.commit, None))


def _about_comments(before: Position, head: str, *, approves: bool) -> Iterator[str]:
    from gtd_hooks.cycle.comments import Typed, comments_in, is_code_in
    from gtd_hooks.cycle.line_history import LineHistory
    from gtd_hooks.cycle.marked_files import places_of, unsent_marks

    view, commit = before.context(), before.repo.objects.commit(head)
    comments = list(comments_in(view, LineHistory(before.repo), commit))
    if comments and not approves:
        places = [f"{c.version.path}:{c.version.number(c.span.start)}" for c in comments]
        yield f"gtd: {count(len(comments), 'comment')}, on {few(places, 10)}"
    for line in commit.message.split("\n"):
        typed = Typed.parse(line)
        if typed and is_code_in(view, head, typed.path) and all(line != c.source for c in comments):
            yield f"gtd: warning: there is no line {inline(typed.place)}, so that is sent as plain text."
    if unsent := places_of(unsent_marks(view)):
        reply = _with_the_note("reply", "", messages.note_of(commit.message), head)
        yield f"gtd: warning: this turn lacks your REVIEW: comments at {few(unsent, 10)}"
        yield f"To send them: {hints.gtd('undo')} && {hints.gtd('reply') if approves else reply}"


def _about_a_yes(before: Position, move: Move, head: str) -> Iterator[str]:
    """At a review, the same empty commit with words asks for changes."""
    from gtd_hooks.review.template_names import answers_at

    yes = answers_at(before.context()).yes()
    note = messages.split_signatures(messages.note_of(before.repo.objects.commit(head).message))[0]
    if note and yes and yes.edge is move.edge:
        did = "accepts the plan" if before.state.mode == "qa" else "agrees"
        yield f"gtd: this commit changes no file, so it {did}, whatever its message says."
        yield f"To reply instead: {hints.gtd('undo')} && {_with_the_note('reply', '', note, head)}"


def _with_the_note(command: str, flag: str, note: str, head: str) -> str:
    if len(note) < 50 and "\n" not in note and (flag or not note.startswith("-")):
        return f"{hints.gtd(command)} {flag}{shell_quote(note or 'Your message')}"
    return f"git show -s --format=%b {head[:12]} | {hints.gtd(command)} -F -"


def _about_a_persons_turn(before: Position, head: str, changes: list[Change], *, is_plain: bool) -> list[str]:
    """`is_plain` says that it is neither an approval nor an override, which nobody makes by mistake."""
    repo, paths, lines = before.repo, [change.path for change in changes], []
    note, code = messages.note_of(repo.objects.commit(head).message), before.workflow.code_among(paths)
    if garbled := _garbled(repo, head, note, set(paths).difference(code)):
        lines.append(
            f"gtd: warning: {few(garbled)} is not valid UTF-8, so some letters "
            f"will not reach the agent.\nTo take the turn back, and write it as UTF-8: {hints.gtd('undo')}"
        )
    if code and before.mid_cycle and is_plain:
        message = _with_the_note("aside", "-m ", note, head)
        what = "a request for changes" if before.state.takes_approval else "your answer"
        lines.append(
            f'gtd: this commit of {few(code)} counts as {what} at "{before.state.name}".\n'
            f"To make it an aside instead: {hints.gtd('undo')} && {message}"
        )
    return lines


def _garbled(repo: Repo, head: str, note: str, paths: set[str]) -> list[str]:
    found = [path for path in paths if not _is_text(repo, head, path)]
    if any(char == "\ufffd" or "\udc80" <= char <= "\udcff" for char in note):
        found.append("your message")
    return sorted(found)


def _is_text(repo: Repo, commit: str, path: str) -> bool:
    info = repo.objects.blob_info(commit, path) if path.endswith((".md", ".txt")) else None
    try:
        decode_text(repo.read_file(info.oid, path) if info else b"")
    except NotText:
        return False
    return True


def _left_uncommitted(before: Position, head: str) -> str | None:
    """The file that a person was asked to edit, if the work tree has words in it that `head` lacks."""
    repo = before.repo
    try:
        path = before.context().file()
        if path is None or path.startswith(("/", "..")):
            return None
        with open(repo.path(path), "rb") as file:
            on_disk = file.read()
    except (GtdError, OSError):
        return None
    info = repo.objects.blob_info(head, path)
    return path if on_disk.split() != (repo.read_file(info.oid, path).split() if info else []) else None


def _about_a_review(before: Position, move: Move, head: str) -> Iterator[str]:
    facts = CommitFacts(before.repo, before.commit, head, before=before)
    note = messages.note_of(before.repo.objects.commit(head).message)
    has_words = bool(messages.split_signatures(note)[0])
    if is_approval(move, facts):
        yield from _about_an_approval(before, facts)
        if has_words:
            yield f"gtd: this approves, so no agent acts on your message. If one should: {hints.gtd('undo')}"
    elif before.state.mode == "review" and not has_words and _only_ticks(before, facts):
        approve = f"{hints.gtd('undo')} && {hints.gtd('approve')}"
        yield f"gtd: warning: every box is ticked, but that starts a round here. To approve: {approve}"


def _about_an_approval(before: Position, facts: CommitFacts) -> Iterator[str]:
    if (checks := before.workflow.checks) and not before.cycle.runs_of(checks):
        yield "gtd: warning: this cycle has no recorded check, so nothing says that the tests pass."
    if any(change.status == "M" for change in facts.changes()):
        from gtd_hooks.review.template_names import gaps_in_the_guide

        for gap in gaps_in_the_guide(before.context()):
            yield f"gtd: warning: this approves all of the change, but the guide {gap}"


def _only_ticks(before: Position, facts: CommitFacts) -> bool:
    """Whether it only edits the file that an approval would delete, and asks for nothing there."""
    deletion = next((e.pattern for e in before.state.edges if e.approves and e.pattern.status == "D"), None)
    changes = [(change.status, change.path) for change in facts.changes()]
    return bool(deletion and changes == [("M", deletion.literal_path)]) and not facts.carries_feedback()
