"""`gtd approve REF`: a receipt for each commit of a branch. Nothing of that branch is checked out or run."""

from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile

from gtd_hooks.config.approvals import MOST_RECEIPTS
from gtd_hooks.git.commits import copy_onto, is_signed
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.publishing import (
    Branch,
    branches_under,
    find_branch,
    lacks_remote_commits,
    move_branch,
    push,
    push_arguments,
)
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.trunk import fork_point
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.approvable import (
    require_approvable,
    require_it_could_pass,
    require_it_would_count,
    require_known_keys,
    require_no_other_target,
    require_none_has_landed,
    require_the_push_drops_none,
)
from gtd_hooks.receipts.audit import audit_range
from gtd_hooks.receipts.format import (
    DEFAULT_BRANCH,
    NONE,
    Receipt,
    Statement,
    readable_late_approvals,
    readable_receipts,
    trailer_texts,
    without_receipts,
)
from gtd_hooks.receipts.judging import APPROVED, CARRIER, Audited, Scope
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.rules import (
    Editions,
    Trunk,
    likely_trunks,
    require_policy,
    target_in_words,
    target_of,
    warnings_on_new_rules,
)
from gtd_hooks.receipts.signer import Signer, confirm
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, inline, labelled, shell_quote


def approve_branch(
    repo: Repo, revision: str | None, named_trunk: str | None, *, is_confirmed: bool, pushes: bool
) -> str:
    """With no `revision`, the current branch."""
    name, branch = revision or repo.branch_name() or "HEAD", find_branch(repo, revision or "HEAD")
    trunk, policy = require_policy(repo, named_trunk, other_than=branch.name)
    signer = Signer(repo, policy, trunk.name)
    actor = signer.usual_actor()
    signer.require_role(actor)
    _require_a_way_to_publish(repo, branch, name, pushes=pushes)
    scope = _scope(repo, branch, trunk)
    require_approvable(repo, branch, replace(trunk, commit=scope.left), name)
    results = audit_range(repo, scope)
    require_none_has_landed(repo, scope, results, trunk)
    require_the_push_drops_none(repo, branch, scope, trunk)
    rehearsal = require_it_could_pass(repo, scope, results, trunk)
    if not named_trunk:
        require_no_other_target(results)
    lacking = [result.commit for result in results if _lacks_approval(result, policy, signer, actor)]
    lines = [f"{inline(name)} needs nothing more from you."]
    if commits := _to_sign(repo, results, lacking, trunk):
        require_known_keys(repo, scope, results, policy)
        require_it_would_count(repo, rehearsal, commits, actor)
        what = f"{count(len(commits), 'commit')} for {target_in_words(scope.targets[0])}"
        warnings = [] if named_trunk else _other_bases(repo, branch, commits[0])
        warnings += warnings_on_new_rules(repo, policy, branch.tip)
        warnings += _lost_receipts(results, commits, signer)
        confirm(repo, signer, commits, f"Approve {what}, as {actor}?", warnings, is_confirmed=is_confirmed)
        receipts = signer.sign(_statements(repo, commits, actor, scope))
        scope = replace(scope, tip=_rewrite(repo, branch, results, dict(zip(commits, receipts, strict=True))))
        lines = [f"Approved {what}, as {receipts[0].signer}, up to {scope.tip[:7]}."]
        lines += _lost_signatures(repo, results)
        results = audit_range(repo, scope)
    where = f" --trunk {shell_quote(named_trunk)}" if named_trunk else ""
    lines += _what_is_wanted(results, (branch.for_a_colleague or shell_quote(name)) + where)
    return "\n".join(
        [*lines, *_about_late_approvals(results, where), *_publish(repo, branch, scope.tip, pushes=pushes)]
    )


def _scope(repo: Repo, branch: Branch, trunk: Trunk) -> Scope:
    target = target_of(repo, trunk, branch.name)
    is_the_trunk = branch.is_local and trunk.ref == branch.ref
    left = _last_approved(repo, branch.tip, target) if is_the_trunk else trunk.commit
    # A backport rests on the default branch, which may also have revoked a key.
    default = [] if target == DEFAULT_BRANCH else likely_trunks(repo, branch.name)[:1]
    return Scope(left, branch.tip, [left, *(main.commit for main in default)], [target])


def _last_approved(repo: Repo, tip: str, target: str) -> str:
    """With no remote, work may lie on the trunk itself. It begins after this commit."""
    editions = Editions(repo)
    line = [c.oid for c in takewhile(lambda c: editions.at(c.oid).policy, repo.objects.history(tip))]
    last = line[-1]
    for result in audit_range(repo, Scope(last, tip, [tip], [target])):
        if result.flaw and result.receipts:
            break  # It waits for a further approver.
        if result.status in (APPROVED, CARRIER) and result.commit.oid in line:
            last = result.commit.oid
    return last


def _lost_signatures(repo: Repo, results: list[Audited]) -> list[str]:
    are_lost = not repo.is_enabled("commit.gpgsign") and any(is_signed(repo, r.commit) for r in results)
    return ["The commits' own signatures are gone, as after a rebase."] if are_lost else []


def _lost_receipts(results: list[Audited], commits: list[Commit], signer: Signer) -> list[str]:
    return [
        f"Warning: {result.commit.oid[:7]} loses a receipt of {inline(old.signer)}, which does not count."
        for result in results
        if result.commit in commits
        for old in readable_receipts(result.commit.message)
        if old not in _worth_keeping(result) and old.signer.lower() not in signer.person
    ]


def _worth_keeping(result: Audited) -> list[Receipt]:
    """Any other would mislead, or is for another branch."""
    elsewhere = [old for old, flaw in result.ignored if flaw.kind == "target"]
    return [old for old in result.real if old not in elsewhere]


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


def _about_late_approvals(results: list[Audited], where: str) -> list[str]:
    """A receipt on the commit that holds one does nothing for the commits that it names."""
    held = [late for result in results for late in readable_late_approvals(result.commit.message)]
    named = " ".join(dict.fromkeys(oid[:12] for late in held for oid in late.statement.commits))
    command = f'{hints.gtd("approve")} --late {named}{where} -m "Why"'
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


def _lacks_approval(result: Audited, policy: Policy, signer: Signer, actor: str) -> bool:
    own = (r for r in result.receipts if r.statement.actor == actor and policy.person(r) & signer.person)
    needs_mending = result.flaw is not None and result.flaw.kind in ("damaged", "message")
    return not result.commit.parents[1:] and (needs_mending or not any(own))


def _to_sign(repo: Repo, results: list[Audited], lacking: list[Commit], trunk: Trunk) -> list[Commit]:
    """Those that lack the approval, and all that rest on them: a later commit may mend an earlier one."""
    reached = {commit.oid for commit in lacking}
    for commit in (result.commit for result in results):
        if reached.intersection(commit.parents):
            reached.add(commit.oid)
    commits = [r.commit for r in results if r.commit.oid in reached and not r.commit.parents[1:]]
    for earlier, later in pairwise(commits):
        if later.parent != earlier.oid and not is_ancestor(repo, earlier.oid, later.oid):
            raise GtdError(
                f"{earlier.oid[:7]} and {later.oid[:7]} lie side by side, so either could land alone.",
                f"Have the author run this, and approve the result: git rebase {shell_quote(trunk.name)}",
            )
    return commits


def _statements(repo: Repo, commits: list[Commit], actor: str, scope: Scope) -> list[Statement]:
    statements, following = [], NONE
    for commit in reversed(commits):
        parent, old = commit.parent, repo.tree_of(commit.parent)
        fork = (parent and fork_point(repo, [parent], scope.left)) or NONE
        statements.append(
            Statement(actor, parent or NONE, old, commit.tree, fork, scope.targets[0], following)
        )
        # An empty commit mends nothing, and a forge's rebase may drop it.
        if old != commit.tree:
            following = statements[-1].digest
    return statements[::-1]


def _rewrite(repo: Repo, branch: Branch, results: list[Audited], receipts: dict[Commit, Receipt]) -> str:
    """Returns the new tip. A commit that gains nothing, and has nothing new under it, keeps its id."""
    copies: dict[str, str] = {}
    for result in results:
        commit, receipt = result.commit, receipts.get(result.commit)
        parents = [copies.get(parent, parent) for parent in commit.parents]
        if receipt or tuple(parents) != commit.parents:
            copies[commit.oid] = copy_onto(repo, commit, parents, partial(_with_receipt, receipt, result))
    if branch.ref and branch.is_local:
        move_branch(repo, branch.ref, branch.tip, copies[branch.tip])
    return copies[branch.tip]


def _with_receipt(receipt: Receipt | None, result: Audited, message: str) -> str:
    """It replaces the signer's own stale ones. Misleading ones go too, and the oldest past the limit."""
    if receipt is None:
        return message
    stale = [old for old, _ in result.ignored if old.signer == receipt.signer]
    kept = [old for old in _worth_keeping(result) if old not in stale]
    lines = [line for one in [*kept[1 - MOST_RECEIPTS :], receipt] for line in one.as_trailer]
    if trailer_texts(message):
        message = without_receipts(message)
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
    command = "git " + " ".join(map(shell_quote, push_arguments(repo, branch, tip)))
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
