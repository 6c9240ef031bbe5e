"""Reading a file in git's allowed_signers format. This gives early advice: only ssh-keygen gives verdicts."""

import re
import time
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gtd_hooks.receipts.ssh import NAMESPACE

_LINE = re.compile(r"""\s*("[^"]*"|[^\s#]\S*)\s+((?:"[^"]*"|[^\s"])+\s+)?(?:ssh|ecdsa|sk)-\S+\s+(AAAA\S+)""")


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
