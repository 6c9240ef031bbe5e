"""Signing and verifying, all of it by ssh-keygen."""

import base64
import contextlib
import os
import subprocess
import textwrap
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from gtd_hooks.git.process import decode, encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.scratch import scratch_directory
from gtd_hooks.support.text import read_text

NAMESPACE = "gtd-approval"

_KEY_TYPES = ("ssh-", "ecdsa-", "sk-")
_SSH_KEYGEN = "ssh-keygen"
_USER_PRESENT = 1
_PROBE_SECONDS = 2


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

    def sign(self, texts: Sequence[bytes]) -> list[str]:
        """ssh-keygen asks for one passphrase for all. Another program may take only one text at a time."""
        if texts[1:] and not _is_ssh_keygen(self.program):
            return [signature for text in texts for signature in self.sign([text])]
        with self._signing(texts, NAMESPACE) as (command, results):
            try:
                done = subprocess.run(command, env=self.environment, capture_output=True)
            except OSError as error:
                raise GtdError(f"{self.program} cannot be run: {error.strerror}. Install OpenSSH.") from None
            armours = list(map(read_text, results))
            if done.returncode or not all(text.startswith("-----BEGIN SSH SIGNATURE") for text in armours):
                raise self._failure(decode(done.stderr), had_terminal=os.isatty(0))
        return ["".join(line.strip() for line in text.split("\n") if line[:5] != "-----") for text in armours]

    def _failure(self, said: str, *, had_terminal: bool) -> GtdError:
        variables = self.environment
        has_screen = variables.get("DISPLAY") or variables.get("WAYLAND_DISPLAY")
        has_askpass = (
            has_screen or variables.get("SSH_ASKPASS_REQUIRE") == "force"
        ) and "ssh_askpass: exec" not in said
        if "incorrect passphrase" in said and not (had_terminal or has_askpass):
            return GtdError(
                "your key needs its passphrase, and there is no terminal or askpass to ask for it.",
                "Approve from a terminal, or set SSH_ASKPASS and SSH_ASKPASS_REQUIRE=force.",
            )
        lines = [line for line in said.splitlines() if not line.startswith("Signing file")]
        return GtdError("\n  ".join(["the approval was not signed:", *lines[-5:]]))

    def signs_unattended(self) -> bool:
        """Try it with no terminal and no way to ask. An agent needs no vault to read a key file."""
        file = self.named.removesuffix(".pub")
        is_readable = _is_private_key(file) and SigningKey(file, _SSH_KEYGEN, self.environment)._probe()
        return is_readable or (not _is_private_key(self.named) and self._probe())

    def _probe(self) -> bool:
        environment = {**self.environment, "SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}
        with (
            self._signing([b"A test by gtd doctor\n"], "gtd-doctor") as (command, _),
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
    def _signing(self, texts: Sequence[bytes], namespace: str) -> Iterator[tuple[list[str], list[str]]]:
        """The command as git gives it to `gpg.ssh.program`, and the files that it writes."""
        with scratch_directory() as directory:
            files, key = [f"{directory}/approval-{n}" for n in range(len(texts))], Path(directory, "key.pub")
            for file, text in zip(files, texts, strict=True):
                Path(file).write_bytes(text)
            key.write_bytes(encode(f"{self.named}\n"))
            named = str(key) if self.is_literal else self.named
            yield (
                [self.program, "-Y", "sign", "-n", namespace, "-f", named, *files],
                [f"{f}.sig" for f in files],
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
    program = os.path.expanduser(repo.setting("gpg.ssh.program") or _SSH_KEYGEN)
    key = SigningKey(named.removeprefix("key::"), program, repo.environment)
    if key.is_literal:
        return key
    path = repo.path(os.path.expanduser(named))
    # A vault's program signs with the vault's keys alone, and a key for approvals may well be outside it.
    if repo.setting("gtd.signingkey") and _is_private_key(path) and not _is_ssh_keygen(program):
        program = _SSH_KEYGEN
    return SigningKey(path, program, repo.environment)


def _is_private_key(path: str) -> bool:
    return "PRIVATE KEY-----" in read_text(path)


def _is_ssh_keygen(program: str) -> bool:
    return os.path.basename(program).startswith(_SSH_KEYGEN)


class Validity(Enum):
    VALID = auto()
    EXPIRED = auto()
    INVALID = auto()


def verify(signers: str, name: str, signature: str, text: bytes, when: int | None = None) -> Validity:
    """Whether `signers`, in git's allowed_signers format, gives `name` the key that signed `text`.

    `when` is a time in seconds, in place of now.
    """
    at = [] if when is None else [time.strftime("-Overify-time=%Y%m%d%H%M%S", time.localtime(when))]
    with _as_files(signers, signature) as files:
        done = _ssh_keygen(["-Y", "verify", "-n", NAMESPACE, "-I", name, *at, *files], text)
    if done.returncode == 0:
        return Validity.VALID
    has_expired = b"key has expired" in done.stderr or b"Certificate invalid: expired" in done.stderr
    return Validity.EXPIRED if has_expired else Validity.INVALID


def is_revoked(revocations: str, signers: str, name: str, signature: str, text: bytes) -> bool:
    """For a signature that is otherwise valid. `revocations` is the path of a list of keys."""
    with _as_files(signers, signature) as files:
        arguments = ["-Y", "verify", "-n", NAMESPACE, "-I", name, "-r", revocations, *files]
        return _ssh_keygen(arguments, text).returncode != 0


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


def bare_key_of(signature: str) -> str:
    """The key's own number, which is the same inside a certificate."""
    kind, rest = _string(_strings(signature)[0])
    # Before it may come a certificate's nonce, and then a curve's name or an exponent.
    for _ in range(1 + (b"-cert-" in kind) + (b"ed25519" not in kind)):
        number, rest = _string(rest)
    return number.hex()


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
    with scratch_directory() as directory:
        Path(directory, "signers").write_bytes(encode(signers))
        Path(directory, "signature").write_text("\n".join(armour))
        yield ["-f", f"{directory}/signers", "-s", f"{directory}/signature"]


def _ssh_keygen(arguments: list[str], feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run([_SSH_KEYGEN, *arguments], input=feed, capture_output=True)
    except FileNotFoundError:
        raise GtdError(
            "ssh-keygen is not on the PATH, and approvals need it. Install OpenSSH 8.9 or later."
        ) from None
