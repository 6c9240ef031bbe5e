"""`gtd approve --late`: a signed statement for commits that have landed without their approvals."""

import textwrap
from collections.abc import Sequence

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.commits import commit_tree
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.publishing import move_branch
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import find_commit, is_ancestor
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import MOST_LATE_COMMITS, LateStatement, message_digest
from gtd_hooks.receipts.rules import Editions, require_policy, target_in_words, target_of
from gtd_hooks.receipts.signer import Signer, confirm
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, inline


def approve_late(
    repo: Repo, names: Sequence[str], reason: str, named_trunk: str | None, *, is_confirmed: bool
) -> str:
    require_no_operation(repo, "gtd approve --late")
    trunk, policy = require_policy(repo, named_trunk)
    head, target = repo.head() or "", target_of(repo, trunk)
    commits = _commits(repo, names, head)
    signer = Signer(repo, policy, trunk.name)
    actor, editions = signer.usual_actor(), Editions(repo)
    signer.require_role(actor)
    earlier = {c: before for c in commits if c.parent and (before := editions.at(c.parent).policy)}
    for commit, before in earlier.items():
        Signer(repo, before, f"the parent of {commit.oid[:7]}").require_role(actor)
    question = f"Approve {count(len(commits), 'commit')} late for {target_in_words(target)}, as {actor}?"
    confirm(repo, signer, commits, question, [], is_confirmed=is_confirmed)
    text = _message(commits, reason, head)
    statement = LateStatement(actor, tuple(commit.oid for commit in commits), message_digest(text), target)
    (approval,) = signer.sign([statement])
    message = messages.append_trailer_lines(text, approval.as_trailer)
    new = commit_tree(repo, repo.tree_of(head), [head], message)
    move_branch(repo, "HEAD", head, new)

    lines = [f"Made {new[:7]}, which approves {count(len(commits), 'commit')} late, as {approval.signer}."]
    for commit, before in earlier.items():
        changes = changes_between(repo, commit.parent, commit.oid)
        if flaw := before.shortfall([approval], changes, may_be_exempt=False):
            lines.append(f"For {commit.oid[:7]}, yours is not enough alone: {flaw.text}.")
    lines.append(f"Land it on {trunk.name}. It changes no file, so use a merge that keeps empty commits.")
    return "\n".join(lines)


def _message(commits: list[Commit], reason: str, head: str) -> str:
    """`head` tells it from a later approval with the same words."""
    # As a quotation, no line of the reason can pass for a trailer.
    quoted = textwrap.indent(reason.strip(), "> ", lambda line: "gtd-" in line.lower())
    named = f"Seen from {head[:12]}:" + "".join(f"\n- {c.oid[:12]} {inline(c.subject)}" for c in commits)
    return f"chore: approve {count(len(commits), 'commit')} late\n\n{quoted}\n\n{named}\n"


def _commits(repo: Repo, names: Sequence[str], head: str) -> list[Commit]:
    if len(names) > MOST_LATE_COMMITS:
        raise GtdError(
            f"that is over the limit of {MOST_LATE_COMMITS} commits. Approve them in several steps."
        )
    found = {name: find_commit(repo, name) for name in names}
    for name, oid in found.items():
        if oid is None:
            raise GtdError(
                f'"{inline(name)}" is no commit here. Name each commit on its own, and not as a range.'
            )
        if not is_ancestor(repo, oid, head):
            raise GtdError(f"{oid[:7]} is not in this branch's history. Switch to a branch that has it.")
    return [repo.objects.commit(oid) for oid in dict.fromkeys(found.values()) if oid]
