"""`gtd verify --receipts`: every commit of a range is approved, exempt, or a merge that adds nothing.

This walks the range, and chooses the rules by which each commit is judged.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import commits_in, excluded_refs, is_ancestor, range_ends
from gtd_hooks.git.sealed import merge_commits, sealed_view
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import LateApproval, trailer_texts
from gtd_hooks.receipts.judging import APPROVED, FAILED, Audited, CommitJudge, Scope
from gtd_hooks.receipts.policy import Flaw, Policy
from gtd_hooks.receipts.rule_changes import RuleChanges
from gtd_hooks.receipts.rules import branch_named, is_default_branch, likely_trunks, named_trunk
from gtd_hooks.receipts.same_change import needs_a_driver
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import shell_quote

_LOOKAHEAD = 2
# The kinds of flaw that other rules could mend.
_OF_RULES = ("missing", "count", "owner", "signer", "role")


def audit(
    repo: Repo, revisions: Sequence[str], named_trunks: Sequence[str], targets: Sequence[str]
) -> tuple[str, list[Audited]]:
    """The range's name, and its commits, each after its parents."""
    trunks = [named_trunk(repo, name) for name in named_trunks] or likely_trunks(repo)
    name = " ".join(revisions)
    # On the trunk itself, that range would be empty and always pass.
    if not revisions and trunks and trunks[0].ref != (repo.branch() or ""):
        name, revisions = f"{trunks[0].name}..HEAD", [f"{trunks[0].commit}..HEAD"]
    left, tip = _ends(repo, revisions, name)
    if not named_trunks:
        # One at which the range starts is surely the one that is meant.
        trunks = sorted(trunks, key=lambda trunk: trunk.commit != left)[:1]
    targets = targets or _likely_targets(repo, revisions, named_trunks)
    scope = Scope(left, tip, [trunk.commit for trunk in trunks], targets)
    results = audit_range(repo, scope)
    _fit_the_fixes(repo, scope, results)
    return name, results


def _ends(repo: Repo, revisions: Sequence[str], name: str) -> tuple[str, str]:
    if revisions and (ends := range_ends(repo, revisions)):
        return ends
    need = "--receipts needs a range whose left end is a commit that you trust, such as origin/main..HEAD."
    unknown = f'"{name}" is none here. If it names a branch that this clone lacks: git fetch'
    raise GtdError(need, *([unknown] if name else []))


def _fit_the_fixes(repo: Repo, scope: Scope, results: list[Audited]) -> None:
    """To the branch that the range is for, and to whether the commit has landed."""
    release = next((name for name in scope.targets if not is_default_branch(repo, name)), None)
    where = f" --trunk {shell_quote(_as_fetched(repo, release))}" if release else ""
    names = [release, *scope.targets, *(branch_named(repo, one.ref or "") for one in likely_trunks(repo))]
    trunk_name = shell_quote(_as_fetched(repo, next(filter(None, names), "main")))
    landed_on = [] if scope.is_the_gate else scope.trunks
    for result in results:
        if flaw := result.flaw:
            oid, fix = result.commit.oid, flaw.fix.replace("approve BRANCH", f"approve BRANCH{where}")
            fix = fix.replace(" TRUNK", f" {trunk_name}")
            if flaw.kind != "rules" and any(is_ancestor(repo, oid, trunk) for trunk in landed_on):
                fix = f'It has landed. To approve it late: gtd approve --late {oid[:12]}{where} -m "Why"'
            result.flaw = replace(flaw, fix=fix)


def _as_fetched(repo: Repo, branch: str) -> str:
    return f"origin/{branch}" if repo.resolve(f"refs/remotes/origin/{branch}") else branch


def _likely_targets(repo: Repo, revisions: Sequence[str], named_trunks: Sequence[str]) -> list[str]:
    """The branch at the range's left end. If that is a bare commit, the branches that --trunk names."""
    left = excluded_refs(repo, revisions)
    return list(filter(None, (branch_named(repo, name) for name in left or named_trunks)))


def audit_range(repo: Repo, scope: Scope) -> list[Audited]:
    if repo.shallow_commits() or repo.is_partial:
        fix = "git fetch --unshallow" if repo.shallow_commits() else "clone it without --filter"
        raise GtdError(f"receipts need the whole history, and this clone lacks some. To get it: {fix}")
    with sealed_view(repo) as view, ThreadPoolExecutor(_LOOKAHEAD) as pool:
        results = _Audit(CommitJudge(view, scope, pool)).run()
        explain_doubles(view, results)
        return results


class _Audit:
    def __init__(self, judge: CommitJudge) -> None:
        self._judge, self._view, self._editions = judge, judge.view, judge.editions
        self._left, self._tip = left, tip = judge.scope.left, judge.scope.tip
        in_range = commits_in(self._view, [tip, f"^{left}"]) or []
        self._waiting = set(in_range)
        self._late = LateApprovals(judge, in_range, left, self._line_to(tip))
        self._done: dict[str, Audited] = {}
        self._changes = RuleChanges(judge)

    def run(self) -> list[Audited]:
        edition = self._editions.at(self._left)
        if edition.policy is None:
            raise GtdError(
                f"the range's left end, {self._left[:7]}, {edition.problem}\n"
                f"The rules come from there. Land the result of `{hints.gtd('init --approvals')}` first, "
                "and start the range at that commit or later."
            )
        if not self._waiting:
            return []
        self._judge.read_history()
        # Lines of first parents, each waiting for those that it merges in. They nest too deep to recurse.
        lines = [self._walk(self._tip, self._left)]
        while lines:
            if side := next(lines[-1], None):
                lines.append(self._walk(*side))
            else:
                lines.pop()
        if self._waiting:
            raise GtdError(
                f"git reaches {min(self._waiting)[:7]} in this range, and we do not. Try: git fsck"
            )
        last, has_landed = self._done[self._tip], self._judge.has_landed(self._tip)
        if not (last.flaw or has_landed) and (flaw := self._landing_flaw(edition.policy)):
            last.status, last.flaw = FAILED, flaw
        return list(self._done.values())

    def _line_to(self, tip: str) -> list[Commit]:
        """The first parents that are still to be judged, oldest first."""
        history = self._view.objects.history(tip)
        return list(takewhile(lambda commit: commit.oid in self._waiting, history))[::-1]

    def _walk(self, tip: str, trusted: str) -> Iterator[tuple[str, str]]:
        """Judge first parents by the rules at `trusted`, with each change to them that has come to count.

        What a merge brings in is judged by the rules that it lands on, however old its own base is.
        """
        line = self._line_to(tip)
        for number, commit in enumerate(line):
            for later in line[number + _LOOKAHEAD : number + _LOOKAHEAD + 1]:
                self._judge.start_on(later, self._editions.at(trusted).policy)
            yield from ((side, trusted) for side in commit.parents[1:])
            self._waiting.remove(commit.oid)
            self._done[commit.oid] = self._verdict(commit, trusted)
            if commit.parents[1:]:
                self._judge_again(line[:number], commit, trusted)
            self._changes.note(self._done[commit.oid])
            trusted = self._changes.advanced(trusted, commit)

    def _judge_again(self, earlier: list[Commit], merge: Commit, trusted: str) -> None:
        """The trunk may be what was merged in. Our own line has then landed by its newer rules."""
        side = merge.parents[1]
        if not (self._changes.count_at(side) and self._editions.changed_by(merge)):
            return
        own = set(commits_in(self._view, [merge.parents[0], f"^{side}"]) or ())
        trusted = self._editions.combined(trusted, side)
        for commit in earlier:
            if commit.oid in own and self._done[commit.oid].flaw:
                result = self._verdict(commit, trusted)
                if not result.flaw:
                    self._done[commit.oid] = replace(result, passed_by=merge.oid)
            if commit.oid in own:
                self._changes.note(self._done[commit.oid])
                trusted = self._changes.advanced(trusted, commit)

    def _verdict(self, commit: Commit, trusted: str) -> Audited:
        """In the middle of an approval that changes the rules, both the old and the new ones hold."""
        newer = self._changes.halfway(trusted, commit)
        result = self._by_the_rules_at(newer or trusted, commit)
        # Up to 0.4, only the new ones held. They still do for a landed part of that approval.
        if newer and not result.flaw:
            is_settled = self._judge.has_landed(commit.oid) and self._changes.were_approved_with(commit)
            result = result if is_settled else self._by_the_rules_at(trusted, commit)
        if result.flaw and result.flaw.kind in _OF_RULES and (why := self._changes.which_rules_held(commit)):
            result.flaw = replace(result.flaw, text=f"{result.flaw.text}. {why}")
        return result

    def _by_the_rules_at(self, trusted: str, commit: Commit) -> Audited:
        edition = self._editions.at(trusted)
        if edition.policy is None:
            text = f"it cannot be judged: {trusted[:7]}, whose rules apply, {edition.problem}"
            return Audited(
                commit, FAILED, flaw=Flaw("rules", text, "Start the range after the rules are back.")
            )
        result = self._judge.judge(commit, edition.policy)
        if result.status == APPROVED and self._judge.enrols_a_revoked_key(result, trusted, edition.policy):
            text = "it enrols a key that has been revoked since this was approved"
            result = Audited(
                commit, FAILED, flaw=Flaw("reused", text, "Rebase it, and have it approved again.")
            )
        if result.flaw:
            result = self._late.mend(result, edition.policy)
        if not self._judge.has_landed(commit.oid):
            result = self._judge.at_the_gate(result, edition.policy)
        if not result.flaw:
            self._changes.begin(result, edition.policy)
        return result

    def _landing_flaw(self, policy: Policy) -> Flaw | None:
        """The merge or the rebase that would land the range is not in it yet."""
        ends, merges = (self._left, self._tip), self._judge.merges(policy)
        landed = self._editions.at(self._editions.combined(*ends))
        if landed.config is None:
            fix = f"Mend it first, or no later change could pass. To check it: {hints.gtd('lint')}"
            return Flaw("rules", f"the result {landed.problem}", fix)
        is_behind = not is_ancestor(self._view, *ends)
        merged = merge_commits(self._view, ends) if is_behind else None
        if merged and merged.is_clean:
            flaw = merges.carried_by_merging(ends, merged.tree) or merges.dropped_by_rebasing(
                *ends, merged.tree
            )
            if flaw:
                return flaw
        elif merged and (flaw := needs_a_driver(self._view, self._left, merged)):
            return flaw
        has_merges = any(result.commit.parents[1:] for result in self._done.values())
        return merges.carried_by_rebasing(*ends) if is_behind or has_merges else None


# The late approvals in a range, and whether they are enough for a commit that has failed.


class LateApprovals:
    """`commits` are those after `left`. `main_line` are the first parents among them, oldest first."""

    def __init__(self, judge: CommitJudge, commits: list[str], left: str, main_line: list[Commit]) -> None:
        self._judge, self._view, self._left, self._main_line = judge, judge.view, left, main_line
        # For a commit, the late approvals that name it, each with the commit that carries it.
        self._naming: dict[str, list[tuple[LateApproval, Commit]]] = {}
        for oid in reversed(commits):
            for approval in judge.late_approvals(oid):
                # A merge may only quote one.
                if len((carrier := self._view.objects.commit(oid)).parents) == 1:
                    for named in approval.statement.commits:
                        self._naming.setdefault(named, []).append((approval, carrier))

    def mend(self, failed: Audited, before: Policy) -> Audited:
        """The signers must count before the commit and now, so that it cannot enrol its own approver."""
        commit, good, flaw = failed.commit, [], None
        if commit.oid not in self._naming:
            return failed
        for approval, carrier in self._naming[commit.oid]:
            flaws = (
                self._judge.flaw_in(approval, carrier.oid, p) for p in [before, *self._policies_at(carrier)]
            )
            if own_flaw := next(filter(None, flaws), None):
                flaw = own_flaw
            else:
                good.append(approval)
        if good:
            flaw = before.shortfall(
                good, changes_between(self._view, commit.parent, commit.oid), may_be_exempt=False
            )
        if flaw:
            return replace(failed, flaw=replace(flaw, text=f"its late approval is not enough: {flaw.text}"))
        self._judge.note_use(commit.oid)
        return Audited(commit, APPROVED, late=good)

    def _policies_at(self, carrier: Commit) -> list[Policy]:
        """The rules where it has landed, whether or not they have passed."""
        view, line, editions = self._view, self._main_line, self._judge.editions
        landing = line[bisect_left(line, True, key=lambda commit: is_ancestor(view, carrier.oid, commit.oid))]
        places = [editions.combined(landing.parent or self._left, carrier.parents[0])]
        if not is_ancestor(view, self._left, landing.oid):
            places.append(self._left)
        return [policy for place in places if (policy := editions.at(place).policy)]


# A `git pull` that merges keeps the author's own commits beside their approved copies. This names that.


def explain_doubles(view: Repo, results: list[Audited]) -> None:
    """Rewords faults, and changes no verdict."""
    merges = [result.commit for result in results if result.commit.parents[1:]]
    alike: dict[tuple[str, str], list[Audited]] = {}
    for result in results if merges else ():
        if len(result.commit.parents) == 1:
            alike.setdefault((view.tree_of(result.commit.parent), result.commit.tree), []).append(result)
    for twins in alike.values():
        by_receipts = sorted((twin.commit for twin in twins), key=lambda c: len(trailer_texts(c.message)))
        own, copy = by_receipts[0], by_receipts[-1]
        side = own is not copy and trailer_texts(copy.message) and _side_with(view, merges, copy.oid, own.oid)
        for twin in twins:
            if side and twin.flaw:
                text = f"a git pull or a merge has kept {own.oid[:7]} and its approved copy {copy.oid[:7]}"
                fix = f"To keep only the approved commits, the author runs: git rebase {side[:12]}"
                twin.flaw, twin.is_double = replace(twin.flaw, text=text, fix=fix), True


def _side_with(view: Repo, merges: list[Commit], one: str, other: str) -> str | None:
    """Of the first merge that has both commits, the parent that has only `one`."""
    joining = next((m for m in merges if all(is_ancestor(view, oid, m.oid) for oid in (one, other))), None)
    sides = (side for side in (joining.parents if joining else ()) if not is_ancestor(view, other, side))
    return next((side for side in sides if is_ancestor(view, one, side)), None)
