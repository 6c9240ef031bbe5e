"""Whose signatures count, and how many it takes."""

import os
import re
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import accumulate

from gtd_hooks.config.model import Config
from gtd_hooks.machine.globs import Glob, GlobList
from gtd_hooks.machine.patterns import Change
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import Approval
from gtd_hooks.receipts.ssh import NAMESPACE
from gtd_hooks.support.terminal import few

_LINE = re.compile(r"""\s*("[^"]*"|[^\s#]\S*)\s+((?:"[^"]*"|[^\s"])+\s+)?(?:ssh|ecdsa|sk)-\S+\s+(AAAA\S+)""")
APPROVE_AGAIN = "To approve it as it is now, a listed person runs: gtd approve BRANCH"
_ANOTHER = "To approve it, another listed person runs: gtd approve BRANCH"


# Reading a file in git's allowed_signers format. This gives early advice: only ssh-keygen gives verdicts.


@dataclass(frozen=True)
class SignerLine:
    """`key` is the key's base64."""

    names: list[str]
    options: str
    key: str

    @property
    def is_authority(self) -> bool:
        return "cert-authority" in self.options.lower()

    def option(self, name: str) -> str | None:
        found = re.search(rf'''(?:^|,){name}="([^"]*)"''', self.options, re.IGNORECASE)
        return found[1] if found else None

    @property
    def obstacle(self) -> str | None:
        """Why the line lets its key approve nothing today. It completes "the line for your key ..."."""
        namespaces = self.option("namespaces")
        matching = [p for p in (namespaces or "*").split(",") if fnmatchcase(NAMESPACE, p.removeprefix("!"))]
        if not matching or any(pattern.startswith("!") for pattern in matching):
            return f'has namespaces="{namespaces}", which leaves out "{NAMESPACE}"'
        end = self.option("valid-before")
        # Without a Z at its end, the time is local.
        now = time.gmtime() if end and end[-1] in "Zz" else time.localtime()
        if end and end.rstrip("Zz").ljust(14, "0") < time.strftime("%Y%m%d%H%M%S", now):
            return f'has expired: it has valid-before="{end}"'
        return None


def signer_lines(text: str) -> list[SignerLine]:
    found = filter(None, map(_LINE.match, text.split("\n")))
    return [SignerLine(line[1].strip('"').split(","), line[2] or "", line[3]) for line in found]


@dataclass(frozen=True)
class Flaw:
    """Why a commit or a receipt does not count. `kind` is for programs."""

    kind: str
    text: str
    fix: str


class Holding:
    """An owner's glob. If it names a directory or a submodule, it holds what is in that."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._glob, self._place = Glob(text), Glob(text.removesuffix("/**"))

    def matches(self, path: str) -> bool:
        places = accumulate(path.split("/"), lambda above, name: f"{above}/{name}")
        return self._glob.matches(path) or any(map(self._place.matches, places))


class Policy:
    """`linked` are the files to which set-up files are links."""

    def __init__(self, config: Config, linked: Collection[str] = ()) -> None:
        assert config.approvals
        self.signers_path: str = config.approvals["signers_file"]
        self.signers_name = os.path.basename(self.signers_path)
        self.signers: str = config.approvals["signers"]
        self.lines = signer_lines(self.signers)
        self.roles: dict[str, list[str]] = config.approvals["roles"]
        self.required: list[str] = config.approvals["require"]
        self.needs_touch: bool = config.approvals["touch"]
        self.has_exemptions = bool(config.approvals["exempt"])
        self.owners: dict[Holding, list[str]] = {
            Holding(glob): names for glob, names in config.approvals["owners"].items()
        }
        self._approvers: list[str] = config.approvals["approvers"]
        self._count: int = config.approvals["count"]
        self._exempt = GlobList(config.approvals["exempt"])
        self.setup_paths = config.setup_paths.union(linked)

    # Paths

    @property
    def looks_at_paths(self) -> bool:
        return self.has_exemptions or bool(self.owners)

    def is_exempt(self, path: str) -> bool:
        return self._exempt.includes(path) and path not in self.setup_paths

    def is_owned(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self.owners)

    def idle_globs(self, paths: Collection[str]) -> dict[str, str]:
        """The owners' globs that match none of `paths`, each with a sentence that says so."""
        idle = (glob.text for glob in self.owners if not any(map(glob.matches, paths)))
        return {
            text: f'"{text}" in "owners" matches no file, so it protects none{_meant(text, paths)}'
            for text in idle
        }

    def exempts(self, changes: list[Change]) -> bool:
        """Whether they need no receipt at all."""
        return bool(changes) and all(self.is_exempt(c.path) and not self.is_owned(c.path) for c in changes)

    # One signature

    def lists(self, key: str) -> bool:
        lines = (line for line in self.lines if line.key == key and not line.obstacle)
        return any("!" not in "".join(line.names) for line in lines)

    def may_approve(self, name: str, actor: str) -> bool:
        return actor not in self.roles or _is_among(name, self.roles[actor])

    def is_an_owner(self, name: str) -> bool:
        return any(_is_among(name, names) for names in self.owners.values())

    def flaw_in(self, approval: Approval, when: int | None = None) -> Flaw | None:
        """`when` is the time at which the key must be valid, in place of now."""
        signer, actor, text = approval.signer, approval.statement.actor, approval.statement.signed_text
        found = ssh.verify(self.signers, signer, approval.signature, text, when)
        if found is ssh.Validity.EXPIRED:
            fix = "It approves nothing new. Have the commit approved with a key that is valid today."
            return Flaw("expired", f"the key or certificate of {signer} has expired", fix)
        if found is ssh.Validity.INVALID:
            if not ssh.is_intact(approval.signature, text):
                return Flaw(
                    "damaged", "its receipt is damaged: the signature does not fit its text", APPROVE_AGAIN
                )
            return Flaw(
                "signer",
                f"it is signed with a key that the trusted {self.signers_name} does not list for {signer}",
                "Have a listed person approve it. A new key counts once a commit that adds it has landed.",
            )
        was_touched = self.needs_touch and ssh.was_touched(approval.signature)
        return self.flaw_in_signer(signer, actor, was_touched=was_touched)

    def flaw_in_signer(self, signer: str, actor: str, *, was_touched: bool) -> Flaw | None:
        # An actor of the signer's own invention must not get round `roles`.
        if actor not in self._approvers:
            return Flaw("role", f"{signer} signed as {actor}, who approves nothing here", APPROVE_AGAIN)
        if not self.may_approve(signer, actor):
            those = " or ".join(self.roles[actor]) or "someone in approvals.roles"
            return Flaw("role", f"{signer} may not approve as {actor}", f"Have {those} approve it.")
        if self.needs_touch and not was_touched:
            untouched = f"the signature of {signer} is not from a hardware key that was touched"
            return Flaw("touch", untouched, "Have it approved with one: approvals.touch asks for that.")
        return None

    def person(self, approval: Approval) -> set[str]:
        """Two approvals are one person's if they share a key or a name."""
        names = [
            approval.signer,
            ssh.bare_key_of(approval.signature),
            *ssh.principals_of(self.signers, approval.signature),
        ]
        return self.holder_of(ssh.key_of(approval.signature)).union(map(str.lower, names))

    def holder_of(self, key: str) -> set[str]:
        return {key, *(name.lower() for line in self.lines if line.key == key for name in line.names)}

    def out_of_reach(self) -> list[str]:
        """The rules that no signatures of the listed keys can meet."""
        lines = [line for line in self.lines if not line.obstacle]
        names = [name for line in lines for name in line.names]
        # A pattern or a certificate authority may stand for any number of people.
        if "cert-authority" in self.signers.lower() or any("*" in name or "?" in name for name in names):
            return []
        found = [
            f"no owner of {glob.text} has a key in {self.signers_name}"
            for glob, owners in self.owners.items()
            if not any(_is_among(owner, names) for owner in owners)
        ]
        needed = max(self._count, len(self.required))
        if (listed := len(_different(self.holder_of(line.key) for line in lines))) < needed:
            found.append(f"{self.signers_name} lists too few people: {listed}, and a commit needs {needed}")
        return found

    # All the flawless signatures of one commit

    def shortfall(
        self, approvals: Sequence[Approval], changes: list[Change], *, may_be_exempt: bool = True
    ) -> Flaw | None:
        """All that is missing. Paths that are exempt need their owners alone."""
        is_exempt = may_be_exempt and changes and all(self.is_exempt(change.path) for change in changes)
        general = (
            [] if is_exempt else [self.missing_actor(approvals, self.required) or self._too_few(approvals)]
        )
        flaws = list(filter(None, [*general, *self._missing_owners(approvals, changes)]))
        return (
            Flaw(flaws[0].kind, ", and ".join(flaw.text for flaw in flaws), flaws[0].fix) if flaws else None
        )

    def missing_actor(self, approvals: Sequence[Approval], actors: list[str]) -> Flaw | None:
        given = {approval.statement.actor for approval in approvals}
        if missing := [actor for actor in actors if actor not in given]:
            named = f"GTD_ACTOR={missing[0]} " if self.required[1:] else ""
            fix = f"To approve it, a listed person runs: {named}gtd approve BRANCH"
            return Flaw("missing", f"nobody has approved it as {' or '.join(missing)}", fix)
        if actors[1:] and not self._can_fill(actors, approvals, frozenset()):
            return Flaw("same-person", f"{' and '.join(actors)} must each be a different person", _ANOTHER)
        return None

    def _can_fill(self, actors: list[str], approvals: Sequence[Approval], taken: frozenset[str]) -> bool:
        people = (self.person(one) for one in approvals if one.statement.actor == actors[0])
        return not actors or any(
            taken.isdisjoint(person) and self._can_fill(actors[1:], approvals, taken | person)
            for person in people
        )

    def _too_few(self, approvals: Sequence[Approval]) -> Flaw | None:
        if self._count == 1:
            return None
        people = _different(map(self.person, approvals))
        if len(people) >= self._count:
            return None
        given = set[str]().union(*people)
        others = [
            line.names[0] for line in self.lines if not (line.obstacle or given & self.holder_of(line.key))
        ]
        who = f": the others are {few(list(dict.fromkeys(others)), 5)}" if others else ""
        text = f"it needs {self._count} different people's approvals, and has {len(people)}{who}"
        return Flaw("count", text, _ANOTHER)

    def _missing_owners(self, approvals: Sequence[Approval], changes: list[Change]) -> list[Flaw]:
        flaws = []
        for glob, names in self.owners.items():
            paths = [change.path for change in changes if glob.matches(change.path)]
            if paths and not any(_is_among(approval.signer, names) for approval in approvals):
                text = f"an owner of {few(paths)} must approve it: {' or '.join(names)}"
                flaws.append(Flaw("owner", text, "To approve it, that person runs: gtd approve BRANCH"))
        return flaws


def _different(holders: Iterable[set[str]]) -> list[set[str]]:
    """One set of names and keys for each person."""
    people: list[set[str]] = []
    for person in holders:
        same = [known for known in people if known & person]
        people = [known for known in people if known not in same] + [person.union(*same)]
    return people


def _meant(glob: str, paths: Collection[str]) -> str:
    first, slash, rest = glob.partition("/")
    near = get_close_matches(first, {path.partition("/")[0] for path in paths})
    guesses = [f"**/{glob}", *(f"{name}{slash}{rest}" for name in near)]
    found = next((guess for guess in guesses if any(map(Holding(guess).matches, paths))), None)
    return f'. Did you mean "{found}"?' if found else "."


def _is_among(name: str, names: list[str]) -> bool:
    return name.lower() in map(str.lower, names)
