"""The user as a signer: whether their approval would count, and making it."""

import os
import sys
from collections.abc import Sequence

import click

from gtd_hooks.config.committer import committer
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sealed import sealed_view
from gtd_hooks.git.showing import readable_patch, show_patch
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.format import S, Signed, without_receipts
from gtd_hooks.receipts.policy import Flaw, Policy
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, inline, labelled, say


class Signer:
    """Refuses what is bound to fail before anyone is asked for a touch. `policy` is from `source`."""

    def __init__(self, repo: Repo, policy: Policy, source: str) -> None:
        self._repo, self._policy, self._source = repo, policy, source
        _require_no_agent(repo)
        self._key = _required_key(repo)
        self._public = self._key.public() or ""
        self._email = repo.setting("user.email") or ""
        # Behind a certificate or a passphrase, only the signature will tell whose key it is.
        is_known = bool(self._public) and "cert-authority" not in policy.signers
        self._lines = [line for line in policy.lines if line.key == self._public.partition(" ")[2]]
        if is_known and not self._names:
            raise self._unlisted()

    @property
    def _names(self) -> list[str]:
        return [name for line in self._lines if not line.obstacle for name in line.names]

    @property
    def is_hardware(self) -> bool:
        return self._public.startswith("sk-")

    @property
    def person(self) -> set[str]:
        """As `Policy.person`, as far as it is known before signing."""
        return (
            self._policy.holder_of(self._public.partition(" ")[2]) if self._lines else {self._email.lower()}
        )

    def name_as(self, actor: str, more: Sequence[str] = ()) -> str:
        # A line such as *@example.com names nobody.
        names = [name for name in [*self._names, *more] if not set("*?!") & set(name)]
        policy = self._policy
        return max(
            names or [self._email or "unknown"],
            key=lambda name: (policy.may_approve(name, actor), policy.is_an_owner(name), name == self._email),
        )

    def usual_actor(self) -> str:
        """Who they say that they are, or else the first required actor that they may be."""
        said, policy = committer(self._repo).actor, self._policy
        possible = [actor for actor in policy.required if policy.may_approve(self.name_as(actor), actor)]
        is_named = "GTD_ACTOR" in self._repo.environment or self._repo.setting("gtd.actor")
        return said if is_named or said in possible else next(iter(possible), said)

    def require_role(self, actor: str) -> None:
        if (name := self.name_as(actor)) in self._names:
            _require_no_flaw(self._policy.flaw_in_signer(name, actor, was_touched=self.is_hardware))

    def sign(self, statements: Sequence[S]) -> list[Signed[S]]:
        """They are all for one actor."""
        policy, texts = self._policy, [statement.signed_text for statement in statements]
        signatures = self._key.sign(texts)
        if not all(map(ssh.is_intact, signatures, texts)):
            raise GtdError(f"what {self._key.program} wrote is no signature of this approval.")
        name = self.name_as(statements[0].actor, ssh.principals_of(policy.signers, signatures[0]))
        signed = [Signed(name, *pair) for pair in zip(statements, signatures, strict=True)]
        _require_no_flaw(policy.flaw_in(signed[0]))
        revocations = self._repo.path(os.path.expanduser(self._repo.setting("gpg.ssh.revocationfile") or ""))
        if os.path.isfile(revocations) and ssh.is_revoked(
            revocations, policy.signers, name, signatures[0], texts[0]
        ):
            raise GtdError(f"your key is revoked by {revocations}, which gpg.ssh.revocationFile names.")
        return signed

    def _unlisted(self) -> GtdError:
        file = self._policy.signers_name
        fact = f"your key is not listed in {file}"
        if self._lines:
            fact = f"the line for your key in {file} {self._lines[0].obstacle}"
        return GtdError(
            f"{fact}. We read that file from {self._source}.",
            "Have a listed person approve it. If your key was added lately, run git fetch.",
            f"To add your key, in a change of its own: {hints.gtd('init --approvals')}",
        )


def _required_key(repo: Repo) -> ssh.SigningKey:
    if key := ssh.signing_key(repo):
        return key
    raise GtdError(
        "you have no signing key.",
        "To name yours: git config gtd.signingKey PATH",
        f"To learn how to make one: {hints.gtd('init --approvals')}",
    )


def _require_no_agent(repo: Repo) -> None:
    """GTD_ACTOR does not overrule an agent's variable here, since a signature outlasts the cycle."""
    if variable := committer(repo).agent_variable:
        raise GtdError(
            f"an approval is signed by a person, and this is an agent's process: {variable} is set.",
            "Stop here. The person approves from a terminal of their own.",
        )


def _require_no_flaw(flaw: Flaw | None) -> None:
    if flaw:
        raise GtdError(f"this approval would not count: {flaw.text}.", flaw.fix)


# Showing commits to a person who is to sign them, and asking.


def confirm(
    repo: Repo,
    signer: Signer,
    commits: Sequence[Commit],
    question: str,
    warnings: list[str],
    *,
    is_confirmed: bool,
) -> None:
    """Raises GtdError unless the answer is yes."""
    # No attribute, diff driver or replace ref has a say in what is shown.
    with sealed_view(repo) as view:
        shown = [_shown(view, view.objects.commit(commit.oid)) for commit in commits]
    text, unshown = "".join(text for text, _ in shown), [path for _, paths in shown for path in paths]
    show_patch(repo, text, may_page=not is_confirmed)
    if unshown:
        warnings = [
            "Warning: you also approve these binary files:",
            *labelled("not shown", unshown, 100),
            *warnings,
        ]
    for line in warnings:
        say(line)
    if not is_confirmed:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise GtdError(
                "there is no terminal to ask on, so nothing was signed. To approve that, add: --yes"
            )
        if not click.confirm(harmless(question)):
            raise GtdError("nothing was signed.")
    if signer.is_hardware:
        say("Touch your key each time that it blinks.")


def _shown(view: Repo, commit: Commit) -> tuple[str, list[str]]:
    """Its text, and the paths whose content that leaves out."""
    message = "".join(f"    {line}\n" for line in without_receipts(commit.message).strip().split("\n"))
    patch = readable_patch(
        view, commit.parent or view.empty_tree, commit.oid, ["--stat=78", "--summary", "-p"]
    )
    heading = f"commit {commit.oid}\nAuthor: {inline(commit.author)}\n\n{message}\n"
    return heading + (patch.text or " It changes no file.\n") + "\n", patch.unshown
