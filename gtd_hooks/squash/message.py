"""The squash's message: drafting it, editing it, and passing it by the user's own hooks."""

import os
import textwrap

from gtd_hooks.cycle.decisions import decisions_as_text
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import Refused
from gtd_hooks.cycle.remarks import requests
from gtd_hooks.git.commits import strip_space
from gtd_hooks.git.editor import edit_file
from gtd_hooks.git.hooks import run_commit_msg_hook
from gtd_hooks.git.objects import decode_message, encode_message
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.receipts.format import Receipt, without_receipts
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import shell_quote

_SUBJECT_LENGTH = 72
SIGNED_OFF = "Signed-off-by: "


def drafted(position: Position) -> str:
    """The request, what its turn said besides, and the decisions."""
    turns, texts = position.cycle.turns, requests(position)
    trailers: dict[str, str] = {}
    for line in (line for turn in turns for line in messages.split_signatures(turn.note)[1]):
        # One change has one id, however many turns a hook gave theirs.
        trailers.setdefault(_identity_of(line), line)
    note = messages.split_signatures(turns[0].note)[0]
    opening = next(iter(texts), note or "Finish a cycle")
    paragraphs = [
        *_subject_and_body(opening, texts[1:]),
        "" if messages.one_line(note) in messages.one_line(opening) else note,
        decisions_as_text(position),
        "\n".join(trailers.values()),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def with_signatures_last(message: str, decisions: str) -> str:
    """An agent's message may end with trailers, and git finds those only at the very end."""
    if not (decisions and message.rstrip().endswith(decisions)):
        return message
    text, signatures = messages.split_signatures(message.rstrip().removesuffix(decisions))
    return "\n\n".join([text, decisions, "\n".join(signatures)]) if text and signatures else message


def review_remarks(cycle: Cycle) -> list[str]:
    """What people said of the rounds. It is often not meant for history."""
    turns = (turn for turn in cycle.turns if turn.is_persons and turn.source.takes_approval)
    return list(filter(None, (messages.split_signatures(turn.note)[0] for turn in turns)))


def sign_offs(cycle: Cycle) -> list[str]:
    lines = (line for turn in cycle.turns if turn.is_persons for line in turn.note.split("\n"))
    return [line.strip() for line in lines if line.lower().startswith(SIGNED_OFF.lower())]


def co_authors(repo: Repo, commits: list[Commit]) -> list[str]:
    """Adopted commits may be a colleague's."""
    own = f"<{repo.author_email}>"
    others = (commit.author for commit in commits if not (commit.author.endswith(own) or commit.parents[1:]))
    return [f"Co-authored-by: {messages.one_line(author)}" for author in others]


def with_lines(message: str, trailers: list[str]) -> str:
    missing = [line for line in dict.fromkeys(trailers) if line.lower() not in message.lower()]
    return messages.append_trailer_lines(message, missing) if missing and message.strip() else message


def _identity_of(trailer: str) -> str:
    key = trailer.partition(":")[0].lower()
    return key if key.endswith("-id") else trailer


def _subject_and_body(opening: str, plans: list[str]) -> tuple[str, str]:
    """A subject is never cut. For one that is too long, the first sentence or a plan's title may stand in."""
    line, _, rest = opening.partition("\n")
    line = messages.one_line(line.lstrip("# \t"))
    if len(line) <= _SUBJECT_LENGTH:
        return line, rest.strip()
    sentence, _, more = line.partition(". ")
    titles = [messages.one_line(plan.partition("\n")[0][2:]) for plan in plans if plan.startswith("# ")]
    title = next((title for title in titles if len(title) <= _SUBJECT_LENGTH), None)
    subject, first = (title, line) if title and len(sentence) > _SUBJECT_LENGTH else (sentence, more)
    return subject, f"{textwrap.fill(first, _SUBJECT_LENGTH)}\n{rest}".strip()


def can_edit() -> bool:
    return os.isatty(0) and os.isatty(1)


def finalize(repo: Repo, draft: str, receipts: list[Receipt], *, edit: bool, comment: str = "") -> str:
    """The message as it will be committed. It stays in a file, so that a refusal loses no edit."""
    path = repo.own_file("SQUASH_EDITMSG")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    _write(repo, path, draft)
    if edit:
        _write(repo, path, edit_file(repo, path, draft, comment))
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


def _write(repo: Repo, path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(encode_message(text, repo.message_encoding))


def _tidy(repo: Repo, path: str) -> str:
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
