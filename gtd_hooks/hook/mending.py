"""When the first hook's guess was wrong: correct the message, or take the commit back."""

from typing import NoReturn

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.git.commits import CannotSign, move_head, reword
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.handover import Attempt, mark_settled
from gtd_hooks.machine import wording
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.verdicts import Verdict
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.processes import ancestors
from gtd_hooks.support.terminal import warn


def correct_message(
    facts: CommitFacts, commit: Commit, attempt: Attempt, proposal: Proposal, verdict: Verdict
) -> str:
    repo, text = facts.repo, proposal.message
    if verdict.subject is None and wording.is_blank(text):
        text = proposal.amended.message if proposal.amended else commit.subject or "(no message)"
    message = wording.compose(text, verdict, () if attempt.added else facts.before.state_names).lstrip("\n")
    arguments = next((parent.cmdline for parent in ancestors() if parent.name == "git"), None)
    try:
        mended = reword(repo, commit, message, arguments or ())
    except CannotSign as error:
        take_back(repo, commit, attempt.head, f"{error}\nAmend without -m, which needs no correcting.")
    move_head(repo, commit.oid, mended, "correct the message")
    warn(f"gtd: corrected the message, so the commit is {mended[:7]}: {repo.objects.commit(mended).subject}")
    return mended


def take_back(repo: Repo, commit: Commit, old_head: str | None, why: str) -> NoReturn:
    move_head(repo, commit.oid, old_head, "take back a refused commit")
    mark_settled(repo, old_head)
    was = "amend" if old_head != commit.parent else "commit"
    raise GtdError(
        f"{was} refused and TAKEN BACK: {why}\n"
        "Whatever git prints, NOTHING WAS COMMITTED: "
        "HEAD is where it was, and your changes are staged.\n"
        f"Your message is in: git show -s {commit.oid[:12]}"
    )
