"""Signing and verifying, all of it by ssh-keygen."""

from __future__ import annotations

import base64
import contextlib
import os
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.git.process import decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.referee.refusals import Refused
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.text import read_text

NAMESPACE = "gtd-approval"

_KEY_TYPES = ("ssh-", "ecdsa-", "sk-")
_USER_PRESENT = 1
_PROBE_SECONDS = 2


class NotSigned(Refused):
    pass


@dataclass(frozen=True)
class SigningKey:
    """`named` is a path, or the public key itself for one that an ssh-agent holds."""

    named: str
    program: str
    environment: Mapping[str, str]

    @property
    def is_literal(self) -> bool:
        return self.named.startswith(_KEY_TYPES) and " " in self.named

    def public(self) -> str | None:
        """Its type and its base64, if that can be learned without asking anyone."""
        texts = [self.named] if self.is_literal else [read_text(self.named), read_text(f"{self.named}.pub")]
        if not any(text.startswith(_KEY_TYPES) for text in texts) and os.path.isfile(self.named):
            texts = [decode(_ssh_keygen(["-y", "-P", "", "-f", self.named]).stdout)]
        return next((" ".join(text.split()[:2]) for text in texts if text.startswith(_KEY_TYPES)), None)

    def sign(self, text: bytes) -> str:
        with self._signing(text, NAMESPACE) as (command, result), _terminal() as stdin:
            try:
                done = subprocess.run(command, env=self.environment, stdin=stdin, capture_output=True)
            except OSError as error:
                raise NotSigned(f"{self.program} cannot be run: {error.strerror}. Install OpenSSH.") from None
            lines = read_text(result).split("\n")
        if done.returncode or not lines[0].startswith("-----BEGIN SSH SIGNATURE"):
            said = [line for line in decode(done.stderr).splitlines() if not line.startswith("Signing file")]
            raise NotSigned("\n  ".join(["the approval was not signed:", *said[-5:]]))
        return "".join(line.strip() for line in lines if not line.startswith("-----"))

    def signs_unattended(self) -> bool:
        """Try it with no terminal and no way to ask, on a text that approves nothing."""
        environment = {**self.environment, "SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}
        with (
            self._signing(b"A test by gtd doctor\n", "gtd-doctor") as (command, _),
            contextlib.suppress(OSError, subprocess.TimeoutExpired),
        ):
            quiet = subprocess.DEVNULL
            return not subprocess.call(
                command,
                env=environment,
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
                timeout=_PROBE_SECONDS,
            )
        return False

    @contextlib.contextmanager
    def _signing(self, text: bytes, namespace: str) -> Iterator[tuple[list[str], str]]:
        """The command as git gives it to `gpg.ssh.program`, and the file that it writes."""
        with tempfile.TemporaryDirectory(prefix="gtd-") as directory:
            statement, key = Path(directory, "approval"), Path(directory, "key.pub")
            statement.write_bytes(text)
            key.write_bytes(encode(f"{self.named}\n"))
            named = str(key) if self.is_literal else self.named
            yield (
                [self.program, "-Y", "sign", "-n", namespace, "-f", named, str(statement)],
                f"{statement}.sig",
            )


def signing_key(repo: Repo) -> SigningKey | None:
    named = repo.setting("gtd.signingkey")
    if not named and repo.setting("gpg.format") == "ssh":
        named = repo.setting("user.signingkey")
        if not named and (command := repo.setting("gpg.ssh.defaultkeycommand")):
            listed = subprocess.run(["sh", "-c", command], env=repo.environment, capture_output=True)
            named = decode(listed.stdout).partition("\n")[0] if listed.returncode == 0 else None
    if not named:
        return None
    program = os.path.expanduser(repo.setting("gpg.ssh.program") or "ssh-keygen")
    key = SigningKey(named.removeprefix("key::"), program, repo.environment)
    return (
        key if key.is_literal else SigningKey(repo.path(os.path.expanduser(named)), program, repo.environment)
    )


def is_signed_by(signers: str, name: str, signature: str, text: bytes) -> bool:
    """Whether `signers`, in git's allowed_signers format, gives `name` the key that signed `text`."""
    with _as_files(signers, signature) as files:
        return _ssh_keygen(["-Y", "verify", "-n", NAMESPACE, "-I", name, *files], text).returncode == 0


def is_intact(signature: str, text: bytes) -> bool:
    """Whether it is anyone's signature of `text`."""
    with _as_files("", signature) as files:
        return _ssh_keygen(["-Y", "check-novalidate", "-n", NAMESPACE, *files[2:]], text).returncode == 0


def principals_of(signers: str, signature: str) -> list[str]:
    with _as_files(signers, signature) as files:
        return decode(_ssh_keygen(["-Y", "find-principals", *files]).stdout).splitlines()


def key_of(signature: str) -> str:
    """The base64 of the key that made it. Of a certificate, that is the whole certificate."""
    return base64.b64encode(_strings(signature)[0]).decode()


def was_touched(signature: str) -> bool:
    """ssh-keygen verifies a hardware key's flags with the rest, but does not look at them."""
    key, _, _, _, inner = _strings(signature)
    kind, (_, after_kind) = _string(key)[0], _string(inner)
    flags = _string(after_kind)[1][:1]
    return kind.startswith(b"sk-") and bool(flags) and bool(flags[0] & _USER_PRESENT)


def _strings(signature: str) -> list[bytes]:
    """The five strings of a signature that has been verified, after its magic and its version."""
    rest, found = base64.b64decode(signature)[10:], []
    for _ in range(5):
        string, rest = _string(rest)
        found.append(string)
    return found


def _string(data: bytes) -> tuple[bytes, bytes]:
    end = 4 + int.from_bytes(data[:4])
    return data[4:end], data[end:]


@contextlib.contextmanager
def _as_files(signers: str, signature: str) -> Iterator[list[str]]:
    armour = [
        "-----BEGIN SSH SIGNATURE-----",
        *textwrap.wrap(signature, 70),
        "-----END SSH SIGNATURE-----",
        "",
    ]
    with tempfile.TemporaryDirectory(prefix="gtd-") as directory:
        Path(directory, "signers").write_bytes(encode(signers))
        Path(directory, "signature").write_text("\n".join(armour))
        yield ["-f", f"{directory}/signers", "-s", f"{directory}/signature"]


def _ssh_keygen(arguments: list[str], feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", *arguments], input=feed, capture_output=True)
    except FileNotFoundError:
        raise GtdError(
            "ssh-keygen is not on the PATH, and approvals need it. Install OpenSSH 8.9 or later."
        ) from None


@contextlib.contextmanager
def _terminal() -> Iterator[int]:
    """A hook's stdin is no terminal, and ssh-keygen would then not ask for a passphrase there."""
    try:
        descriptor = os.open("/dev/tty", os.O_RDONLY)
    except OSError:
        descriptor = os.open(os.devnull, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
