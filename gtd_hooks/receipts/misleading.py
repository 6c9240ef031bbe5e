"""No signature covers a message, so anyone can write one that misleads the hooks or a reader of the log."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from gtd_hooks.machine import messages
from gtd_hooks.receipts.format import LATE_APPROVAL, Approval
from gtd_hooks.receipts.policy import Flaw
from gtd_hooks.support.terminal import inline

# Wider than what we read as an approval: git also takes a space before the colon for a trailer.
_SHOWN = re.compile(rf"^[^\S\n]*(?:{messages.APPROVED_BY}|{LATE_APPROVAL})[^\S\n]*:\s*(\S*)", re.I | re.M)
FINISH_THE_CYCLE = "Finish the cycle, and run gtd-squash."


def flaw_in_message(message: str, real: Sequence[Approval]) -> Flaw | None:
    """`message` is as git shows it. `real` are the approvals in it that their signers have given."""
    if messages.parse_subject(messages.subject_of(message)):
        text = "it has the subject of a turn, so the hooks of every clone would take it for a cycle"
        return Flaw("message", text, f"{FINISH_THE_CYCLE} If it is no turn, give it another subject.")
    shown = Counter(map(unquote, _SHOWN.findall("\n".join(message.splitlines()))))
    if false := shown - Counter(approval.signer for approval in real):
        name = inline(next(iter(false))[:80]) or "nobody"
        text = f"its message shows an approval by {name}, which is forged, revoked or for another change"
        return Flaw("message", text, "Remove that trailer from the message.")
    return None
