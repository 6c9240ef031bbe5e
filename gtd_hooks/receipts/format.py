"""A receipt: who signed which change. The docs give this format, and it must stay readable for good."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from urllib.parse import quote, unquote

from gtd_hooks.machine.messages import APPROVED_BY

VERSION = "1"
GREEN, RED, NONE = "green", "red", "none"
MOST_RECEIPTS = 16
MOST_BYTES = 16_384

_WIDTH = 72
_FIELDS = ("version", "actor", "check", "base", "from", "to", "fork")
_OID = r"(?:[0-9a-f]{40}|[0-9a-f]{64})"
_NAME = r"[\w@+.~%-]+"
_RECEIPT = re.compile(
    rf"({_NAME}) version=1 actor=({_NAME}) check=({GREEN}|{RED}|{NONE}) base=({_OID}|{NONE}) from=({_OID})"
    rf" to=({_OID}) fork=({_OID}|{NONE}) ([A-Za-z0-9+/= ]+)",
    re.ASCII,
)
_START = re.compile(rf"([ \t]*){APPROVED_BY}:(.*)", re.IGNORECASE | re.ASCII)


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
        return "".join(f"{field}\n" for field in self.fields).encode()


@dataclass(frozen=True)
class Receipt:
    """`signature` is the base64 inside an SSH signature's armour."""

    signer: str
    statement: Statement
    signature: str

    @property
    def on_one_line(self) -> str:
        return " ".join([_encoded(self.signer), *self.statement.fields, self.signature])

    @property
    def as_trailer(self) -> list[str]:
        def fold(text: str, first: str = " ") -> list[str]:
            options = {"break_long_words": False, "break_on_hyphens": False}
            return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=" ", **options)  # type: ignore[arg-type]

        fields = self.statement.fields
        signature = [f" {self.signature[at : at + 70]}" for at in range(0, len(self.signature), 70)]
        name = fold(f"{APPROVED_BY}: {_encoded(self.signer)}", first="")
        return [*name, *fold(" ".join(fields[:3])), *(f" {field}" for field in fields[3:]), *signature]


def parse_receipt(text: str) -> Receipt:
    """`text` is a trailer's value, folded or not."""
    if len(text) > MOST_BYTES:
        raise BadReceipt(f"is over the limit of {MOST_BYTES:,} bytes")
    words = text.split()
    if (version := re.fullmatch(r"version=([0-9]{1,9})", "".join(words[1:2]))) and version[1] != VERSION:
        raise BadReceipt(f"has version {version[1]}, and this gtd-hooks knows only version {VERSION}")
    match = _RECEIPT.fullmatch(" ".join(words))
    if match is None:
        raise BadReceipt("is damaged")
    signer, actor, *fields, signature = match.groups()
    receipt = Receipt(unquote(signer), Statement(unquote(actor), *fields), signature.replace(" ", ""))
    # One spelling only, so that what a person reads is what was checked.
    is_canonical = [_encoded(receipt.signer), _encoded(receipt.statement.actor)] == [signer, actor]
    if not (is_canonical and receipt.signer.isprintable()):
        raise BadReceipt("is damaged")
    return receipt


def receipts_in(message: str) -> list[Receipt]:
    texts = receipt_texts(message)
    if len(texts) > MOST_RECEIPTS:
        raise BadReceipt(f"has over the limit of {MOST_RECEIPTS} signatures")
    return list(map(parse_receipt, texts))


def receipt_texts(message: str) -> list[str]:
    return [" ".join(lines) for is_receipt, lines in _passages(message) if is_receipt]


def without_receipts(message: str) -> str:
    return "\n".join(line for is_receipt, lines in _passages(message) if not is_receipt for line in lines)


def _passages(message: str) -> Iterator[tuple[bool, list[str]]]:
    """A receipt goes on over the lines that are indented further: a forge may indent the whole message."""
    lines: list[str] = []
    indent: int | None = None
    for line in message.split("\n"):
        start = _START.match(line)
        if start or (indent is not None and not (line.strip() and line[: indent + 1].isspace())):
            yield indent is not None, lines
            lines, indent = [], len(start[1]) if start else None
        lines.append(start[2] if start else line)
    yield indent is not None, lines


def _encoded(name: str) -> str:
    return quote(name, safe="@+", errors="replace")
