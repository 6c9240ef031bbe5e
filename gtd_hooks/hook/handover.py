"""What one hook leaves for the next within a single `git commit`. Each hook also copes without it."""

from __future__ import annotations

import os

from gtd_hooks.config.committer import committer
from gtd_hooks.git.process import encode
from gtd_hooks.machine import wording
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.identity import AGENT_MARKERS, LOOP_TURN
from gtd_hooks.review.announce import foreseen_announcement
from gtd_hooks.support import storage
from gtd_hooks.support.terminal import harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.cycle.facts import CommitFacts
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.hook.message_file import MessageFile
    from gtd_hooks.machine.verdicts import Verdict

# `gtd aside` passes its reason to the hooks in this variable.
ASIDE_REASON = "GTD_ASIDE"

_FORMAT = "attempt"
# `launch.sh` knows these.
_FILE = "handover"
SETTLED, FORESEEN_FOR = "settled", "foreseen-for"
_MESSAGE, _COMMIT, _TO_SAY = "foreseen-message", "foreseen-commit", "foreseen-output"


class Attempt:
    """A commit in the making, which began with HEAD at `head`. Once it exists, git no longer says these.

    `added` are the lines that we have put into its message.
    """

    def __init__(
        self, head: str | None, operation: str | None, picked: bool, added: list[str] | None = None
    ) -> None:
        self.head = head
        self.operation = operation
        self.picked = picked
        self.added = added or []

    def proposal(self, repo: Repo, typed: str, *, amends: bool) -> Proposal:
        return Proposal(
            committer(repo),
            message=typed,
            operation=self.operation,
            picked=self.picked,
            amended=repo.objects.commit(self.head) if amends and self.head else None,
            aside=repo.environment.get(ASIDE_REASON),
        )


class Handover:
    """An attempt, and how the last hook left it. `is_ours` says that it is of the running `git commit`.

    `judged` is the message file and the index that it saw, and `reuses_head` whether that began as HEAD's
    message.
    """

    def __init__(
        self,
        attempt: Attempt,
        judged: tuple[bytes, tuple[int, ...]],
        reuses_head: bool,
        is_ours: bool = True,
    ) -> None:
        self.attempt = attempt
        self.judged = judged
        self.reuses_head = reuses_head
        self.is_ours = is_ours

    @classmethod
    def load(cls, repo: Repo) -> Handover | None:
        saved = storage.load(repo.own_file(_FILE))
        if not saved or saved[0] != _FORMAT:
            return None
        _, attempt, judged, reuses_head, was = saved
        return cls(Attempt(**attempt), judged, reuses_head, was == invocation(repo))

    def save(self, repo: Repo) -> None:
        fields = (vars(self.attempt), self.judged, self.reuses_head, invocation(repo))
        # Renaming over a file makes some file systems write it out at once.
        storage.discard(repo.own_file(_FILE))
        storage.save(repo.own_file(_FILE), (_FORMAT, *fields))


def mark_settled(repo: Repo, head: str | None) -> None:
    """Note where post-commit left HEAD, so that running it again changes nothing."""
    for name in (_FILE, SETTLED, FORESEEN_FOR):
        storage.discard(repo.own_file(name))
    os.makedirs(repo.own_file(), exist_ok=True)
    with open(repo.own_file(SETTLED), "wb") as file:
        file.write(f"{head}\n".encode())


def is_settled(repo: Repo, head: str) -> bool:
    try:
        with open(repo.own_file(SETTLED), "rb") as file:
            return file.read() == f"{head}\n".encode()
    except FileNotFoundError:
        return False


def index_stamp(repo: Repo) -> tuple[int, ...]:
    try:
        status = os.stat(repo.index_file)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def invocation(repo: Repo) -> str:
    """Tells one `git commit` from another: git exports the author date to all three hooks."""
    names = ("GIT_AUTHOR_DATE", "GIT_CONFIG_PARAMETERS", "GTD_ACTOR", ASIDE_REASON, LOOP_TURN, *AGENT_MARKERS)
    return "".join(f"{name}={repo.environment.get(name, '')}\n" for name in names)


def foresee(facts: CommitFacts, verdict: Verdict | None, message: MessageFile, *, is_final: bool) -> None:
    """Write what we expect, so that `launch.sh` can spare the later two hooks a start of Python.

    That script knows no rule. It only compares the message, the commit and the variables that say who
    commits. `verdict` is None where only post-commit can tell. `is_final` says that no editor follows.
    """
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
