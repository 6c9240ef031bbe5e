"""The post-commit hook: check the commit against its real parent, mend it, and say what is next."""

from __future__ import annotations

from gtd_hooks.git import operations
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.process import GitError
from gtd_hooks.hook.handover import ASIDE_REASON, Handover
from gtd_hooks.machine import wording
from gtd_hooks.referee.announce import announcement
from gtd_hooks.referee.judge import Proposal, Rules, Verdict, judge
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit


def post_commit(repo: Repo) -> None:
    head = repo.head()
    handover = Handover.load(repo)
    if head is None or (handover and handover.settled == (head,)):
        return
    commit = repo.objects.commit(head)
    if handover and handover.settled is None and _led_to(repo, handover.head, commit):
        if not handover.is_for_this_commit(repo):
            if commit.subject in handover.added:
                return  # A second `git commit` has overtaken ours, and its own hooks will see to it.
            handover = _from_reflog(repo, commit)
    else:
        handover = _from_reflog(repo, commit)

    if (
        handover.is_ordinary
        and handover.head == commit.parent
        and wording.reads_as(commit.message, Verdict(None))
    ):
        # It cannot be illegal, so its changes need no second look.
        verdict = Verdict(Rules(repo, commit.parent).position)
    else:
        verdict, head = _judge_and_mend(repo, commit, handover)
    _settle(repo, handover, head)
    if text := announcement(repo, head, verdict):
        warn(text)


def _judge_and_mend(repo: Repo, commit: Commit, handover: Handover) -> tuple[Verdict, str]:
    """The verdict against the real parent, and HEAD once the message agrees with it."""
    is_amend = handover.head != commit.parent
    proposal = Proposal(
        commit.parent,
        commit.oid,
        changes_between(repo, commit.parent, commit.oid),
        repo.committer(),
        message=wording.without_added(commit.message, handover.added),
        operation=handover.operation,
        picked=handover.picked,
        amended=repo.objects.commit(handover.head) if handover.head and is_amend else None,
        aside=repo.environment.get(ASIDE_REASON),
    )
    try:
        verdict = judge(repo, proposal)
    except GitError:
        raise
    except GtdError as refusal:
        _take_back(repo, commit, handover, refusal)
    if wording.reads_as(commit.message, verdict):
        return verdict, commit.oid
    return verdict, _reword(repo, commit, proposal, verdict, may_be_reused=not handover.added)


def _led_to(repo: Repo, previous: str | None, commit: Commit) -> bool:
    """Whether `commit` was made on top of `previous`, or by amending it."""
    if previous == commit.parent:
        return True
    return (
        bool(previous and repo.resolve(previous))
        and repo.objects.commit(previous or "").parents == commit.parents
    )


def _from_reflog(repo: Repo, commit: Commit) -> Handover:
    """Stands in for the earlier hooks, when both were skipped."""
    handover = Handover(repo)
    moves = repo.recent_moves(2)
    action = moves[0][1] if moves else ""
    handover.head = moves[1][0] if action == "commit (amend)" and moves[1:] else commit.parent
    handover.picked = operations.CHERRY_PICK in action
    if handover.picked:
        handover.operation = operations.CHERRY_PICK
    elif action == operations.REVERT:
        handover.operation = operations.REVERT
    elif len(commit.parents) > 1 and handover.head == commit.parent:
        handover.operation = operations.MERGE
    return handover


def _reword(repo: Repo, commit: Commit, proposal: Proposal, verdict: Verdict, *, may_be_reused: bool) -> str:
    from gtd_hooks.git.heavy.writing import move_head, reword

    text = proposal.message
    if verdict.subject is None and wording.is_blank(text):
        text = proposal.amended.message if proposal.amended else commit.subject or "(no message)"
    mended = reword(repo, commit, wording.compose(text, verdict, may_be_reused=may_be_reused).lstrip("\n"))
    move_head(repo, commit.oid, mended, "correct the message")
    warn(f"gtd: corrected the message, so the commit is {mended[:7]}: {repo.objects.commit(mended).subject}")
    return mended


def _take_back(repo: Repo, commit: Commit, handover: Handover, refusal: GtdError) -> NoReturn:
    from gtd_hooks.git.heavy.writing import move_head

    move_head(repo, commit.oid, handover.head, "take back a refused commit")
    _settle(repo, handover, handover.head)
    was = "amend" if handover.head != commit.parent else "commit"
    raise GtdError(
        f"{was} refused and TAKEN BACK: {refusal}\n"
        "Whatever git prints next, NOTHING WAS COMMITTED: "
        "HEAD is where it was, and your changes are staged.\n"
        f"Your message is in: git show -s {commit.oid[:12]}"
    )


def _settle(repo: Repo, handover: Handover, head: str | None) -> None:
    handover.settled = (head,)
    handover.save(repo)
