"""A receipt: who signed which change. The docs give this format, and it must stay readable for good."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.machine.messages import APPROVED_BY

VERSION = "1"
GREEN, RED, NONE = "green", "red", "none"
MOST_BYTES = 16_384
LATE_APPROVAL = "Gtd-Late-Approval"
MOST_LATE_COMMITS = 100

_WIDTH = 72
_FIELDS = ("version", "actor", "check", "base", "from", "to", "fork")
_OID = r"(?:[0-9a-f]{40}|[0-9a-f]{64})"
_NAME = r"[\w@+.~%-]+"
_RECEIPT = re.compile(
    rf"({_NAME}) version=1 actor=({_NAME}) check=({GREEN}|{RED}|{NONE}) base=({_OID}|{NONE}) from=({_OID})"
    rf" to=({_OID}) fork=({_OID}|{NONE}) ([A-Za-z0-9+/= ]+)",
    re.ASCII,
)
_LATE = re.compile(
    rf"({_NAME}) late=1 actor=({_NAME}) ((?:commit={_OID} ){{1,{MOST_LATE_COMMITS}}})([A-Za-z0-9+/ ]+[= ]*)",
    re.ASCII,
)


class BadReceipt(ValueError):
    """The text completes "its receipt ..."."""


@dataclass(frozen=True)
class Statement:
    """As `actor`, I approve the change from the tree `old` to the tree `new`.

    `base` is the commit that had `old`, and tells this approval from a later one of the same change.
    `fork` is the trunk's commit under it, which helps to rebuild `old` after a rebase.
    """

    actor: str
    check: str
    base: str
    old: str
    new: str
    fork: str

    @property
    def fields(self) -> list[str]:
        values = (VERSION, *astuple(self))
        return [f"{name}={_encoded(value)}" for name, value in zip(_FIELDS, values, strict=True)]

    @property
    def signed_text(self) -> bytes:
        return _as_lines(self.fields)


@dataclass(frozen=True)
class LateStatement:
    """As `actor`, I approve these very commits, which have landed without the approvals that they needed."""

    actor: str
    commits: tuple[str, ...]

    @property
    def fields(self) -> list[str]:
        # The first field keeps a signature of this from ever passing for a receipt's.
        return ["late=1", f"actor={_encoded(self.actor)}", *(f"commit={oid}" for oid in self.commits)]

    @property
    def signed_text(self) -> bytes:
        return _as_lines(self.fields)


S = TypeVar("S", bound=Statement | LateStatement, covariant=True)


@dataclass(frozen=True)
class Signed(Generic[S]):
    """`signature` is the base64 inside an SSH signature's armour."""

    signer: str
    statement: S
    signature: str

    @property
    def on_one_line(self) -> str:
        return " ".join([_encoded(self.signer), *self.statement.fields, self.signature])

    @property
    def as_trailer(self) -> list[str]:
        def fold(text: str, first: str = " ") -> list[str]:
            options = {"break_long_words": False, "break_on_hyphens": False}
            return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=" ", **options)  # type: ignore[arg-type]

        key, short = (APPROVED_BY, 3) if isinstance(self.statement, Statement) else (LATE_APPROVAL, 2)
        fields = self.statement.fields
        signature = [f" {self.signature[at : at + 70]}" for at in range(0, len(self.signature), 70)]
        name = fold(f"{key}: {_encoded(self.signer)}", first="")
        return [
            *name,
            *fold(" ".join(fields[:short])),
            *(f" {field}" for field in fields[short:]),
            *signature,
        ]


Receipt = Signed[Statement]
LateApproval = Signed[LateStatement]
Approval = Signed[Statement | LateStatement]


def parse_receipt(text: str) -> Receipt:
    """`text` is a trailer's value, folded or not."""
    signer, actor, *fields, signature = _parts(text, "version", _RECEIPT)
    return Signed(signer, Statement(actor, *fields), signature)


def parse_late_approval(text: str) -> LateApproval:
    signer, actor, commits, signature = _parts(text, "late", _LATE)
    return Signed(signer, LateStatement(actor, tuple(commits.replace("commit=", "").split())), signature)


def _parts(text: str, first_field: str, pattern: re.Pattern[str]) -> list[str]:
    if len(text) > MOST_BYTES:
        raise BadReceipt(f"is over the limit of {MOST_BYTES:,} bytes")
    words = text.split()
    version = re.fullmatch(rf"{first_field}=([0-9]{{1,9}})", "".join(words[1:2]))
    if version and version[1] != VERSION:
        raise BadReceipt(f"has version {version[1]}, and this gtd-hooks knows only version {VERSION}")
    match = pattern.fullmatch(" ".join(words))
    if match is None:
        raise BadReceipt("is damaged")
    signer, actor, *fields, signature = match.groups()
    names = [unquote(signer), unquote(actor)]
    # One spelling only, so that what a person reads is what was checked.
    if list(map(_encoded, names)) != [signer, actor] or not names[0].isprintable():
        raise BadReceipt("is damaged")
    return [*names, *fields, signature.replace(" ", "")]


def receipts_in(message: str) -> list[Receipt]:
    return list(map(parse_receipt, _bounded(trailer_texts(message))))


def late_approvals_in(message: str) -> list[LateApproval]:
    return list(map(parse_late_approval, _bounded(trailer_texts(message, LATE_APPROVAL))))


def _bounded(texts: list[str]) -> list[str]:
    if len(texts) > MOST_RECEIPTS:
        raise BadReceipt(f"has over the limit of {MOST_RECEIPTS} signatures")
    return texts


def trailer_texts(message: str, key: str = APPROVED_BY) -> list[str]:
    return [" ".join(lines) for is_ours, lines in _passages(message, key) if is_ours]


def without_receipts(message: str) -> str:
    return "\n".join(
        line for is_ours, lines in _passages(message, APPROVED_BY) if not is_ours for line in lines
    )


def _passages(message: str, key: str) -> Iterator[tuple[bool, list[str]]]:
    """A trailer goes on over the lines that are indented further: a forge may indent the whole message."""
    first_line = re.compile(rf"([ \t]*){key}:(.*)", re.IGNORECASE | re.ASCII)
    lines: list[str] = []
    indent: int | None = None
    for line in message.split("\n"):
        start = first_line.match(line)
        if start or (indent is not None and not (line.strip() and line[: indent + 1].isspace())):
            yield indent is not None, lines
            lines, indent = [], len(start[1]) if start else None
        lines.append(start[2] if start else line)
    yield indent is not None, lines


def _as_lines(fields: list[str]) -> bytes:
    return "".join(f"{field}\n" for field in fields).encode()


def _encoded(name: str) -> str:
    return quote(name, safe="@+", errors="replace")
