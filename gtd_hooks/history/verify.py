"""`gtd verify`: which commits it checks, and what their replay proves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from gtd_hooks.config.faults import display_path
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.trunk import merge_targets, trunks
from gtd_hooks.history.cycles import History, Line
from gtd_hooks.history.past_commits import UNPROVEN
from gtd_hooks.history.replay import ASSUMED_CONFIG, Replay
from gtd_hooks.history.trail import BROKEN_OFF, UNDER_WAY, Entry, Finding, Trail
from gtd_hooks.machine import messages
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, inline

_UNSHALLOW = "To fetch the rest: git fetch --unshallow"


@dataclass(frozen=True)
class CommitRange:
    name: str
    lines: list[Line]
    # The old tip, where the latest cycle is no longer on the branch.
    squashed_tip: str | None = None


def select(history: History, revisions: Sequence[str]) -> CommitRange:
    repo = history.repo
    if revisions:
        return CommitRange(" ".join(revisions), history.lines_through(history.commits_in(revisions)))
    if pushed := _being_pushed(repo):
        return CommitRange("the commits being pushed", history.lines_through(history.commits_in(pushed)))
    head, bases = repo.head(), {trunk.name: trunk.ref for trunk in merge_targets(repo)}
    if head and bases and (own := history.commits_in([head, *(f"^{ref}" for ref in bases.values())])):
        return CommitRange(f"{', '.join(bases)}..HEAD", history.lines_through(own))
    latest = history.latest(head)
    if isinstance(latest, Line):
        return CommitRange("the latest cycle", [latest])
    return CommitRange("the latest cycle", [], history.end_of(latest) if latest else None)


def _being_pushed(repo: Repo) -> list[str]:
    """What pre-commit says of a push. It gives no range when the push includes the root commit."""
    old, new = (repo.environment.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    tip = new or repo.environment.get("PRE_COMMIT_LOCAL_BRANCH")
    if not tip:
        return []
    # After a rebase, the range would hold what others put on the main branch.
    remote = repo.environment.get("PRE_COMMIT_REMOTE_NAME")
    published = [trunk.ref for trunk in trunks(repo) if trunk.remote and trunk.remote == remote]
    return [tip, *(f"^{ref}" for ref in [old, *published] if ref)]


@dataclass
class Verification:
    """`findings` are oldest first. `state` is where a cycle is under way, if one is."""

    range: str
    strict: bool
    turns: int = 0
    cycles: int = 0
    state: str | None = None
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_fault]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.is_fault]

    @property
    def ok(self) -> bool:
        return not (self.findings if self.strict else self.faults)

    def lines(self) -> list[str]:
        lines = []
        for commit, findings in groupby(self.findings, lambda finding: finding.commit):
            lines.append(inline(commit.label))
            for finding in findings:
                lines.append(f"  {'FAULT' if finding.is_fault else 'note':<9} {inline(finding.text)}")
                lines += finding.details
        found = [count(len(self.faults), "fault") if self.faults else "no faults"]
        if self.notes:
            found.append(count(len(self.notes), "note") + (", which --strict refuses" if self.strict else ""))
        checked = (
            f"{count(self.turns, 'turn')} in {count(self.cycles, 'cycle')}" if self.cycles else "no turns"
        )
        summary = f"{'OK' if self.ok else 'FAILED'}: {checked} ({inline(self.range)}), {', '.join(found)}."
        if self.state:
            summary += f' A cycle is under way, at "{inline(self.state)}".'
        return [*lines, *([""] if lines else []), summary]


def verify(
    history: History, selection: CommitRange, *, finished: bool, strict: bool, tick: Callable[[], None]
) -> Verification:
    result = Verification(selection.name, strict)
    for line in reversed(selection.lines):
        _gather(result, line, history.replay(line, tick), finished=finished)
    if selection.squashed_tip:
        again = hints.gtd(f"verify {_kept_range(history, selection.squashed_tip)}")
        result.warnings.append(f"the latest cycle is squashed. To check the turns that it had: {again}")
    result.warnings += [
        f"{display_path(path, history.repo.root)} is not in the repository, so today's version was used"
        for path in history.rulebooks.merged_from_disk
    ]
    return result


def _gather(result: Verification, line: Line, replay: Replay, *, finished: bool) -> None:
    places = {commit.oid: number for number, commit in enumerate(line.own)}
    findings = list(replay.strays)
    for trail in replay.trails:
        own = [entry for entry in trail.entries if entry.commit.oid in places]
        findings += _of_the_entries(result, trail, own)
        # A side branch that grew from a cycle's turns does not decide how that cycle ends.
        if not line.merged or trail.first.commit.oid in places:
            result.cycles += bool(own)
            if trail.outcome == BROKEN_OFF:
                findings += _broken_off(trail, at_tip=trail is replay.trails[-1] and not line.merged)
            elif own:
                findings += _if_under_way(result, trail, merged=line.merged, finished=finished)
    inside = [finding for finding in findings if finding.commit.oid in places]
    result.findings += sorted(inside, key=lambda finding: places[finding.commit.oid])
    if line.own[0].cut_off:
        oid = line.own[0].oid[:7]
        result.warnings.append(
            f"this shallow clone ends at {oid}, so nothing older was checked. {_UNSHALLOW}"
        )


def _of_the_entries(result: Verification, trail: Trail, entries: list[Entry]) -> list[Finding]:
    if entries and trail.cut_off:
        raise GtdError(f"cannot verify: this shallow clone ends inside a cycle.\n{_UNSHALLOW}")
    result.turns += sum(entry.turn is not None for entry in entries)
    return _once_per_config([finding for entry in entries for finding in entry.findings])


def _if_under_way(result: Verification, trail: Trail, *, merged: bool, finished: bool) -> list[Finding]:
    if trail.outcome != UNDER_WAY:
        return []
    if not merged:
        result.state = trail.last.state
    return [_unfinished(trail, merged=merged, is_fault=finished)] if finished or merged else []


def _once_per_config(findings: list[Finding]) -> list[Finding]:
    assumed = [finding for finding in findings if finding.kind == ASSUMED_CONFIG]
    firsts = []
    for _, (first, *others) in groupby(assumed, lambda finding: finding.text):
        also = f" (and so {'was' if len(others) == 1 else 'were'} {count(len(others), 'later turn')})"
        firsts.append(replace(first, text=first.text + also) if others else first)
    return [*firsts, *(finding for finding in findings if finding.kind != ASSUMED_CONFIG)]


def _broken_off(trail: Trail, *, at_tip: bool) -> list[Finding]:
    by, state = trail.ended_by, trail.last.state
    assert by
    if by is trail.last.commit:
        text = f'its config no longer declares the turn into "{state}", which broke the cycle off'
        return [Finding(by, BROKEN_OFF, text, is_fault=True)]
    if messages.parse_subject(by.subject):
        return []  # It has a finding of its own, as a turn that cannot be read.
    text = f'it is not a turn, and broke off the cycle at "{state}"'
    if any(finding.kind == UNPROVEN for finding in trail.turns[-1].findings):
        return [Finding(by, UNPROVEN, f"{text}, unless that state ended it")]
    way_on = (f"  To go on with the cycle: {hints.gtd('resume')}",) if at_tip else ()
    return [Finding(by, BROKEN_OFF, text, is_fault=True, details=way_on)]


def _unfinished(trail: Trail, *, merged: bool, is_fault: bool) -> Finding:
    last = trail.last
    if merged:
        return Finding(last.commit, "unfinished", f'its cycle was merged in at "{last.state}"', is_fault)
    way_on = f"To see the ways on: {hints.gtd('status')}"
    if trail.as_cycle().state.is_finale:
        way_on = f"To make it one commit: {hints.gtd_squash()}"
    text = f'the cycle is still under way, at "{last.state}"'
    return Finding(last.commit, "unfinished", text, is_fault, (f"  {way_on}",))


def _kept_range(history: History, tip: str) -> str:
    line = history.latest(tip)
    base = line.own[0].parent if isinstance(line, Line) else None
    return f"{base[:12]}..{tip[:12]}" if base else tip[:12]
