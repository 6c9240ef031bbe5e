"""`gtd approve` and `gtd reply`: a person's turn in one word. Each makes the commit that they could have."""

import contextlib
import os
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.foundation import foundation_of
from gtd_hooks.cycle.loose_ends import check_to_repeat, edited_code
from gtd_hooks.cycle.marked_files import marks_left, places_of, unmarked_entries, unsent_marks
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import require_person, rewriting_the_request, routes
from gtd_hooks.cycle.remarks import added_passages, text_at
from gtd_hooks.cycle.runs import latest_evidence
from gtd_hooks.evidence.rows import as_text
from gtd_hooks.git.changes import changed_paths, pending_changes
from gtd_hooks.git.editor import edit_file
from gtd_hooks.git.index import (
    index_restored_on_error,
    require_no_conflict,
    scratch_index,
    set_index,
    staging,
    tree_entries,
)
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.answers import APPROVED, Answer
from gtd_hooks.machine.messages import MENDING, UNMARKING
from gtd_hooks.machine.workflow import ACCEPTED
from gtd_hooks.review.announce import edge_taken, what_is_next
from gtd_hooks.review.template_names import answers_at
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import append_text, replace_file
from gtd_hooks.support.logs import Output
from gtd_hooks.support.terminal import few, inline, labelled, say, shell_quote, warn
from gtd_hooks.support.text import read_text
from gtd_hooks.turns.check import run_check
from gtd_hooks.turns.overrides import aside
from gtd_hooks.turns.taking import Step, TakenTurn, take_turn
from gtd_hooks.turns.uncommitted_marks import take_out, with_comments

_DRAFT = "REPLY_EDITMSG"


def approve(repo: Repo, note: str, *, with_edits: bool = False) -> TakenTurn:
    position = _persons_turn(repo, "approve")
    answers = answers_at(position.context())
    answer = answers.yes()
    if answer is None:
        raise _in_doubt(position, "approve")
    path = answer.written_file
    if path and needs_words(answer) and not note.strip():
        what = (
            "accepting a red check needs your reason"
            if path == ACCEPTED
            else f"{inline(path)} needs its text"
        )
        raise GtdError(f'{what}: {hints.gtd("approve")} -m "..."')
    for file in filter(None, {answers.file, answer.change.path if answer.change else None} - {path}):
        _require_no_unsent_words(position, file)
    if unsent := places_of(unsent_marks(position.context())):
        raise GtdError(
            f"your REVIEW: comments are not sent, and this would leave them behind: {few(unsent, 10)}",
            f"Delete them, or send them: {hints.gtd('reply')}",
        )
    edits = edited_code(position)
    if edits and with_edits:
        position = _with_an_aside(position)
    elif edits:
        again = f"{hints.gtd('undo')}, then {hints.gtd('approve -a')}"
        _say_left_out(edits, again if position.state.takes_approval else None)
    if position.state.takes_approval:
        position = _without_marks(position)
    position = _checked_again(position)
    # A reason that is in its file need not be in the message too.
    return _take(position, answer, "" if needs_words(answer) else note, note or "Approved", approves=True)


def _with_an_aside(position: Position) -> Position:
    """It holds the code that `git commit -a` would. Steering files are left for the approval."""
    repo, head = position.repo, position.commit
    if not position.state.takes_approval:
        raise GtdError(f'-a is for a review of the code, and "{position.state.name}" is none.')
    with scratch_index(repo, copy=True) as index, index_restored_on_error(repo, head):
        require_no_conflict(repo)
        index.add_tracked()
        paths = [change.path for change in index.changes(head)]
        edits = position.workflow.code_among(paths)
        if not edits:
            return position
        index.put(tree_entries(repo, head, set(paths).difference(edits)))
        # The real index goes first: a kill then leaves the changes staged, not their reverse.
        set_index(repo, tree_entries(repo, index.write_tree(), edited_code(position)))
        if aside(repo, ["--quiet", "--message", MENDING], index.env)[0]:
            raise GtdError("your edits were not committed, so nothing was approved.")
    # One of the user's hooks may have staged more.
    set_index(repo, tree_entries(repo, repo.head(), changed_paths(repo, head, repo.head())))
    say(f"Committed your edits to {few(edits)} as an aside.")
    return Position.at_head(repo)


def _without_marks(position: Position) -> Position:
    """An aside takes out those that the agent has left."""
    repo, head = position.repo, position.cycle.commits[-1].oid
    marked = marks_left(position.context(), head)
    if not marked:
        return position
    with staging(repo, head, []) as index:
        index.put(unmarked_entries(repo, tree_entries(repo, head, [file.path for file in marked]), marked))
        take_out(repo, marked, foundation_of(repo, position.cycle).tree)
        if aside(repo, ["--quiet", "--message", UNMARKING], index.env)[0]:
            raise GtdError(
                "the REVIEW: comments are taken out, but that was not committed, so nothing was approved."
            )
    say(f"Took the REVIEW: comments out of {few(places_of(marked), 10)}, as an aside.")
    return Position.at_head(repo)


def _say_left_out(edits: list[str], way_on: str | None) -> None:
    warn(f"gtd: your uncommitted edits to {few(edits, 10)} are no part of this.")
    if way_on:
        warn(f"To include them: {way_on}")


def needs_words(yes: Answer | None) -> bool:
    return yes is not None and yes.written_file not in (None, APPROVED)


def reply(repo: Repo, text: str | None, *, for_a_test: bool = False) -> TakenTurn:
    """With no `text` and no comment in the code, the editor opens."""
    position = _persons_turn(repo, "reply")
    answers = answers_at(position.context())
    is_edited = any(p.change.path == answers.file and p.change.status != "D" for p in pending_changes(repo))
    answer = _required(position, answers.reply(in_the_file=is_edited or for_a_test), for_a_test=for_a_test)
    draft = repo.own_file(_DRAFT)
    if text is None:
        text = "" if unsent_marks(position.context()) else _from_the_editor(position, draft)
    typed, marked = text, unsent_marks(position.context())
    text = with_comments(position, typed, marked)
    if not (text.strip() or (is_edited and answer.written_file)):
        raise GtdError("the reply is empty, so nothing was committed.")
    if is_edited and answers.file and not answer.written_file:
        _require_no_unsent_words(position, answers.file)
    # As a quotation, no line of it can pass for a question or for a ticked box.
    words = f"## Reply\n\n{textwrap.indent(text.strip(), '> ', lambda line: True)}" if text.strip() else ""
    try:
        taken = _take(position, answer, text, words, approves=False)
    except GtdError as error:
        os.makedirs(repo.own_file(), exist_ok=True)
        replace_file(draft, typed.encode(errors="replace"))
        raise GtdError(
            f"{error}\nTo send your reply again: {hints.gtd('reply')} -F {shell_quote(draft)}"
        ) from None
    # Only now that a commit holds them.
    take_out(repo, marked, position.commit)
    if edits := edited_code(position):
        _say_left_out(edits, f'{hints.gtd("aside")} -a -m "..."')
    return taken


def _required(position: Position, answer: Answer | None, *, for_a_test: bool) -> Answer:
    if for_a_test and not (answer and position.workflow.states[answer.edge.target].allows_tests):
        raise GtdError("--test is for a review where a reply can get a failing test first, as in tdd.")
    if answer is None:
        raise _in_doubt(position, "reply")
    return answer


def _persons_turn(repo: Repo, verb: str) -> Position:
    actor = require_person(repo, f"gtd {verb}").actor
    require_no_operation(repo, f"gtd {verb}")
    position = Position.at_head(repo)
    state = position.state
    if not position.mid_cycle:
        fact = f"no cycle is under way, so there is nothing to {verb}{' to' if verb == 'reply' else ''}."
        raise GtdError(fact, *position.notices(), f'To start one: {hints.gtd("start")} "Your idea"')
    if not state.awaits_person:
        lines = [f'out of turn: "{state.name}" awaits {position.awaited}', what_is_next(position)]
        raise GtdError(*lines + (rewriting_the_request(position.workflow) if verb == "reply" else []))
    if actor != state.actor:
        as_them = f"GTD_ACTOR={shell_quote(state.actor)} {hints.gtd(verb)}"
        raise GtdError(f'out of turn: "{state.name}" awaits {state.actor}\nIf that is you: {as_them}')
    return position


def _in_doubt(position: Position, verb: str) -> GtdError:
    state = position.state
    takes_words = verb == "approve" and answers_at(position.context()).reply()
    in_words = [f'To answer in words: {hints.gtd("reply")} "..."'] if takes_words else []
    if takes_words and len({edge.target for edge in state.edges}) == 1:
        return GtdError(f'there is nothing to approve at "{state.name}". It waits for your words.', *in_words)
    what = "a yes" if verb == "approve" else "a reply"
    doubt = f'at "{state.name}", we cannot tell which commit is {what}. These commits lead on:'
    return GtdError(doubt, *labelled("changes", routes(state), most=20), *in_words)


def _require_no_unsent_words(position: Position, path: str) -> None:
    repo = position.repo
    committed, uncommitted = (
        text_at(repo, position.commit, path),
        [read_text(repo.path(path)), text_at(repo, STAGED, path)],
    )
    if any(added_passages(repo, committed, text) for text in uncommitted):
        raise GtdError(
            f"{inline(path)} has words of yours that are not committed, and this would leave them behind.\n"
            f"To send them: git commit --no-edit -- {shell_quote(f':/{path}')}\n"
            f"To drop them: git restore -SW {shell_quote(f':/{path}')}"
        )


def _checked_again(position: Position) -> Position:
    repo, state = position.repo, position.state.name
    while check_to_repeat(position):
        say("Code has changed since the last check, so that runs first.")
        checked = run_check(repo, Output(sys.stdout))
        for line in checked.warnings:
            warn(line)
        position, move = Position.at_head(repo), checked.taken and checked.taken.verdict.move
        if not move or position.state.name != state:
            raise GtdError(
                f"the check did not pass, so nothing was approved.\n{what_is_next(position).strip()}"
            )
        say(f"gtd: {edge_taken(move)}\n{as_text(latest_evidence(position.context()))}".rstrip())
    return position


def _from_the_editor(position: Position, path: str) -> str:
    shown = f"Write your reply above. An empty one is not sent.\n\n{what_is_next(position).strip()}"
    return edit_file(position.repo, path, "", shown)


def _take(position: Position, answer: Answer, note: str, words: str, *, approves: bool) -> TakenTurn:
    repo, paths = position.repo, [answer.change.path] if answer.change else []
    step = Step(committer(repo), note, only=paths, may_approve=approves, squashes=False)
    with _changed(position, answer, words) if paths else contextlib.nullcontext():
        taken = take_turn(repo, step)
        if taken is None:
            raise GtdError("git sees no change in that, so nothing was committed.")
    return taken


@contextlib.contextmanager
def _changed(position: Position, answer: Answer, words: str) -> Iterator[None]:
    """The file is put back if no turn comes of it."""
    assert answer.change
    repo = position.repo
    file = Path(repo.path(answer.change.path))
    if file.is_symlink() or not file.parent.resolve().is_relative_to(os.path.realpath(repo.root)):
        raise GtdError(
            f"{inline(answer.change.path)} is behind a link, so we leave it alone. Use git commit."
        )
    old = file.read_bytes() if file.exists() else None
    if not answer.written_file:
        file.unlink(missing_ok=True)
    elif words:
        file.parent.mkdir(parents=True, exist_ok=True)
        append_text(str(file), ("\n" if old else "") + words.strip() + "\n")
    try:
        yield
    except BaseException:
        # Ctrl-C also ends the git process that reads objects.
        repo.close()
        if repo.head() == position.commit:
            if old is None:
                file.unlink(missing_ok=True)
            else:
                replace_file(str(file), old)
        raise
    with contextlib.suppress(OSError):
        file.parent.rmdir()  # As `git rm` does, if that was its last file.
