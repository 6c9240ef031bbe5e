"""Fitting a message to a verdict, with all that was typed kept whole."""

from __future__ import annotations

from gtd_hooks.machine import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from gtd_hooks.machine.verdicts import Verdict

_NOT_A_TURN = "Not a turn: "


def compose(text: str, verdict: Verdict, states: Container[str] = ()) -> str:
    """The message for `text`. A subject in it that names one of `states` is an old one, and goes."""
    if verdict.subject is None:
        return _kept(text, verdict.trailers)
    lines = text.strip("\r\n").split("\n")
    named = messages.parse_subject(lines[0].rstrip())
    if named and (named[1] in states or (states and lines[0].rstrip() == verdict.subject)):
        lines = [line for line in lines[1:] if not messages.parse_trailer(line)]
    choice = (messages.WORKFLOW, verdict.trailers.get(messages.WORKFLOW))
    lines = [line for line in lines if messages.parse_trailer(line) != choice]
    body = messages.quote_trailers("\n".join(lines).strip("\r\n"))
    return messages.add_trailers(f"{verdict.subject}\n\n{body}", verdict.trailers)


def added_lines(text: str, verdict: Verdict) -> list[str]:
    """The lines of `compose` that are ours and not the user's."""
    # A workflow is chosen by typing its trailer.
    typed = [messages.WORKFLOW] if verdict.subject else messages.trailers_of(text)
    trailers = [
        f"{key}: {messages.one_line(value)}" for key, value in verdict.trailers.items() if key not in typed
    ]
    return [*filter(None, [verdict.subject]), *trailers]


def without_added(message: str, added: list[str]) -> str:
    """What the user typed: `message` without the lines that we added to it."""
    lines = message.split("\n")
    for ours in added:
        found = next((number for number, line in enumerate(lines) if line.rstrip() == ours), None)
        if found is not None:
            del lines[found]
    return "\n".join(lines) if added else message


def reads_as(message: str, verdict: Verdict) -> bool:
    """Whether the machine would read `message` as `verdict` has it."""
    subject, trailers = messages.subject_of(message), messages.trailers_of(message)
    if verdict.subject:
        # Without a blank line below it, git would take the next line for part of the subject.
        stands_alone = not "".join(message.lstrip("\r\n").split("\n")[1:2]).strip()
        is_alike = trailers.get(messages.WORKFLOW) == verdict.trailers.get(messages.WORKFLOW)
        has_trailers = trailers.keys() == verdict.trailers.keys() and is_alike
        return subject == verdict.subject and stands_alone and has_trailers
    is_aside_alike = (messages.ASIDE in trailers) == (messages.ASIDE in verdict.trailers)
    return (
        not messages.parse_subject(subject) and is_aside_alike and verdict.trailers.keys() <= trailers.keys()
    )


def is_blank(text: str) -> bool:
    """Whether git would take `text` for an empty message."""
    return all(not line.strip() or line.startswith("Signed-off-by: ") for line in text.split("\n"))


def with_missing_trailers(text: str, trailers: dict[str, str]) -> str:
    missing = {key: value for key, value in trailers.items() if key not in messages.trailers_of(text)}
    return messages.add_trailers(text.lstrip("\r\n"), missing) if missing else text


def _kept(text: str, trailers: dict[str, str]) -> str:
    # A trailer would turn an empty message into a message, and git would no longer abort.
    if is_blank(text):
        return text
    if messages.parse_subject(messages.subject_of(text)):
        text = _NOT_A_TURN + text.lstrip("\r\n")
    return with_missing_trailers(text, trailers)
