"""Whose signatures count, and how many it takes."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config
from gtd_hooks.config.model import Config
from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.patterns import Change
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import Receipt
from gtd_hooks.referee.position import Position

REVIEW = 'gtd start --adopt "What it does"'
APPROVE_AGAIN = f"To have it approved as it is now, on its branch: {REVIEW}"


@dataclass(frozen=True)
class Flaw:
    """Why a commit or a receipt does not count. `kind` is for programs."""

    kind: str
    text: str
    fix: str


class Policy:
    """`linked` are the files to which set-up files are links."""

    def __init__(self, config: Config, linked: Collection[str] = ()) -> None:
        assert config.approvals
        self.signers_path: str = config.approvals["signers_file"]
        self.signers_name = os.path.basename(self.signers_path)
        self.signers: str = config.approvals["signers"]
        self.roles: dict[str, list[str]] = config.approvals["roles"]
        self.required: list[str] = config.approvals["require"]
        self.needs_touch: bool = config.approvals["touch"]
        self._exempt = GlobList(config.approvals["exempt"])
        self._setup_paths = config.setup_paths.union(linked)
        self.has_exemptions = bool(config.approvals["exempt"])

    def is_exempt(self, path: str) -> bool:
        return self._exempt.includes(path) and path not in self._setup_paths

    def exempts(self, changes: list[Change]) -> bool:
        return bool(changes) and all(self.is_exempt(change.path) for change in changes)

    def names_of(self, key: str) -> list[str]:
        """The principals of each line that has this base64."""
        lines = [line.strip() for line in self.signers.split("\n") if key in line.split()]
        fields = (re.match(r'"([^"]*)"|(\S*)', line) for line in lines if not line.startswith("#"))
        return [name for field in fields if field for name in (field[1] or field[2] or "").split(",")]

    def may_approve(self, name: str, actor: str) -> bool:
        return actor not in self.roles or name.lower() in map(str.lower, self.roles[actor])

    def flaw_in(self, receipt: Receipt) -> Flaw | None:
        signer, actor, text = receipt.signer, receipt.statement.actor, receipt.statement.signed_text
        if not ssh.is_signed_by(self.signers, signer, receipt.signature, text):
            if not ssh.is_intact(receipt.signature, text):
                return Flaw(
                    "damaged", "its receipt is damaged: the signature does not fit its text", APPROVE_AGAIN
                )
            return Flaw(
                "signer",
                f"it is signed with a key that the trusted {self.signers_name} does not list for {signer}",
                "Have a listed person approve it. A new key counts once a commit that adds it has landed.",
            )
        was_touched = self.needs_touch and ssh.was_touched(receipt.signature)
        return self.flaw_in_signer(signer, actor, was_touched=was_touched)

    def flaw_in_signer(self, signer: str, actor: str, *, was_touched: bool) -> Flaw | None:
        if not self.may_approve(signer, actor):
            those = " or ".join(self.roles[actor]) or "someone in approvals.roles"
            return Flaw("role", f"{signer} may not approve as {actor}", f"Have {those} approve it.")
        if self.needs_touch and not was_touched:
            untouched = f"the signature of {signer} is not from a hardware key that was touched"
            return Flaw("touch", untouched, "Have it approved with one: approvals.touch asks for that.")
        return None

    def shortfall(self, receipts: Sequence[Receipt]) -> Flaw | None:
        """What is missing from flawless `receipts`."""
        given = {receipt.statement.actor for receipt in receipts}
        if missing := [actor for actor in self.required if actor not in given]:
            return Flaw("missing", f"nobody has approved it as {' or '.join(missing)}", "Have it approved.")
        if not self._can_fill(self.required, receipts, frozenset()):
            return Flaw(
                "same-person",
                f"{' and '.join(self.required)} must each be a different person",
                "Have another listed person approve it.",
            )
        return None

    def person(self, receipt: Receipt) -> set[str]:
        """Two receipts are one person's if they share a key or a name."""
        key = ssh.key_of(receipt.signature)
        names = [receipt.signer, *self.names_of(key), *ssh.principals_of(self.signers, receipt.signature)]
        return {key, *map(str.lower, names)}

    def _can_fill(self, actors: list[str], receipts: Sequence[Receipt], taken: frozenset[str]) -> bool:
        if not actors or len(self.required) == 1:
            return True
        people = [self.person(receipt) for receipt in receipts if receipt.statement.actor == actors[0]]
        return any(
            taken.isdisjoint(person) and self._can_fill(actors[1:], receipts, taken | person)
            for person in people
        )


def policy_on(position: Position, base: str) -> Policy | None:
    """The base's, since a change is judged by the rules that it lands on. The cycle's own only opt in."""
    try:
        config = load_config(position.repo, base)
    except ConfigError:
        config = position.config
    config = config if config.approvals else position.config
    return Policy(config) if config.approvals else None
