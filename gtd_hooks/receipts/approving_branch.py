"""`gtd approve REF`: a receipt for each commit of a branch. Nothing of that branch is checked out or run."""

import contextlib
from functools import partial

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.publishing import (
    Branch,
    branches_under,
    find_branch,
    lacks_remote_commits,
    move_branch,
    push,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_in
from gtd_hooks.git.trunk import fork_point
from gtd_hooks.git.writing import copy_onto, is_signed
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.audit import audit_range
from gtd_hooks.receipts.confirming import confirm
from gtd_hooks.receipts.format import (
    NONE,
    BadReceipt,
    LateApproval,
    Receipt,
    Statement,
    late_approvals_in,
    parse_receipt,
    trailer_texts,
    without_receipts,
)
from gtd_hooks.receipts.judging import Audited
from gtd_hooks.receipts.policy import Policy, lockout_warnings
from gtd_hooks.receipts.signer import Signer
from gtd_hooks.receipts.trunk import Trunk, require_policy
from gtd_hooks.receipts.trusted import Editions
from gtd_hooks.referee.refusals import require_person
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, inline, labelled, shell_quote

MOST_COMMITS = 500


def approve_branch(
    repo: Repo, revision: str, named_trunk: str | None, *, is_confirmed: bool, pushes: bool
) -> str:
    require_person(repo, "gtd approve")
    branch = find_branch(repo, revision)
    trunk, policy = require_policy(repo, named_trunk, other_than=branch.name)
    signer = Signer(repo, policy, trunk.name)
    actor = signer.usual_actor()
    signer.require_role(actor)
    _require_a_way_to_publish(repo, branch, revision, pushes=pushes)
    results = _results(repo, branch, trunk, revision)
    commits = [result.commit for result in results if _lacks_approval(result, policy, signer, actor)]
    tip, lines = branch.tip, [f"{inline(revision)} needs nothing more from you."]
    if commits:
        question = f"Approve {count(len(commits), 'commit')} for {trunk.name}, as {actor}?"
        warnings = [] if named_trunk else _other_bases(repo, branch, commits[0])
        warnings += lockout_warnings(policy, Editions(repo).at(tip).policy)
        confirm(repo, signer, commits, question, warnings, is_confirmed=is_confirmed)
        receipts = signer.sign([_statement(repo, commit, actor, trunk) for commit in commits])
        tip = _rewritten(repo, results, dict(zip((commit.oid for commit in commits), receipts, strict=True)))
        if branch.ref and branch.is_local:
            move_branch(repo, branch.ref, branch.tip, tip)
        lines = [f"Approved {count(len(commits), 'commit')} as {receipts[0].signer}, up to {tip[:7]}."]
        if not repo.is_enabled("commit.gpgsign") and any(is_signed(repo, r.commit) for r in results):
            lines.append("The commits' own signatures are gone, as after a rebase.")
        results = audit_range(repo, trunk.commit, tip, [trunk.commit])
    arguments = branch.for_a_colleague or shell_quote(revision)
    arguments += f" --trunk {shell_quote(named_trunk)}" if named_trunk else ""
    lines += [*_what_is_wanted(results, arguments), *_about_late_approvals(results)]
    return "\n".join([*lines, *_publish(repo, branch, tip, pushes=pushes)])


def _other_bases(repo: Repo, branch: Branch, first: Commit) -> list[str]:
    return [
        f"Warning: {first.oid[:7]} is on {inline(name)} too, and this gives it a new id.\n"
        f"If this branch is to land there, add: --trunk {shell_quote(name)}"
        for name in branches_under(repo, branch, first.oid)[:3]
    ]


def _what_is_wanted(results: list[Audited], arguments: str) -> list[str]:
    flaws = {result.commit.oid: result.flaw for result in results if result.flaw}
    if not flaws:
        return ["It has all the approvals that it needs."]
    wanted = labelled("wanted", [f"{oid[:7]}: {flaw.text}" for oid, flaw in flaws.items()])
    fixes = (flaw.fix.replace("approve BRANCH", f"approve {arguments}") for flaw in flaws.values())
    return ["It cannot land yet:", *wanted, *dict.fromkeys(fixes)]


def _about_late_approvals(results: list[Audited]) -> list[str]:
    """A receipt on the commit that holds one does nothing for the commits that it names."""
    held: list[LateApproval] = []
    for result in results:
        with contextlib.suppress(BadReceipt):
            held += late_approvals_in(result.commit.message)
    named = " ".join(dict.fromkeys(oid[:12] for late in held for oid in late.statement.commits))
    command = f'{hints.gtd("approve")} --late {named} -m "Why"'
    return [f"It holds a late approval. To add yours, on a branch of your own: {command}"] if held else []


def _require_a_way_to_publish(repo: Repo, branch: Branch, revision: str, *, pushes: bool) -> None:
    if branch.is_local:
        require_no_operation(repo, "approving a local branch")
    if pushes and not branch.remote:
        raise GtdError(
            f"it is not known where to push {inline(revision)}. Name a remote's branch, such as origin/NAME."
        )
    if lacks_remote_commits(repo, branch):
        theirs = shell_quote(f"{branch.remote}/{branch.name}")
        raise GtdError(
            f"{theirs} has commits that your own branch of that name lacks.\n"
            f"To approve those: {hints.gtd('approve')} {theirs}\n"
            "To bring your branch up to date: git pull --rebase"
        )


def _results(repo: Repo, branch: Branch, trunk: Trunk, revision: str) -> list[Audited]:
    commits = list(map(repo.objects.commit, commits_in(repo, [branch.tip, f"^{trunk.commit}"]) or ()))
    if not commits:
        raise GtdError(
            f"{inline(trunk.name)} has all of {inline(revision)} already.\n"
            f'To approve a commit that has landed: {hints.gtd("approve")} --late COMMIT -m "Why"'
        )
    if len(commits) > MOST_COMMITS:
        raise GtdError(f"it is over the limit of {MOST_COMMITS} commits that {inline(trunk.name)} lacks.")
    if turn := next((commit for commit in commits if messages.parse_subject(commit.subject)), None):
        switch = f"git switch {shell_quote(branch.name)}" if branch.name else "check it out"
        raise GtdError(
            f"{inline(revision)} has a cycle that is not squashed: {turn.oid[:7]} is a turn.\n"
            f"Have its author finish the cycle and run gtd-squash, and then approve the result.\n"
            f"To take its review yourself, which may run its tests: {switch}, then {hints.gtd('status')}"
        )
    results = audit_range(repo, trunk.commit, branch.tip, [trunk.commit])
    for result in results:
        # A receipt is for one change on one parent.
        if result.flaw and result.commit.parents[1:] and result.flaw.kind in ("conflict", "merge"):
            raise GtdError(
                f"{result.commit.oid[:7]} cannot be approved: {result.flaw.text}.\n"
                f"Have its author run this, and then approve the result: git rebase {shell_quote(trunk.name)}"
            )
    return results


def _lacks_approval(result: Audited, policy: Policy, signer: Signer, actor: str) -> bool:
    own = (r for r in result.receipts if r.statement.actor == actor and policy.person(r) & signer.person)
    commit, is_damaged = result.commit, result.flaw is not None and result.flaw.kind == "damaged"
    # This very change has landed, so one more receipt for it would count as used too.
    has_landed = any(
        flaw.kind == "reused" and (r.statement.base, r.statement.new) == (commit.parent, commit.tree)
        for r, flaw in result.ignored
    )
    return not (commit.parents[1:] or has_landed) and (is_damaged or not any(own))


def _statement(repo: Repo, commit: Commit, actor: str, trunk: Trunk) -> Statement:
    parent = commit.parent
    old = repo.tree_of(parent)
    fork = fork_point(repo, [parent], trunk.commit) if parent else None
    return Statement(actor, NONE, parent or NONE, old, commit.tree, fork or NONE)


def _rewritten(repo: Repo, results: list[Audited], receipts: dict[str, Receipt]) -> str:
    """The new tip. A commit that gains nothing, and has nothing new under it, keeps its id."""
    copies: dict[str, str] = {}
    for commit in (result.commit for result in results):
        parents = [copies.get(parent, parent) for parent in commit.parents]
        if commit.oid in receipts or tuple(parents) != commit.parents:
            copies[commit.oid] = copy_onto(
                repo, commit, parents, partial(_with_receipt, receipts.get(commit.oid))
            )
    return copies[results[-1].commit.oid]


def _with_receipt(receipt: Receipt | None, message: str) -> str:
    """A damaged receipt fails its commit, so such a one is dropped. So are the oldest, past the limit."""
    if receipt is None:
        return message
    texts, intact = trailer_texts(message), []
    for text in texts:
        with contextlib.suppress(BadReceipt):
            old = parse_receipt(text)
            intact += [old] if ssh.is_intact(old.signature, old.statement.signed_text) else []
    kept: list[Receipt] = []
    if len(intact) < len(texts) or len(texts) >= MOST_RECEIPTS:
        message, kept = without_receipts(message), intact[1 - MOST_RECEIPTS :]
    lines = [line for one in [*kept, receipt] for line in one.as_trailer]
    return messages.append_trailer_lines(message if message.strip() else "(no message)", lines)


def _publish(repo: Repo, branch: Branch, tip: str, *, pushes: bool) -> list[str]:
    if not branch.remote:
        return (
            []
            if branch.is_local or tip == branch.tip
            else [f"No branch has that commit yet. To keep it: git branch NAME {tip}"]
        )
    if tip == branch.lease:
        return []
    command = "git " + " ".join(map(shell_quote, branch.push_arguments(tip)))
    taking_up = ["The author then takes it up with: git pull --rebase"] if branch.lease else []
    if not pushes:
        return [f"To publish it: {command}", *taking_up]
    if failure := push(repo, branch, tip):
        raise GtdError(
            f"your approval is signed, but the push failed:\n{failure}\n"
            "If the branch has moved, run git fetch and approve it again.\n"
            f"To try the same push again: {command}"
        )
    return [f"Pushed it to {branch.remote}/{branch.name}.", *taking_up]
