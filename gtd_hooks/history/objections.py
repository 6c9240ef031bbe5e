"""What stands against finishing a cycle: asking the machine, and putting its answer into words."""

from collections.abc import Iterator

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import new_rules
from gtd_hooks.cycle.rounds import side_lines
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.objects import commit_headers
from gtd_hooks.git.reader import CommandReader
from gtd_hooks.history.replay import Replay
from gtd_hooks.history.rulebooks import OneRulebook, Rulebooks
from gtd_hooks.history.trail import Entry
from gtd_hooks.keeping import kept
from gtd_hooks.machine import finishing, messages
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.finishing import Objection, SideLine, answers
from gtd_hooks.machine.messages import TREE
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, inline, shell_quote

_MOST_QUOTED_LINES = 20


def objections(position: Position, cycle: Cycle) -> list[Objection]:
    return finishing.objections(position.workflow, cycle, _EndFacts(position, cycle))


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


class _EndFacts:
    def __init__(self, position: Position, cycle: Cycle) -> None:
        self._position, self._repo, self._cycle = position, position.repo, cycle

    def faults(self) -> Iterator[tuple[Commit, str]]:
        for entry in replay_cycle(self._position, self._cycle):
            yield from [(found.commit, found.text) for found in entry.findings if found.is_fault][:1]

    def was_rebased(self, commit: Commit) -> bool:
        """Its own dates tell, or a later check that now lies on other files than it saw."""
        repo, commits = self._repo, self._cycle.commits
        headers = dict(commit_headers(repo.objects.read(commit.oid)))
        is_redated = headers["author"].split()[-2] != headers["committer"].split()[-2]
        later = commits[[other.oid for other in commits].index(commit.oid) :]
        trees = ((other.trailers.get(TREE), repo.tree_of(other.parent)) for other in later)
        return is_redated or any(seen and seen != tree for seen, tree in trees)

    def side_lines(self) -> Iterator[SideLine]:
        return side_lines(self._repo, self._position.workflow, self._cycle, remotes=True)

    def is_empty(self, commit: Commit) -> bool:
        return not changes_between(self._repo, commit.parent, commit.oid)

    def was_undone(self, commit: Commit) -> bool:
        return any((tip.kind, tip.tip) == (kept.UNDO, commit.oid) for tip in kept.kept_tips(self._repo))


# The words of an objection to finishing a cycle: the fact, a quotation, and a person's way on.


def explain_objection(position: Position, cycle: Cycle, objection: Objection) -> str:
    """Every way on takes back or overrules something of a person's, so an agent is shown none."""
    lines, way_on = _in_words(position, cycle, objection)
    return "\n".join([*lines, way_on] if way_on and not committer(position.repo).is_agent else lines)


def _in_words(position: Position, cycle: Cycle, objection: Objection) -> tuple[list[str], str | None]:
    commits, line = objection.commits, objection.line
    match objection.kind:
        case finishing.ILLEGAL:
            lines, way_back = _illegal(cycle, commits[0], objection.text)
            return lines, "\n".join(filter(None, [_checking_again(position, "After a rebase, to"), way_back]))
        case finishing.NEW_RULES:
            accept = f"Read these files. To accept them: {hints.gtd('resume')}"
            return [new_rules(commits[0])], accept if cycle.under_way else None
        case finishing.BROUGHT_IN:
            fact = "since the approval, an agent has brought in code that is not the trunk's:"
            return [fact, f"  {inline(commits[0].label)}"], _checking_again(position)
        case finishing.UNANSWERED_TURN if line:
            where = f"is on {inline(line.remote or '')}, but not here"
            if line.merged_by:
                where = f"came in by the merge {line.merged_by.oid[:7]}"
            quoted = [text for commit in commits for text in _quoted(commit)]
            fact = f"a person's turn was never answered. It {where}:"
            return [fact, *quoted], _going_on(position, cycle, line)
        case finishing.UNANSWERED_REMARK:
            later = len(cycle.commits) - cycle.commits.index(commits[0]) - 1
            hand_over = f"To hand it to the agent: {hints.gtd('goto STATE')}"
            fact = "a person's remark was never answered:"
            return [fact, *_quoted(commits[0])], _going_back(commits[0].oid, later) if later else hand_over
        case finishing.ON_THE_TRUNK:
            fact = f"turns of this cycle are already on {objection.text}, the remote's default branch."
            return [fact, "Others may have built on them. It is safe to leave them as they are."], None
    return [objection.text], None


def _checking_again(position: Position, lead: str = "To") -> str | None:
    check = position.workflow.main_check
    if check is None:
        return None
    return f"{lead} check and review it again: {hints.gtd('goto')} {shell_quote(check.name)}"


def _illegal(cycle: Cycle, commit: Commit, fault: str) -> tuple[list[str], str | None]:
    lines = [f"the cycle is illegal at {inline(commit.label)}", f"  {inline(fault)}"]
    earlier = set(cycle.commits[: cycle.commits.index(commit)])
    before = next((turn for turn in reversed(cycle.turns) if turn.commit in earlier), None)
    if before and before.is_persons:
        lines += ["It follows a person's turn, which was never answered:", *_quoted(before.commit)]
    return lines, _going_back(commit.parent, len(cycle.commits) - len(earlier)) if commit.parent else None


def _going_on(position: Position, cycle: Cycle, line: SideLine) -> str:
    theirs = {commit.oid for commit in line.cycle.commits}
    ours = [commit for commit in cycle.commits if commit.oid not in theirs]
    has_work = any(answers(position.workflow, turn) for turn in cycle.turns if turn.commit.oid not in theirs)
    has_asides = any(commit.is_aside and commit is not line.merged_by for commit in ours)
    if line.remote and (has_work or has_asides or not ours):
        return f"To take it in: git merge {shell_quote(line.remote)}"
    if has_work or has_asides:
        return _keeping_our_work(position, cycle, line)
    return _going_back(line.cycle.commits[-1].oid, len(ours))


def _keeping_our_work(position: Position, cycle: Cycle, line: SideLine) -> str:
    state, tip = line.cycle.state, line.cycle.commits[-1].oid
    if state.kind == "prompt" and not cycle.state.is_finale and cycle.state.name == state.name:
        return "The agent's next prompt has it."
    return f"To go on from it: {_restoring(position, tip)}{hints.gtd('goto')} {shell_quote(state.name)}"


def _restoring(position: Position, commit: str) -> str:
    """The start of a command that brings back the steering files of `commit`, if any are gone."""
    deleted = [c.path for c in changes_between(position.repo, commit, position.commit) if c.status == "D"]
    steering = " ".join(shell_quote(f":/{path}") for path in deleted if position.workflow.routes_on(path))
    return f"git checkout {commit[:12]} -- {steering} && " if steering else ""


def _going_back(target: str, commits: int) -> str:
    return f"To go on from it, taking back {count(commits, 'commit')} here: git reset --keep {target[:12]}"


def _quoted(commit: Commit) -> list[str]:
    lines = messages.note_of(commit.message).splitlines()
    shown = [*lines[:_MOST_QUOTED_LINES], "..."] if len(lines) > _MOST_QUOTED_LINES else lines
    heading = f"  {inline(commit.label)}, by {inline(commit.author)}"
    return [heading, *(f"  | {inline(line)}".rstrip() for line in shown)]
