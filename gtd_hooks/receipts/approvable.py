"""What `gtd approve REF` refuses, before anyone is shown a commit or asked to sign."""

import os
from dataclasses import replace
from functools import cache
from itertools import chain

from gtd_hooks.git.publishing import Branch
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_in, has_changed_word, is_ancestor
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts import ssh
from gtd_hooks.receipts.audit import audit_range
from gtd_hooks.receipts.format import DEFAULT_BRANCH, Approval, readable_late_approvals, readable_receipts
from gtd_hooks.receipts.judging import Audited, Scope
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.rules import Trunk, homes_of, target_in_words
from gtd_hooks.receipts.signer import Signer
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline, shell_quote

MOST_COMMITS = 500


def require_approvable(repo: Repo, branch: Branch, trunk: Trunk, revision: str) -> None:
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


def require_none_has_landed(repo: Repo, scope: Scope, results: list[Audited], trunk: Trunk) -> None:
    """Approving gives a commit a new id, which would rewrite the branch that has it, or part from it."""
    homes = cache(lambda target: homes_of(repo, target, trunk))
    lacked_by = cache(lambda home: set(commits_in(repo, [scope.tip, f"^{home.commit}"]) or ()))
    for commit in (result.commit for result in reversed(results)):
        targets = [DEFAULT_BRANCH, *scope.targets, *_targets(commit)]
        for home in (home for target in targets for home in homes(target)):
            if commit.oid not in lacked_by(home):
                onto = shell_quote(trunk.name)
                raise GtdError(
                    f"{commit.oid[:7]} has landed on {inline(home.name)}, and approving would rewrite it.",
                    f"Copy each commit that {inline(trunk.name)} needs, and approve the copies:",
                    f"  git switch --no-track -c NEW {onto} && git cherry-pick {commit.oid[:12]}",
                    f"  {hints.gtd('approve')} NEW --trunk {onto}",
                )


def require_the_push_drops_none(repo: Repo, branch: Branch, scope: Scope, trunk: Trunk) -> None:
    """After an amend or a rebase of a protected branch, the lease would let the push replace it."""
    dropped = commits_in(repo, [branch.lease, f"^{branch.tip}"]) if branch.lease else None
    if not dropped:
        return
    targets = {DEFAULT_BRANCH, *scope.targets}.union(*(_targets(repo.objects.commit(oid)) for oid in dropped))
    theirs, homes = f"{branch.remote}/{branch.name}", (homes_of(repo, target, trunk) for target in targets)
    if any(home.ref == f"refs/remotes/{theirs}" for home in chain([trunk], *homes)):
        raise GtdError(
            f"{dropped[0][:7]} has landed on {inline(theirs)}, and a push of your branch would remove it.",
            f"Put your work on top of it: git rebase {shell_quote(theirs)}",
        )


def require_it_could_pass(repo: Repo, scope: Scope, results: list[Audited], trunk: Trunk) -> list[Audited]:
    """Returns the rehearsal."""
    rebase = f"Have its author run this, and then approve the result: git rebase {shell_quote(trunk.name)}"
    for result in results:
        oid = result.commit.oid
        if result.flaw and result.is_double:
            raise GtdError(f"this cannot be approved: {result.flaw.text}.", result.flaw.fix)
        # Beside the commit that used its receipt, it is a backport or a leftover. Only after it is it new.
        used = next((flaw for _, flaw in result.ignored if flaw.kind == "reused"), None)
        if used and not is_ancestor(repo, scope.left, oid):
            fix = "If this is a protected branch, leave it as it is. Otherwise a rebase drops that commit."
            raise GtdError(f"{oid[:7]} cannot be approved: {used.text}.", fix, rebase)
    rehearsal = audit_range(repo, replace(scope, is_rehearsal=True))
    for result in rehearsal:
        if flaw := result.flaw:
            fix = flaw.fix if flaw.kind in ("rules", "message") else rebase
            raise GtdError(f"{result.commit.oid[:7]} cannot be approved: {flaw.text}.", fix)
    return rehearsal


def require_known_keys(repo: Repo, scope: Scope, results: list[Audited], policy: Policy) -> None:
    """Approving removes a receipt whose key is not listed. One that never was may be a new colleague's."""
    path, targets = os.path.relpath(policy.signers_path, repo.root), (DEFAULT_BRANCH, *scope.targets)
    for result in results:
        for old in (old for old, flaw in result.ignored if flaw.kind == "signer"):
            key, could_count = ssh.key_of(old.signature), old.statement.target in targets
            if could_count and not has_changed_word(repo, [scope.tip, *scope.trunks], path, key):
                raise GtdError(
                    f"{result.commit.oid[:7]} has a receipt of {inline(old.signer)}, whose key is not known.",
                    "If that key was added lately, bring the trunk up to date with: git fetch --all",
                    "Otherwise have the author remove that trailer from the message.",
                )


def require_it_would_count(repo: Repo, rehearsal: list[Audited], commits: list[Commit], actor: str) -> None:
    """An earlier commit of the branch may take away the signer's key or role."""
    policies = {result.commit.oid: result.policy for result in rehearsal}
    first_under = {policies[commit.oid]: commit for commit in reversed(commits)}
    for policy in filter(None, first_under):
        try:
            Signer(repo, policy, "the branch").require_role(actor)
        except GtdError:
            oid = first_under[policy].oid[:7]
            raise GtdError(
                f"you cannot approve {oid}, since an earlier commit takes away your key or your role.",
                "Approve and land that change to the rules first, or have another person approve the branch.",
            ) from None


def require_no_other_target(results: list[Audited]) -> None:
    for commit in (result.commit for result in results):
        for target in _targets(commit):
            if target != DEFAULT_BRANCH:
                raise GtdError(
                    f"{commit.oid[:7]} has an approval for {target_in_words(target)}.",
                    "Say which branch you approve for, with: --trunk REF",
                )


def _targets(commit: Commit) -> list[str]:
    approvals: list[Approval] = [*readable_receipts(commit.message), *readable_late_approvals(commit.message)]
    return [approval.statement.target for approval in approvals]
