"""The two hooks that run before a commit exists: prepare-commit-msg and commit-msg."""

from __future__ import annotations

from gtd_hooks.git.changes import staged_changes
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import CHERRY_PICK, current_operation
from gtd_hooks.hook.handover import ASIDE_REASON, Handover, index_stamp
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import messages, wording
from gtd_hooks.referee.judge import Proposal, Refused, Verdict, judge
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit

_AMEND_HINT = "If you meant to amend: git commit --amend --no-edit (hooks cannot tell --amend -m from -m)"


def prepare_commit_msg(repo: Repo, path: str, source: str | None, reused: str | None) -> None:
    """`source` and `reused` are git's account of where the message came from."""
    message = MessageFile(repo, path, _read(path))
    handover = Handover(repo)
    handover.head = repo.head()
    earlier = Handover.load(repo)
    if (
        earlier
        and earlier.is_for_this_commit(repo)
        and (earlier.head, earlier.written) == (handover.head, message.data)
    ):
        # This hook is installed twice.
        handover.added = earlier.added
    handover.reuses_head = source == "commit" and repo.resolve(reused or "HEAD") == handover.head
    # With no editor, nobody has typed the text of `commit.template`, and git would keep even its comments.
    is_untyped = source == "template" and repo.environment.get("GIT_EDITOR") == ":" and not handover.added
    _settle_message(repo, message, handover, is_untyped=is_untyped)


def commit_msg(repo: Repo, path: str) -> None:
    data = _read(path)
    handover = Handover.load(repo)
    if handover and not handover.is_for_this_commit(repo):
        handover = None
    if handover and (handover.written, handover.index) == (data, index_stamp(repo)):
        # Nothing has changed since the first hook, and post-commit checks the real commit anyway.
        return
    message = MessageFile(repo, path, data)
    head = repo.head()
    if handover is None or handover.head != head:
        handover = Handover(repo)
        handover.head = head
        handover.reuses_head = bool(head) and repo.objects.commit(head or "").subject == messages.subject_of(
            message.text
        )
    without_trailers = wording.without_added(
        message.text, [line for line in handover.added if messages.parse_trailer(line)]
    )
    if wording.is_blank(without_trailers):
        message.write(without_trailers)
        return
    _settle_message(repo, message, handover)


def _settle_message(
    repo: Repo, message: MessageFile, handover: Handover, *, is_untyped: bool = False
) -> None:
    """Gather the facts, judge the commit, and write what its message must say."""
    typed = wording.without_added(message.text, handover.added)
    handover.operation = current_operation(repo)
    picked = repo.resolve("CHERRY_PICK_HEAD") if handover.operation == CHERRY_PICK else None
    handover.picked = bool(picked) and repo.objects.commit(picked or "").subject == messages.subject_of(typed)

    verdict = _best_guess(repo, typed, handover)

    if verdict.subject and is_untyped:
        typed = ""
        message.drop_comments()
    if not (verdict.move and handover.picked):
        message.write(wording.compose(typed, verdict, may_be_reused=not handover.added))
        handover.added = wording.added_lines(typed, verdict)
    before = verdict.before
    is_new_at_idle = before is not None and before.commit == handover.head and not before.cycle.under_way
    handover.is_ordinary = is_new_at_idle and not (verdict.subject or verdict.trailers)
    handover.written = message.data
    handover.index = index_stamp(repo)
    handover.save(repo)


def _best_guess(repo: Repo, typed: str, handover: Handover) -> Verdict:
    """Only post-commit can know whether this is an amend. Until then, go by where the message came from."""
    identity = repo.committer()

    def judge_as(amended: Commit | None) -> Verdict:
        parent = amended.parent if amended else handover.head
        proposal = Proposal(
            parent,
            STAGED,
            staged_changes(repo, parent),
            identity,
            message=typed,
            operation=handover.operation,
            picked=handover.picked,
            amended=amended,
            aside=repo.environment.get(ASIDE_REASON),
        )
        return judge(repo, proposal)

    if handover.head is None or handover.operation:
        return judge_as(None)
    head = repo.objects.commit(handover.head)
    try:
        return judge_as(head if handover.reuses_head else None)
    except GtdError as refusal:
        try:
            other = judge_as(None if handover.reuses_head else head)
        except GtdError:
            raise refusal from None
        if handover.reuses_head:
            # `git commit -C HEAD` looks just like an amend.
            return other
        if isinstance(refusal, Refused) and (other.subject or other.trailers):
            raise Refused(f"{refusal}\n{_AMEND_HINT}") from None
        raise


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
