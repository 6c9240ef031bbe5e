"""The squash's message: drafting it, editing it, and passing it by the user's own hooks."""

from __future__ import annotations

import os
import re
import subprocess

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.heavy.hooks import run_commit_msg_hook
from gtd_hooks.git.heavy.writing import editor_command, strip_space
from gtd_hooks.git.objects import decode_message, encode_message
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.receipts.format import Receipt, without_receipts
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import Refused
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.support.text import decode_text

_SUBJECT_LENGTH = 72
# Such as Signed-off-by. Without the hyphen, a note such as "fix: the parser" would count.
_SIGNATURE = re.compile(r"\w+(-\w+)+: ")


def from_notes(position: Position, cycle: Cycle) -> str:
    """The first turn's note, or else its idea, with the later notes as a list."""
    notes, trailers = [], []
    for turn in cycle.turns:
        text, _, last_paragraph = turn.note.rpartition("\n\n")
        is_signature = all(map(_SIGNATURE.match, last_paragraph.split("\n")))
        notes.append(text if is_signature else turn.note)
        trailers += last_paragraph.split("\n") if is_signature else []
    opening = notes[0] or _idea(position, cycle) or "Finish a cycle"
    subject, _, body = opening.partition("\n")
    if len(subject) > _SUBJECT_LENGTH:
        subject, body = subject[: _SUBJECT_LENGTH - 3].rsplit(" ", 1)[0] + "...", opening
    items = ["- " + note.replace("\n", "\n  ") for note in dict.fromkeys(notes[1:]) if note]
    paragraphs = [subject, body.strip(), "\n".join(items), "\n".join(dict.fromkeys(trailers))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def can_edit() -> bool:
    return os.isatty(0) and os.isatty(1)


def finalize(repo: Repo, draft: str, receipts: list[Receipt], *, edit: bool) -> str:
    """The message as it will be committed. It stays in a file, so that a refusal loses no edit."""
    path = repo.own_file("SQUASH_EDITMSG")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    _write(repo, path, draft)
    if edit:
        _run_editor(repo, path)
    _require_usable(_tidy(repo, path))
    # A linter must see the message as it will be.
    _write(repo, path, _with_receipts(_tidy(repo, path), receipts))
    hook = run_commit_msg_hook(repo, path, {OWN_COMMIT: "1"})
    if not hook.ok:
        raise Refused(
            f"your commit-msg hook rejected the squash message, so nothing was changed:\n{hook.transcript}\n"
            f"To mend the message: {hints.gtd_squash()} --edit -F {shell_quote(path)}"
        )
    message = _tidy(repo, path)
    _require_usable(message)
    return _with_receipts(message, receipts)


def _with_receipts(message: str, receipts: list[Receipt]) -> str:
    return messages.append_trailer_lines(
        message, [line for receipt in receipts for line in receipt.as_trailer]
    )


def _idea(position: Position, cycle: Cycle) -> str | None:
    """The first line of the first file that the cycle added."""
    repo, first = position.repo, cycle.turns[0].commit
    for change in changes_between(repo, first.parent, first.oid):
        info = repo.objects.blob_info(first.oid, change.path)
        if info and position.workflow.initial.edge_matching(change) and change.path.endswith((".md", ".txt")):
            lines = (
                line.strip("# \t")
                for line in decode_text(repo.read_file(info.oid, change.path), "replace").split("\n")
            )
            return messages.one_line(next(filter(None, lines), ""))
    return None


def _run_editor(repo: Repo, path: str) -> None:
    editor = editor_command(repo)
    if subprocess.call(["sh", "-c", f'{editor} "$@"', editor, path], cwd=repo.root, env=repo.environment):
        raise GtdError(f"the editor ({editor}) failed, so nothing was changed. The message is in {path}")


def _write(repo: Repo, path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(encode_message(text, repo.message_encoding))


def _tidy(repo: Repo, path: str) -> str:
    """Lines that start with # stay: we put no comments in the file, and Markdown has headings."""
    with open(path, "rb") as file:
        text = without_receipts(decode_message(file.read(), repo.message_encoding).removeprefix("\ufeff"))
    stripped = strip_space(repo, encode_message(text, repo.message_encoding))
    message = messages.quote_trailers(decode_message(stripped, repo.message_encoding))
    _write(repo, path, message)
    return message


def _require_usable(message: str) -> None:
    if not message.strip():
        raise Refused(
            f'the squash message is empty, so nothing was changed.\nGive one: {hints.gtd_squash()} -m "..."'
        )
    if messages.parse_subject(messages.subject_of(message)):
        raise Refused(
            "the squash message starts like a turn, gtd(actor): state, and would be read as one.\n"
            f'Give another: {hints.gtd_squash()} -m "..."'
        )
