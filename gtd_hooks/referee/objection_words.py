"""The words of an objection to finishing a cycle: the fact, a quotation, and a person's way on."""

from gtd_hooks.git.changes import changes_between
from gtd_hooks.machine import finishing, messages
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.finishing import Objection, SideLine, answers
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import new_rules
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, inline, shell_quote

_MOST_QUOTED_LINES = 20


def explain_objection(position: Position, cycle: Cycle, objection: Objection) -> str:
    """Every way on takes back or overrules something of a person's, so an agent is shown none."""
    lines, way_on = _in_words(position, cycle, objection)
    return "\n".join([*lines, way_on] if way_on and not position.repo.committer().is_agent else lines)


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
    tip = line.cycle.commits[-1].oid
    has_work = any(answers(position.workflow, turn) for turn in cycle.turns if turn.commit.oid not in theirs)
    others = [c for c in ours if c.is_aside and c is not line.merged_by]
    if line.remote and (has_work or others or not ours):
        return f"To take it in: git merge {shell_quote(line.remote)}"
    if not (has_work or others):
        return _going_back(tip, len(ours))
    state = line.cycle.state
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
