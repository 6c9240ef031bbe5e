"""A receipt: who signed which change. The docs give this format, and it must stay readable for good."""

import contextlib
import hashlib
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.messages import APPROVED_BY

RED, NONE = "red", "none"
# As a target. No branch can have this name.
DEFAULT_BRANCH = "HEAD"
MOST_BYTES = 16_384
LATE_APPROVAL = "Gtd-Late-Approval"
MOST_LATE_COMMITS = 100

_WIDTH = 72
_OID, _DIGEST, _NAME = r"(?:[0-9a-f]{40}|[0-9a-f]{64})", r"[0-9a-f]{64}", r"[\w@+.~%-]+"
_CHANGE = rf"base=(?P<base>{_OID}|none) from=(?P<old>{_OID}) to=(?P<new>{_OID}) fork=(?P<fork>{_OID}|none)"
_COMMITS = rf"(?P<commits>commit={_OID}(?: commit={_OID}){{0,{MOST_LATE_COMMITS - 1}}})"
# What follows the actor, for each first field.
_LAYOUTS = {
    "version=1": rf"check=(?P<check>green|red|none) {_CHANGE}",
    "version=2": rf"target=(?P<target>{_NAME}) {_CHANGE} next=(?P<next>{_DIGEST}|none)",
    "late=1": _COMMITS,
    "late=2": rf"target=(?P<target>{_NAME}) message=(?P<message>{_DIGEST}) {_COMMITS}",
}


class BadReceipt(ValueError):
    """The text completes "its receipt ..."."""


class UnknownVersion(BadReceipt):
    pass


@dataclass(frozen=True)
class Statement:
    """As `actor`, I approve the change from the tree `old` to the tree `new`, for the branch `target`.

    `base` is the commit that had `old`, and tells this approval from a later one of the same change.
    `fork` is the trunk's commit under it, which helps to rebuild `old` after a rebase.
    `next` is the digest of my statement on the next commit, without which this one does not count.
    Only version 1 has a `check`. It has no `target` and no `next`.
    """

    actor: str
    base: str
    old: str
    new: str
    fork: str
    target: str = DEFAULT_BRANCH
    next: str = NONE
    check: str | None = None

    @property
    def fields(self) -> list[str]:
        actor = f"actor={_encoded(self.actor)}"
        change = [f"base={self.base}", f"from={self.old}", f"to={self.new}", f"fork={self.fork}"]
        if self.check:
            return ["version=1", actor, f"check={self.check}", *change]
        return ["version=2", actor, f"target={_encoded(self.target)}", *change, f"next={self.next}"]

    @property
    def signed_text(self) -> bytes:
        return _as_lines(self.fields)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.signed_text).hexdigest()


@dataclass(frozen=True)
class LateStatement:
    """As `actor`, I approve these very commits, which have landed without the approvals that they needed.

    `message` is the digest of the message that I wrote around this. Version 1 has none, and no `target`.
    """

    actor: str
    commits: tuple[str, ...]
    message: str | None = None
    target: str = DEFAULT_BRANCH

    @property
    def fields(self) -> list[str]:
        # The first field keeps a signature of this from ever passing for a receipt's.
        actor, commits = f"actor={_encoded(self.actor)}", [f"commit={oid}" for oid in self.commits]
        if self.message:
            return ["late=2", actor, f"target={_encoded(self.target)}", f"message={self.message}", *commits]
        return ["late=1", actor, *commits]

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
    def as_trailer(self) -> list[str]:
        def fold(text: str, first: str = " ") -> list[str]:
            options = {"break_long_words": False, "break_on_hyphens": False}
            return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=" ", **options)  # type: ignore[arg-type]

        key = APPROVED_BY if isinstance(self.statement, Statement) else LATE_APPROVAL
        signature = [f" {self.signature[at : at + 70]}" for at in range(0, len(self.signature), 70)]
        name = fold(f"{key}: {_encoded(self.signer)}", first="")
        return [*name, *fold(" ".join(self.statement.fields)), *signature]


Receipt = Signed[Statement]
LateApproval = Signed[LateStatement]
Approval = Signed[Statement | LateStatement]


def parse_receipt(text: str) -> Receipt:
    """`text` is a trailer's value, folded or not."""
    fields = _fields_of(text, "version")
    return Signed(
        signer=fields.pop("signer"), signature=fields.pop("signature"), statement=Statement(**fields)
    )


def parse_late_approval(text: str) -> LateApproval:
    fields = _fields_of(text, "late")
    commits = tuple(fields["commits"].replace("commit=", "").split())
    statement = LateStatement(
        fields["actor"], commits, fields.get("message"), fields.get("target", DEFAULT_BRANCH)
    )
    return Signed(fields["signer"], statement, fields["signature"])


def _fields_of(text: str, kind: str) -> dict[str, str]:
    if len(text) > MOST_BYTES:
        raise BadReceipt(f"is over the limit of {MOST_BYTES:,} bytes")
    words = text.split()
    first = "".join(words[1:2])
    if not re.fullmatch(rf"{kind}=[0-9]{{1,9}}", first):
        raise BadReceipt("is damaged")
    if first not in _LAYOUTS:
        raise UnknownVersion(f"has version {first.partition('=')[2]}, which this gtd-hooks does not know")
    layout = rf"(?P<signer>{_NAME}) {first} actor=(?P<actor>{_NAME}) {_LAYOUTS[first]}"
    match = re.fullmatch(rf"{layout} (?P<signature>[A-Za-z0-9+/ ]+[= ]*)", " ".join(words), re.ASCII)
    if match is None:
        raise BadReceipt("is damaged")
    fields = match.groupdict()
    names: dict[str, str] = {
        key: unquote(fields[key]) for key in ("signer", "actor", "target") if key in fields
    }
    # One spelling only, so that what a person reads is what was checked.
    if any(_encoded(name) != fields[key] for key, name in names.items()) or not names["signer"].isprintable():
        raise BadReceipt("is damaged")
    return {**fields, **names, "signature": fields["signature"].replace(" ", "")}


def receipts_in(message: str) -> list[Receipt]:
    return list(map(parse_receipt, _bounded(trailer_texts(message))))


def late_approvals_in(message: str) -> list[LateApproval]:
    return list(map(parse_late_approval, _bounded(trailer_texts(message, LATE_APPROVAL))))


def readable_receipts(message: str) -> list[Receipt]:
    """Whatever else the message holds."""
    found = []
    for text in trailer_texts(message):
        with contextlib.suppress(BadReceipt):
            found.append(parse_receipt(text))
    return found


def readable_late_approvals(message: str) -> list[LateApproval]:
    """None of them, if one is damaged."""
    try:
        return late_approvals_in(message)
    except BadReceipt:
        return []


def raw_message(repo: Repo, oid: str) -> str:
    """A receipt is ASCII. Through the commit's own encoding, it could be hidden from a reader."""
    return repo.objects.read(oid).partition(b"\n\n")[2].decode("ascii", "replace")


def statements_of(repo: Repo, oid: str) -> list[Statement]:
    return [receipt.statement for receipt in readable_receipts(raw_message(repo, oid))]


def _bounded(texts: list[str]) -> list[str]:
    if len(texts) > MOST_RECEIPTS:
        raise BadReceipt(f"has over the limit of {MOST_RECEIPTS} signatures")
    return texts


def trailer_texts(message: str, key: str = APPROVED_BY) -> list[str]:
    return [" ".join(lines) for is_ours, lines in _passages(message, key) if is_ours]


def without_receipts(message: str, key: str = APPROVED_BY) -> str:
    return "\n".join(line for is_ours, lines in _passages(message, key) if not is_ours for line in lines)


def message_digest(message: str) -> str:
    """Of its words, apart from any approvals."""
    words = without_receipts(without_receipts(message), LATE_APPROVAL).split()
    return hashlib.sha256(" ".join(words).encode(errors="backslashreplace")).hexdigest()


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
