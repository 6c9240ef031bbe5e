"""The life of an agent's turn. `gtd-loop` and a client's own hooks both drive it through these steps.

    open_turn     sorts the uncommitted files into the agent's and a person's
    start_work    holds a copy of the person's, starts the lookout, and the agent may write
    end_work      takes back its commits, gives the person back what is theirs, and notes what it wrote
    hand_in       commits that as its turn, or sends it back for another try: see `handing_in`

`recover` stands in for an `end_work` that never came, as after a kill or an interruption.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from gtd_hooks.agents import lookout, safekeeping, tampering
from gtd_hooks.agents.own_commits import TurnIsOver, follow_head, take_back_own_commits
from gtd_hooks.agents.safekeeping import Before, fingerprints
from gtd_hooks.agents.turn import (
    INCLUDE,
    LEAVE,
    TAKE_OVER,
    Holder,
    OpenTurn,
    Phase,
    death_note,
    forget_turn,
    stored_turn,
)
from gtd_hooks.config.faults import ConfigError
from gtd_hooks.cycle.marked_files import places_of, unsent_marks
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import describe_changes, require_accepted_rules
from gtd_hooks.git.changes import changed_paths, pending_changes, pending_paths
from gtd_hooks.git.index import require_no_conflict
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping.copies import move_old_snapshots
from gtd_hooks.keeping.held import Fingerprint, content, fingerprint, held_files
from gtd_hooks.masking.mask import Mask
from gtd_hooks.masking.turn_texts import mask_files
from gtd_hooks.support import hints, storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import few, inline, labelled, say
from gtd_hooks.turns.taking import require_no_inner_repository


@dataclass(frozen=True)
class Choices:
    """`given` is `--uncommitted`. `ask` answers INCLUDE or LEAVE for some paths, or raises.

    `gives_its_file` includes a person's edits to the file that the agent must write.
    """

    given: str | None
    ask: Callable[[list[str]], str]
    gives_its_file: bool = False


def open_turn(position: Position, holder: Holder, choices: Choices, earlier: OpenTurn | None) -> OpenTurn:
    """`earlier` is the turn to go on with, as `recover` gave it."""
    repo = position.repo
    require_accepted_rules(repo, position.cycle)
    require_no_conflict(repo)
    if moved := move_old_snapshots(repo):
        say(f"gtd: {moved}")
    turn = earlier or OpenTurn(position.commit, repo.branch(), position.state.actor, holder)
    pending = pending_paths(repo)
    now = fingerprints(repo, [path for path in pending if path in turn.agents_files])
    # A file of the agent's that has changed since it ended has a person's edits in it.
    turn.agents_files = {path: found for path, found in now.items() if found == turn.agents_files[path]}
    if holder.session != turn.holder.session:
        turn.leave_unfinished()
    turn.holder = holder
    turn.persons_files = _persons_files(position, turn, choices, pending)
    _require_room(position, turn)
    return turn


def _persons_files(
    position: Position, turn: OpenTurn, choices: Choices, pending: list[str]
) -> dict[str, str]:
    """For each, whether it is to be part of the turn."""
    # Set-up files can be no part of an agent's turn, so there is nothing to ask about those.
    known = ({} if choices.given else turn.persons_files) | dict.fromkeys(position.setup_paths, LEAVE)
    strangers = [path for path in pending if path not in turn.agents_files]
    new = [path for path in strangers if path not in known]
    answer = choices.ask(new) if new else LEAVE
    files = {path: known.get(path, answer) for path in strangers}
    if choices.gives_its_file and (file := _file_to_write(position)) in files:
        files[file] = INCLUDE
    return files


def start_work(repo: Repo, turn: OpenTurn, phase: Phase = Phase.WORKING) -> None:
    pending = set(pending_paths(repo))
    turn.persons_files = {path: choice for path, choice in turn.persons_files.items() if path in pending}
    lookout.stop(repo)
    others = pending.difference(turn.persons_files)
    turn.before = safekeeping.hold(repo, turn.head, turn.persons_files, others, turn.before)
    turn.rules = turn.rules or tampering.fingerprints(repo, turn.head)
    storage.discard(death_note(repo))
    turn.store(repo, phase)
    lookout.start(repo, turn.holder.pid, turn.branch, turn.head)


def end_work(repo: Repo, turn: OpenTurn, *, ended_at: int | None = None) -> None:
    """`ended_at` is for an end that we did not see. What was written since then is not the agent's."""
    before = turn.before
    assert before
    if trouble := lookout.stop(repo):
        say(f"gtd: warning: some of what was saved while the agent worked was not kept: {trouble}")
    # After an interruption, the person who sits beside a session goes on working.
    is_interrupted = ended_at is not None and not turn.holder.is_the_loop
    popped = safekeeping.stashes_gone(repo, before)
    safekeeping.put_back_stashes(repo, before, may_be_a_persons_doing=is_interrupted)
    try:
        _move_to(repo, turn, take_back_own_commits(repo, turn, ended_at))
    except TurnIsOver:
        safekeeping.save_what_went(repo, turn.head, before)
        close(repo)
        raise
    if is_interrupted and ended_at:
        later = [p for p in safekeeping.changed_since(repo, before) if _changed_at(repo, p) >= ended_at]
        safekeeping.take_as_they_are(repo, before, later)
    safekeeping.put_back(repo, turn.head, before)
    _mask_what_it_wrote(repo, turn, before)
    safekeeping.save_what_went(repo, turn.head, before)
    _tell_files_apart(repo, turn, before, popped, ended_at)
    turn.store(repo, Phase.RESTING)


def _mask_what_it_wrote(repo: Repo, turn: OpenTurn, before: Before) -> None:
    """The turn may be taken only by a later run, which cannot know the secrets of a file that has gone."""
    if any(map(held_files(repo).is_lost, before.unseen)):
        with contextlib.suppress(ConfigError):
            position = Position(repo, turn.head)
            written = set(pending_paths(repo)).difference(turn.persons_files)
            mask_files(Mask.of(repo), position, position.state, written)


def _tell_files_apart(
    repo: Repo, turn: OpenTurn, before: Before, popped: set[str], ended_at: int | None
) -> None:
    """Which uncommitted files are the agent's. `popped` are a person's stashes that it has taken."""
    now = fingerprints(repo, set(pending_paths(repo)).difference(turn.persons_files))
    stashed = safekeeping.out_of_stashes(repo, turn.head, before, popped, now)
    # Where the agent has edited such a file too, `require_apart` stops the turn.
    before.on_disk |= {path: (0, "as in the stash") for path, is_edited in stashed.items() if is_edited}
    if exposed := sorted({*_exposed(repo, turn, before, now), *stashed}):
        say(f"{few(exposed)} stays out of the agent's turn: it holds what you had ignored or put aside.")
        turn.persons_files |= dict.fromkeys(exposed, LEAVE)
    safekeeping.put_back_index(repo, before, turn.chosen(LEAVE))
    turn.agents_files = {
        path: found
        for path, found in sorted(now.items())
        if path not in exposed
        and (
            ended_at is None or turn.agents_files.get(path, ()) == found or _changed_at(repo, path) < ended_at
        )
    }


def recover(repo: Repo, ended_at: Callable[[Holder], int]) -> OpenTurn | None:
    """The turn that was left open, unless someone has moved on from it since. The agent is not writing."""
    turn = stored_turn(repo)
    try:
        if turn and turn.may_be_writing:
            end_work(repo, turn, ended_at=ended_at(turn.holder))
        elif turn:
            turn.before = None
            _move_to(repo, turn, follow_head(repo, turn))
            _release(repo)
            turn.store(repo, Phase.RESTING)
    except TurnIsOver:
        close(repo)
        return None
    return turn


def require_untampered(repo: Repo, turn: OpenTurn) -> None:
    """This stops a turn once. The next try takes things as they are."""
    rules, turn.rules = turn.rules, None
    if rules is not None:
        turn.store(repo)
        with halting(repo, turn):
            tampering.require_untampered(repo, turn.head, rules, turn.holder.again)


def require_apart(repo: Repo, turn: OpenTurn) -> None:
    """A file that the agent and a person have both edited can be in the turn only whole."""
    changed = safekeeping.changed_since(repo, turn.before) if turn.before else ()
    edited = set(changed).intersection(turn.chosen(LEAVE))
    if shared := edited and sorted(edited.intersection(pending_paths(repo, tracked_only=True))):
        turn.store(repo, Phase.HALTED)
        raise GtdError(
            f"the agent's work and your uncommitted edits meet in {few(shared)}, so no turn was taken.\n"
            f"Both are still there. To make that part of its turn, {turn.how_to_include}"
        )


@contextlib.contextmanager
def halting(repo: Repo, turn: OpenTurn) -> Iterator[None]:
    try:
        yield
    except GtdError:
        turn.store(repo, Phase.HALTED)
        raise


def close(repo: Repo) -> None:
    _release(repo)
    forget_turn(repo)


def _release(repo: Repo) -> None:
    lookout.stop(repo)
    safekeeping.release(repo)


def _move_to(repo: Repo, turn: OpenTurn, head: str | None) -> None:
    """Go on at `head`, where an aside or a rebase has led. The prompt may be another one there."""
    if head == turn.head:
        return
    if turn.before:
        # What the new commits hold is no longer for us to put back.
        committed = set(changed_paths(repo, turn.head, head)) & turn.persons_files.keys()
        safekeeping.take_as_they_are(repo, turn.before, committed)
    turn.head, turn.given_to = head, None


def _require_room(position: Position, turn: OpenTurn) -> None:
    """Stop before a call that is bound to end in a refusal, or in a person's work being undone."""
    repo, state = position.repo, position.state
    included = [p.change for p in pending_changes(repo) if turn.persons_files.get(p.change.path) == INCLUDE]
    if stray := state.disallowed(included, position.cycle.tally.test_files):
        fact = f'"{state.name}" does not allow these in the agent\'s turn, so the agent was not called:'
        way_on = f"Commit or stash them, or run the loop with: --uncommitted {LEAVE}"
        raise GtdError(fact, *labelled("yours", describe_changes(stray)), way_on)
    swept = {change.path for change in included}
    if marks := swept and places_of(file for file in unsent_marks(position.context()) if file.path in swept):
        raise GtdError(
            f"your REVIEW: comments would pass for the agent's code, so it was not called: {few(marks, 10)}",
            f'To send them: {hints.gtd("aside")} -a -m "See my comments"',
        )
    if turn.persons_files.get(file := _file_to_write(position)) == LEAVE:
        way_on = (
            turn.how_to_include
            if turn.holder.is_the_loop
            else f'give it them with the message "{TAKE_OVER}".'
        )
        raise GtdError(
            f"{inline(file)} has your uncommitted edits, and is the file that the agent must write, "
            f"so it was not called.\nStash them, or {way_on}"
        )
    require_no_inner_repository(repo, turn.paths)


def _file_to_write(position: Position) -> str:
    return (position.context().file() or "") if position.state.mode else ""


def _exposed(repo: Repo, turn: OpenTurn, before: Before, now: Mapping[str, Fingerprint]) -> list[str]:
    """A person's files that the agent has moved or copied, or has stopped git from ignoring."""
    held = held_files(repo)
    private = {
        found[1]
        for path in turn.chosen(LEAVE)
        if held.has(path) and content(held.place_of(path)).strip()
        for found in (before.on_disk.get(path), fingerprint(held.place_of(path)))
        if found
    }
    files, directories = set(before.ignored), tuple(path for path in before.ignored if path.endswith("/"))
    return [
        path
        for path, found in sorted(now.items())
        if found
        and (
            found[1] in private
            or path in files
            or (path.startswith(directories) and _is_older(repo, path, before))
        )
    ]


def _is_older(repo: Repo, path: str, before: Before) -> bool:
    with contextlib.suppress(OSError):
        return os.lstat(repo.path(path)).st_mtime_ns < before.time
    return False


def _changed_at(repo: Repo, path: str) -> int:
    """For a file that is gone, its directory tells."""
    while True:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return os.lstat(repo.path(path)).st_ctime_ns
        path = os.path.dirname(path)
