"""What the first hook expects, written so that `launch.sh` can spare the later two a start of Python.

The script knows no rule. It only compares: if the message, the commit and the variables that say who
commits are as they were here, nothing is left to judge.
"""

from __future__ import annotations

from gtd_hooks.git.process import encode
from gtd_hooks.hook.handover import FORESEEN_FOR, SETTLED, invocation
from gtd_hooks.machine import wording
from gtd_hooks.referee.announce import foreseen_announcement
from gtd_hooks.support import storage
from gtd_hooks.support.terminal import harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.hook.message_file import MessageFile
    from gtd_hooks.machine.verdicts import Verdict
    from gtd_hooks.referee.facts import CommitFacts

_MESSAGE, _COMMIT, _TO_SAY = "foreseen-message", "foreseen-commit", "foreseen-output"


def foresee(facts: CommitFacts, verdict: Verdict | None, message: MessageFile, *, is_final: bool) -> None:
    """`verdict` is None where only post-commit can tell. `is_final` says that no editor follows."""
    files = {_MESSAGE: message.data} if is_final else {}
    files[FORESEEN_FOR] = encode(invocation(facts.repo))
    if verdict and wording.reads_as(message.text, verdict):
        said = foreseen_announcement(facts.before, verdict, facts.changes())
        if said is not None:
            files[_TO_SAY] = encode(harmless(f"{said}\n" if said else ""))
            files[_COMMIT] = encode(_as_git_shows(facts, message.text))
    for name in (_COMMIT, _MESSAGE, _TO_SAY, FORESEEN_FOR, SETTLED):
        storage.discard(facts.repo.own_file(name))
    for name, data in files.items():
        with open(facts.repo.own_file(name), "wb") as file:
            file.write(data)


def _as_git_shows(facts: CommitFacts, message: str) -> str:
    rows = "".join(f"{change.raw}\0{change.path}\0" for change in facts.changes())
    return f"{facts.parent or ''}\n{message.strip()}\n\0" + (f"\n{rows}" if rows else "")
