"""When a change to the rules counts: once it has passed, and so has the rest of its approval."""

from dataclasses import dataclass

from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.receipts.format import NONE, Receipt
from gtd_hooks.receipts.judging import Audited, CommitJudge
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.receipts.series import Rest


@dataclass(frozen=True, eq=False)
class _Begun:
    """A change to the rules that has passed by `policy`, with the commits that each receipt waits for."""

    commit: Commit
    policy: Policy
    rests: dict[Receipt, Rest]


class RuleChanges:
    """It is told of each commit after its parents."""

    def __init__(self, judge: CommitJudge) -> None:
        self._judge, self._view, self._editions = judge, judge.view, judge.editions
        # The commits whose set-up files hold a change that did not pass, each with the commit that made it.
        self._tainted: dict[str, str] = {}
        self._begun: dict[str, _Begun] = {}
        # For a commit, the changes in its history whose approvals go on after it.
        self._unfinished: dict[str, set[_Begun]] = {}

    def begin(self, passed: Audited, policy: Policy) -> None:
        commit, goes_on = passed.commit, any(one.statement.next != NONE for one in passed.receipts)
        if goes_on and self._judge.bears_on_the_rules(commit):
            rests = {one: self._judge.rest_of(one.statement, commit, policy) for one in passed.receipts}
            self._begun[commit.oid] = _Begun(commit, policy, rests)

    def note(self, result: Audited) -> None:
        commit = result.commit
        has_bad_change = result.flaw and self._editions.changed_by(commit)
        self._tainted.pop(commit.oid, None)
        if cause := self._taint_under(commit) or (has_bad_change and commit.oid):
            self._tainted[commit.oid] = cause
        begun = self._unfinished_under(commit).union(filter(None, [self._begun.get(commit.oid)]))
        self._unfinished[commit.oid] = {change for change in begun if not self._is_whole(change, commit.oid)}

    def count_at(self, oid: str) -> bool:
        """Whether all the changes in the history of this commit count."""
        return not (oid in self._tainted or self._unfinished.get(oid))

    def advanced(self, trusted: str, commit: Commit) -> str:
        """A commit that has the rules of `trusted`, and those of `commit` as far as they count."""
        view, editions, sides = self._view, self._editions, commit.parents[1:]
        if commit.oid in self._tainted:
            return trusted
        # A branch may start in the middle of an approval that has ended on the trunk.
        if not all(self._is_whole(change, trusted) for change in self._unfinished[commit.oid]):
            brings_rules = sides and self.count_at(sides[0]) and editions.changed_by(commit)
            both = editions.combined(trusted, sides[0]) if brings_rules else trusted
        elif trusted in commit.parents or (
            (sides or self._unfinished_under(commit)) and is_ancestor(view, trusted, commit.oid)
        ):
            both = commit.oid
        elif self._unfinished_under(commit) or editions.changed_by(commit):
            both = editions.combined(trusted, commit.oid)
        else:
            return trusted
        # After a config that does not load, the last that did holds.
        return both if editions.at(both).config else trusted

    def halfway(self, trusted: str, commit: Commit) -> str | None:
        """A commit that also has the changes under `commit` whose approvals have not ended, if any."""
        if self._taint_under(commit) or not self._unfinished_under(commit):
            return None
        both = self._editions.combined(trusted, commit.parents[0])
        return both if self._editions.at(both).config else None

    def which_rules_held(self, commit: Commit) -> str | None:
        """In words, if a change under `commit` does not count, or not yet."""
        if cause := self._taint_under(commit):
            return f"The rules are from before {cause[:7]}, which changes them and has not passed"
        if changes := sorted(change.commit.oid for change in self._unfinished_under(commit)):
            both = f"The rules from before and after {changes[0][:7]} both hold until its approval ends"
            return f"{both}. To avoid that, approve and land that commit first"
        return None

    def were_approved_with(self, commit: Commit) -> bool:
        """Whether it is a part of each approval that it lies in the middle of."""
        return all(self._is_whole(one, commit.oid, or_has_it=True) for one in self._unfinished_under(commit))

    def _is_whole(self, change: _Begun, oid: str, *, or_has_it: bool = False) -> bool:
        """Enough of its approvals must have ended by `oid`. A spare one cannot hold the change back."""
        ended = [
            receipt
            for receipt, rest in change.rests.items()
            if not rest.ends
            or (or_has_it and oid in rest.commits)
            or any(is_ancestor(self._view, end, oid) for end in rest.ends)
        ]
        paths = changes_between(self._view, change.commit.parent, change.commit.oid)
        return not change.policy.shortfall(ended, paths, may_be_exempt=False)

    def _taint_under(self, commit: Commit) -> str | None:
        return next(filter(None, map(self._tainted.get, commit.parents)), None)

    def _unfinished_under(self, commit: Commit) -> set[_Begun]:
        return {change for parent in commit.parents for change in self._unfinished.get(parent, ())}
