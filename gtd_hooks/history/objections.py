"""What stands against squashing a cycle: an illegal turn, or a person's words that no agent has answered."""

from __future__ import annotations

from collections.abc import Iterator

from gtd_hooks.git import kept
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.reader import CommandReader
from gtd_hooks.history.replay import Replay
from gtd_hooks.history.rulebooks import OneRulebook, Rulebooks
from gtd_hooks.history.trail import Entry
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle, Turn
from gtd_hooks.machine.workflow import Workflow
from gtd_hooks.referee.position import Position
from gtd_hooks.review.remarks import typed_asides
from gtd_hooks.review.side_lines import SideLine, side_lines
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, inline, shell_quote

_MOST_QUOTED_LINES = 20


def objections(position: Position, cycle: Cycle) -> list[str]:
    """Each one in words: the fact, a quotation, and the way on."""
    if not cycle.turns or cycle.cut_off:
        return []
    return [
        *_illegal(position, cycle),
        *_unanswered_elsewhere(position, cycle),
        *_unanswered_asides(position, cycle),
    ]


def replay_cycle(position: Position, cycle: Cycle) -> list[Entry]:
    repo, config = position.repo, position.config
    reader = CommandReader(repo)
    # Compiling a config takes longer than replaying most cycles.
    rulebooks = Rulebooks(repo, reader)
    changed = {change.path for changes in reader.changes(cycle.commits) for change in changes}
    if changed.isdisjoint(config.setup_paths) and (
        not config.files or rulebooks.tracks_config(cycle.commits[0].parent)
    ):
        rulebooks = OneRulebook(repo, reader, config)
    replay = Replay(repo, reader, rulebooks, cycle.commits, ()).run()
    return [entry for trail in replay.trails for entry in trail.entries]


def _illegal(position: Position, cycle: Cycle) -> Iterator[str]:
    entries = replay_cycle(position, cycle)
    for number, entry in enumerate(entries):
        if fault := next((finding for finding in entry.findings if finding.is_fault), None):
            commit = entry.commit
            lines = [
                f"the cycle is illegal at {commit.oid[:7]} {inline(commit.subject)}",
                f"  {inline(fault.text)}",
            ]
            before = next((earlier for earlier in reversed(entries[:number]) if earlier.turn), None)
            if before and before.is_persons:
                lines += ["It follows a person's turn, which was never answered:", *_quoted(before.commit)]
            if commit.parent:
                lines.append(_going_back(commit.parent, len(entries) - number))
            yield "\n".join(lines)
            return


def _unanswered_elsewhere(position: Position, cycle: Cycle) -> Iterator[str]:
    repo, workflow = position.repo, position.workflow
    for line in side_lines(repo, workflow, cycle, remotes=True):
        if line.merged_by:
            if _is_answered(workflow, cycle, line.merged_by):
                continue
            said = [
                t.commit
                for t in line.turns
                if t.is_persons and not _is_answered(workflow, line.cycle, t.commit)
            ]
            said += [commit for commit in _bare_remarks(position, line.cycle) if commit in line.commits]
            where = f"came in by the merge {line.merged_by.oid[:7]}"
        else:
            undone = {tip.tip for tip in kept.kept_tips(repo) if tip.kind == kept.UNDO}
            theirs = set(line.cycle.peoples_commits)
            said = [c for c in line.commits if c in theirs and len(c.parents) < 2 and c.oid not in undone]
            where = f"is on {inline(line.remote or '')}, but not here"
        if said := [commit for commit in said if not _repeats_ours(cycle, commit)]:
            quoted = [text for commit in said for text in _quoted(commit)]
            fact = f"a person's turn was never answered. It {where}:"
            yield "\n".join([fact, *quoted, _going_on(position, cycle, line)])


def _unanswered_asides(position: Position, cycle: Cycle) -> Iterator[str]:
    for commit in _bare_remarks(position, cycle)[:1]:
        later = len(cycle.commits) - cycle.commits.index(commit) - 1
        way_on = f"To hand it to the agent: {hints.gtd('goto STATE')}"
        if later:
            way_on = _going_back(commit.oid, later)
        # Until the cycle is at its end, the next prompt will have it.
        if cycle.state.is_finale or cycle.state.initial:
            yield "\n".join(["a person's remark was never answered:", *_quoted(commit), way_on])


def _bare_remarks(position: Position, cycle: Cycle) -> list[Commit]:
    """Asides that hold nothing but words, and that nobody has answered."""
    return [
        commit
        for commit in typed_asides(cycle)
        if not _is_answered(position.workflow, cycle, commit)
        and not changes_between(position.repo, commit.parent, commit.oid)
    ]


def _is_answered(workflow: Workflow, cycle: Cycle, commit: Commit) -> bool:
    later = set(cycle.commits[cycle.commits.index(commit) + 1 :])
    return any(_answers(workflow, turn) for turn in cycle.turns if turn.commit in later)


def _answers(workflow: Workflow, turn: Turn) -> bool:
    """An agent's work does, whose prompt has all that people said. So does a person's override."""
    if not turn.follows_edge:
        return not turn.is_resume
    return turn.source.kind == "prompt" and not workflow.states[turn.state].is_finale


def _repeats_ours(cycle: Cycle, commit: Commit) -> bool:
    """Whether it is a turn that we took too, from the same place and with nothing more said."""
    twins = (
        own
        for own in cycle.commits
        if (own.parents, own.tree, own.subject) == (commit.parents, commit.tree, commit.subject)
    )
    return any(messages.note_of(commit.message) in messages.note_of(twin.message) for twin in twins)


def _going_on(position: Position, cycle: Cycle, line: SideLine) -> str:
    theirs = {commit.oid for commit in line.cycle.commits}
    ours = [commit for commit in cycle.commits if commit.oid not in theirs]
    tip = line.cycle.commits[-1].oid
    has_work = any(_answers(position.workflow, turn) for turn in cycle.turns if turn.commit.oid not in theirs)
    others = [c for c in ours if c.is_aside and c is not line.merged_by]
    if line.remote and (has_work or others or not ours):
        return f"To take it in: git merge {shell_quote(line.remote)}"
    if not (has_work or others):
        return _going_back(tip, len(ours))
    state = line.cycle.state
    if state.kind == "prompt" and not cycle.state.is_finale and cycle.state.name == state.name:
        return "The agent's next prompt has it."
    deleted = [c.path for c in changes_between(position.repo, tip, position.commit) if c.status == "D"]
    steering = " ".join(shell_quote(f":/{path}") for path in deleted if position.workflow.routes_on(path))
    restore = f"git checkout {tip[:12]} -- {steering} && " if steering else ""
    return f"To go on from it: {restore}{hints.gtd('goto')} {shell_quote(state.name)}"


def _going_back(target: str, commits: int) -> str:
    return f"To go on from it, taking back {count(commits, 'commit')} here: git reset --keep {target[:12]}"


def _quoted(commit: Commit) -> list[str]:
    lines = messages.note_of(commit.message).splitlines()
    shown = [*lines[:_MOST_QUOTED_LINES], *["..."] * (len(lines) > _MOST_QUOTED_LINES)]
    heading = f"  {commit.oid[:7]} {inline(commit.subject)}, by {inline(commit.author)}"
    return [heading, *(f"  | {inline(line)}".rstrip() for line in shown)]
