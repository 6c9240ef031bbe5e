"""A check turn: run the state's script, and commit what it changed. In any doubt, there is no step."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gtd_hooks.checks.builtin import Checked, before_a_review, run_built_in
from gtd_hooks.checks.scripts import CheckFailed, in_a_cycle, require_success, run_script, staying_at
from gtd_hooks.checks.unseen_files import unseen_files
from gtd_hooks.checks.watch import Watch
from gtd_hooks.config.model import VAR_PREFIX
from gtd_hooks.cycle.facts import note_run
from gtd_hooks.cycle.loose_ends import check_to_repeat
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import describe_changes, require_accepted_rules, routes
from gtd_hooks.cycle.runs import last_runs
from gtd_hooks.git.changes import ignored_paths, pending_changes, pending_paths
from gtd_hooks.git.index import is_free, set_index, staging, tree_entries, write_work_tree
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.stashes import stashed_paths
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.workflow import MUST_FAIL, State
from gtd_hooks.masking.mask import Mask
from gtd_hooks.masking.turn_texts import mask_files, safe_trailers
from gtd_hooks.support import hints
from gtd_hooks.support.logs import Output
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, labelled, shell_quote
from gtd_hooks.turns.taking import Step, TakenTurn, take_turn

_MOST_NAMED = 20
# What a driver's `gtd step` finds after a run that gave no verdict.
_NO_VERDICT = {messages.CHECK: "exit=127"}


@dataclass(frozen=True)
class CheckTurn:
    """`taken` is None if the script led to no turn. `warnings` are lines to show."""

    taken: TakenTurn | None
    warnings: list[str]


def script_to_run(position: Position) -> State | None:
    """The current state's, or where an approval waits for it, the check that is out of date."""
    if position.state.kind == "script":
        return position.state
    return position.workflow.states.get(check_to_repeat(position) or "")


def checks_to_run_again(position: Position) -> list[State]:
    """At a review whose code has been checked. What is installed may have changed since."""
    workflow = position.workflow
    if not (position.state.takes_approval and position.mid_cycle) or script_to_run(position):
        return []
    ran = [workflow.states[run.script or ""] for run in last_runs(position.repo, workflow, position.cycle)]
    return [check for check in ran or filter(None, [workflow.main_check]) if check.evidence != MUST_FAIL]


def run_check(
    repo: Repo, output: Output, *, time_left: float | None = None, again: State | None = None
) -> CheckTurn:
    """`time_left` may cut the state's own timeout short."""
    position = Position.at_head(repo)
    state = again or script_to_run(position)
    if state is None:
        raise CheckFailed(
            position,
            f"awaits {position.awaited}, so there is nothing scripted to run.",
            f"To see what is next: {hints.gtd('next')}",
        )
    with in_a_cycle(position):
        return _check_turn(position, state, output, time_left)


def _check_turn(position: Position, state: State, output: Output, time_left: float | None) -> CheckTurn:
    repo = position.repo
    trailers, watch = _run(position, state, output, time_left)
    changes, waiting = _changes_by(position, state, watch)
    _require_visible(position, state, list(filter(watch.wrote, state.literal_paths)), changes)
    stray = _stray_among(changes, state)
    identity = Identity(state.actor, "gtd run steps for the script")
    only = {change.path for change in changes if change not in stray}
    if not state.commands and (edge := state.edge_fired_by([c for c in changes if c.path in only])):
        if state.name in position.workflow.checks and state.passes_by(edge):
            require_success(int(trailers[messages.CHECK].partition("=")[2]), edge.target)
        trailers |= before_a_review(position, state, edge.target, output, time_left).trailers
    taken = take_turn(repo, Step(identity, trailers=trailers, only=only))

    warnings = list(_warnings(trailers, stray, is_decided=bool(only or state.commands)))
    move = taken and taken.verdict.move
    if waiting and taken and move and state is not position.state and move.target.name != position.state.name:
        warnings += _withdraw_approval(position, taken.head, waiting)
    return CheckTurn(taken, warnings)


def _stray_among(changes: list[Change], state: State) -> list[Change]:
    """Those that match no pattern. If that is all of them, the script has said nothing."""
    stray = [change for change in changes if not state.edge_matching(change)]
    if changes and stray == changes:
        raise NoVerdict(
            "has no verdict: the script changed files, and none matches a pattern.",
            *labelled("changed", describe_changes(changes)),
            *labelled("expected", routes(state)),
            *_stray_advice(stray),
        )
    return stray


def _warnings(trailers: dict[str, str], stray: list[Change], *, is_decided: bool) -> Iterator[str]:
    if stray:
        yield "The script also changed these, which were not committed:"
        yield from [*labelled("changed", describe_changes(stray)), *_stray_advice(stray)]
    if (result := trailers[messages.CHECK]) != messages.GREEN and not is_decided:
        status = result.partition("=")[2]
        yield f"Warning: the script exited with {status} but changed no file, and only files decide."
    if unseen := trailers.get(messages.UNSEEN):
        yield f"Warning: the check ran with files that no commit holds: {unseen}"


def _changes_by(position: Position, state: State, watch: Watch) -> tuple[list[Change], list[Change]]:
    """What the run has changed, and the person's edits. A run in a copy changes only its report."""
    repo = position.repo
    changes = [e.change for e in pending_changes(repo) if e.tracked or not watch.left_alone(e.change.path)]
    in_scope = {change.path for change in changes if _is_named(state, change.path)}
    others = [change for change in changes if change.path not in in_scope]
    waiting = [change for change in others if state.runs_in_a_copy or watch.left_alone(change.path)]
    # What was staged before may have been put back since, so ask what a commit would really hold.
    with staging(repo, position.commit, in_scope) as index:
        return [*index.changes(position.commit), *(c for c in others if c not in waiting)], waiting


def run_without_a_step(repo: Repo, output: Output) -> bool:
    """Run a built-in check for a driver that commits for itself. Returns whether it passed."""
    position = Position.at_head(repo)
    if not position.state.commands:
        raise CheckFailed(position, "is no built-in check, so there is nothing for --no-step to run.")
    note_run(repo, position.commit, _NO_VERDICT)
    with in_a_cycle(position):
        return _run(position, position.state, output, None)[0][messages.CHECK] == messages.GREEN


def _run(
    position: Position, state: State, output: Output, time_left: float | None
) -> tuple[dict[str, str], Watch]:
    """The trailers that say how it went, and what it wrote."""
    repo = position.repo
    require_no_operation(repo, "gtd run")
    require_accepted_rules(repo, position.cycle)
    timeout = min(filter(None, [state.timeout, time_left]), default=None)
    run = _run_in_a_copy if state.runs_in_a_copy else _run_in_the_work_tree
    status, checked, watch = run(position, state, output, timeout)
    trailers = checked.trailers | ({} if state is position.state else {messages.RECHECK: state.name})
    leant_on = [*_overridden_vars(position, state), *checked.lent]
    if leant_on and (not status or checked.is_accepted):
        trailers[messages.UNSEEN] = few(leant_on, _MOST_NAMED)
    trailers[messages.TREE] = repo.tree_of(position.commit)
    trailers[messages.CHECK] = f"exit={status}"
    # Here already, since a driver may commit the run itself, and since the masked report decides the edge.
    mask = Mask.of(repo)
    written = [*state.literal_paths, *([] if state.commands else pending_paths(repo))]
    mask_files(mask, position, state, filter(watch.wrote, dict.fromkeys(written)))
    trailers = safe_trailers(mask, trailers)
    if position.state.commands:
        note_run(repo, position.commit, trailers)
    return trailers, watch


def _run_in_a_copy(
    position: Position, state: State, output: Output, timeout: float | None
) -> tuple[int, Checked, Watch]:
    report = state.literal_paths
    # pre-commit and prek could not put their stash back over a new report.
    _require_head(position, state, [], set(stashed_paths(position.repo)).intersection(report))
    with Watch(position.repo, report, []) as watch:
        checked = run_built_in(position, state, output, timeout)
    return int(checked.is_red), checked, watch


def _run_in_the_work_tree(
    position: Position, state: State, output: Output, timeout: float | None
) -> tuple[int, Checked, Watch]:
    repo, checked, stay = position.repo, Checked(), staying_at(position)
    pending = pending_changes(repo, submodule_edits=True)
    _require_head(position, state, [entry.change for entry in pending if entry.tracked], stashed_paths(repo))
    named, uncommitted = state.literal_paths, [entry.change.path for entry in pending]
    unseen = unseen_files(position) if state.name in position.workflow.checks else []
    at_risk = set() if state.commands else set(named) & set(uncommitted)
    with Watch(repo, [*named, *uncommitted, *unseen], at_risk) as watch:
        if state.commands:
            checked = run_built_in(position, state, output, timeout)
            status = int(checked.is_red)
        else:
            status = run_script(position, state, output, timeout)
    stay()
    # A file that the run wrote is its output, and not its input.
    checked.lent = list(filter(watch.left_alone, unseen))
    return status, checked, watch


def _overridden_vars(position: Position, state: State) -> list[str]:
    read = {var for template in (state.content, *state.commands.values()) for var in template.vars}
    names = [f"{VAR_PREFIX}{var}" for var in sorted(read)] if state.name in position.workflow.checks else []
    return [f"${name}" for name in names if name in position.repo.environment]


def _withdraw_approval(position: Position, head: str, waiting: list[Change]) -> list[str]:
    """After a red recheck, what was to approve would get in the agent's way. A deletion holds no words."""
    repo = position.repo
    code = position.workflow.code_among(change.path for change in waiting)
    waiting = [change for change in waiting if change.path not in code]
    deleted = tree_entries(repo, head, [c.path for c in waiting if c.status == "D" and is_free(repo, c.path)])
    write_work_tree(repo, deleted)
    set_index(repo, deleted)
    edited = [change.path for change in waiting if change.path not in deleted]
    lines = (
        [f"The check is red, so your approval does not stand: {few(list(deleted))} is back."]
        if deleted
        else []
    )
    if edited:
        lines.append(f"Your edits to {few(edited)} are still uncommitted. To put them away: git stash")
    return lines


def _stray_advice(stray: list[Change]) -> list[str]:
    advice = {
        "If new files are only its output, add them to .gitignore.": any(c.status == "A" for c in stray),
        "It edited tracked files, so what it checked may not be HEAD.": any(c.status != "A" for c in stray),
    }
    return [text for text, applies in advice.items() if applies]


def _is_named(state: State, path: str) -> bool:
    return any(edge.pattern.names(path) for edge in state.edges)


def _require_head(position: Position, state: State, edits: list[Change], stashed: Iterable[str]) -> None:
    unnamed = [change for change in edits if not _is_named(state, change.path)]
    if state is not position.state:
        # The approval that was refused is still staged.
        code = position.workflow.code_among(change.path for change in unnamed)
        unnamed = [change for change in unnamed if change.path in code]
    unnamed += [Change("M", path) for path in stashed]
    submodules = [c.path for c in unnamed if os.path.lexists(position.repo.path(f"{c.path}/.git"))]
    inside = " && ".join(f"git -C {shell_quote(position.repo.path(path))} stash" for path in submodules)
    if unnamed:
        raise CheckFailed(
            position,
            "was not run: tracked files have uncommitted edits, so the check would not be of HEAD.",
            *labelled("edited", describe_changes(unnamed)),
            f"Put them away with `git stash`, or have a person commit them with `{hints.gtd('aside')} -a`.",
            *(
                [f"Neither reaches into a submodule. For that: {inside} && git submodule update"]
                if inside
                else []
            ),
        )


def _require_visible(position: Position, state: State, written: list[str], changes: list[Change]) -> None:
    """A verdict that git cannot see must not let a later pattern, such as C, fire in its place."""
    unseen = set(written) - {change.path for change in changes}
    matched = [change for change in changes if state.edge_matching(change)]
    for edge in state.edges:
        if matched and edge.pattern.fires(matched):
            return
        path = edge.pattern.literal_path
        if path is not None and path in unseen and (edge.pattern.status != "D" or not matched):
            if ignored_paths(position.repo, [path]):
                why, fix = "it is ignored", f"Stop ignoring it. To find the rule: git check-ignore -v {path}"
            else:
                why, fix = (
                    "its content is as before",
                    "Have the script write something new each time, such as the commit's hash.",
                )
            raise CheckFailed(
                position, f"wrote {path}, but git cannot see that: {why}. No step was taken.", fix
            )
