"""The post-commit hook: check the commit against its real parent, mend it, and say what is next."""

from __future__ import annotations

import sys

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.hook.handover import Attempt, Handover, is_settled, mark_settled
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.verdicts import Refusal, Verdict
from gtd_hooks.review.announce import announcement
from gtd_hooks.support.terminal import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit


def post_commit(repo: Repo) -> None:
    head = repo.head()
    if head is None or is_settled(repo, head):
        return
    commit = repo.objects.commit(head)
    handover = _handover_for(repo, commit)
    if handover and not handover.is_ours and commit.subject in handover.attempt.added:
        from gtd_hooks.support.processes import another_git_runs_in

        # The note is stale, or a second `git commit` has overtaken ours. Its own hooks then see to it.
        if another_git_runs_in(repo.root) or is_settled(repo, head):
            return
    facts = CommitFacts(repo, commit.parent, head)
    attempt = handover.attempt if handover and handover.is_ours else _from_reflog(repo, commit)
    verdict, head = _judge_and_mend(facts, commit, attempt)
    mark_settled(repo, head)
    if text := announcement(repo, facts.before, head, verdict, facts.changes()):
        show(text, sys.stderr)


def _judge_and_mend(facts: CommitFacts, commit: Commit, attempt: Attempt) -> tuple[Verdict, str]:
    """The verdict against the real parent, and HEAD once the message agrees with it."""
    typed = wording.without_added(commit.message, attempt.added)
    proposal = attempt.proposal(facts.repo, typed, amends=attempt.head != commit.parent)
    outcome = judge(proposal, facts)
    if isinstance(outcome, Refusal):
        from gtd_hooks.cycle.refusals import explain
        from gtd_hooks.hook.mending import take_back

        take_back(facts.repo, commit, attempt.head, "\n".join(explain(outcome, proposal, facts.before)))
    if wording.reads_as(commit.message, outcome):
        return outcome, commit.oid

    from gtd_hooks.hook.mending import correct_message

    return outcome, correct_message(facts, commit, attempt, proposal, outcome)


def _handover_for(repo: Repo, commit: Commit) -> Handover | None:
    """The handover, if `commit` was made on top of the HEAD that it names, or by amending that."""
    handover = Handover.load(repo)
    was = handover.attempt.head if handover else None
    if was == commit.parent:
        return handover
    return (
        handover if was and repo.resolve(was) and repo.objects.commit(was).parents == commit.parents else None
    )


def _from_reflog(repo: Repo, commit: Commit) -> Attempt:
    """Stands in for the earlier hooks, when both were skipped."""
    moves = repo.recent_moves(2)
    action = moves[0][1] if moves else ""
    if action == "commit (amend)" and moves[1:]:
        return Attempt(moves[1][0], None, picked=False)
    if messages.CHERRY_PICK in action:
        return Attempt(commit.parent, messages.CHERRY_PICK, picked=True)
    if action == messages.REVERT:
        return Attempt(commit.parent, messages.REVERT, picked=False)
    return Attempt(commit.parent, messages.MERGE if len(commit.parents) > 1 else None, picked=False)
