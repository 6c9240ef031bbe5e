"""Taking a turn by command: stage, judge, and commit through git, so that the user's own hooks run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.position import Position, position_at, rules_at
from gtd_hooks.cycle.refusals import Refused, require_verdict
from gtd_hooks.git.changes import (
    changed_paths,
    changes_between,
    pending_changes,
    pending_paths,
    staged_changes,
)
from gtd_hooks.git.commits import commit_index, move_head, reword
from gtd_hooks.git.index import ScratchIndex, index_restored_on_error, set_index, staging, tree_entries
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import declared_submodules, repositories_among
from gtd_hooks.hook.main import OWN_COMMIT
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.facts import BrokenRules, Proposal
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.permissions import refuse_squashing
from gtd_hooks.machine.verdicts import NOTHING_CHANGED, Verdict
from gtd_hooks.masking.mask import Mask
from gtd_hooks.masking.turn_texts import for_a_message, mask_files, safe_trailers
from gtd_hooks.review.announce import announcement
from gtd_hooks.squash.last_check import UncommittedCode
from gtd_hooks.squash.plan import SquashOptions
from gtd_hooks.squash.refusing import Objected
from gtd_hooks.squash.squashing import Squashed, closing_paths, squash_closing_turn
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import file_stamp
from gtd_hooks.support.terminal import inline, shell_quote

_SETUP_MESSAGE = "Update the gtd set-up"


@dataclass(frozen=True)
class Step:
    """`only` limits the turn to these paths. `author` holds GIT_AUTHOR_ variables.

    `into` is the state for a turn that follows no edge. Unless it `squashes`, a finale is left pending.
    `time_left` is for a check that the squash has to run.
    """

    identity: Identity
    note: str = ""
    trailers: Mapping[str, str] = field(default_factory=dict)
    only: Collection[str] | None = None
    author: Mapping[str, str] = field(default_factory=dict)
    into: str | None = None
    may_approve: bool = True
    squashes: bool = True
    time_left: float | None = None


@dataclass(frozen=True)
class TakenTurn:
    """`head` is the new HEAD, which is the squash if the turn led into a commit state."""

    before: Position | BrokenRules
    verdict: Verdict
    subject: str
    head: str
    squashed: Squashed | None = None


class HookRejected(Refused):
    """`git commit` failed, most likely in one of the user's own hooks."""


def step_as(repo: Repo, actor: str, note: str) -> TakenTurn | None:
    """`gtd step`: the caller names the actor, but a detected agent may not answer for a person."""
    caller = committer(repo)
    reason = f"named to gtd step, while {caller.reason}" if caller.is_agent else "named to gtd step"
    try:
        return take_turn(repo, Step(caller.acting_as(actor, reason), note, only=_report_alone(repo, actor)))
    except Refused as refused:
        raise Refused(
            f"step refused: {refused}", "Nothing was committed, and the index is as it was."
        ) from None


def _report_alone(repo: Repo, actor: str) -> list[str] | None:
    """A check that runs in a copy writes nothing else here. Other edits are a person's."""
    position = position_at(repo, repo.head())
    if position and position.state.runs_in_a_copy and actor == position.state.actor:
        return [path for path in pending_paths(repo) if path == position.context().file()]
    return None


def take_turn(repo: Repo, step: Step) -> TakenTurn | None:
    """None if nothing changed and the state has no C. A refusal leaves the index as it was."""
    require_no_operation(repo, "a step")
    head = repo.head()
    before = rules_at(repo, head)
    # Into a commit state, a turn takes only the paths that match the pattern that fired.
    closing = closing_paths(before, step.only) if step.squashes and isinstance(before, Position) else None
    step = step if closing is None else replace(step, only=closing)
    require_no_inner_repository(repo, step.only)
    step = _made_safe(before, step) if isinstance(before, Position) else step
    rejected_tree = rejection = None
    while True:
        with staging(repo, head, step.only) as index:
            tree = index.write_tree()
            if rejection and tree == rejected_tree:
                raise rejection
            facts = CommitFacts(repo, head, tree, before=before)
            try:
                verdict = _judge(facts, step)
            except Refused as refused:
                if refused.refusal and refused.refusal.reason == NOTHING_CHANGED:
                    return None
                raise
            # Inside an agent's turn the loop has yet to judge, so the squash is left to it.
            squashes = step.squashes and not refuse_squashing(committer(repo))
            if squashes and verdict.move and verdict.move.target.is_finale:
                return _close(facts, index, verdict, step)
            try:
                return _commit(facts, index, verdict, step)
            except HookRejected as error:
                # A formatter fails the commit after mending the files, so a second try may pass.
                if rejection:
                    raise
                rejected_tree, rejection = tree, error


def _made_safe(position: Position, step: Step) -> Step:
    """What a person writes stays as it is."""
    mask, state = Mask.of(position.repo), position.state
    step = replace(step, trailers=safe_trailers(mask, step.trailers))
    if state.awaits_person or step.identity.actor != state.actor:
        return step
    mask_files(mask, position, state, pending_paths(position.repo) if step.only is None else step.only)
    return replace(step, note=for_a_message(mask, step.note))


def said_of(repo: Repo, taken: TakenTurn) -> str:
    changes = changes_between(repo, repo.objects.commit(taken.head).parent, taken.head)
    next_step = announcement(repo, taken.before, taken.head, taken.verdict, changes)
    return f"[{taken.head[:7]}] {taken.subject}\n{next_step}".rstrip()


def require_no_inner_repository(repo: Repo, only: Collection[str] | None) -> None:
    """Git would commit a bare link to it, with none of its files, that no clone could follow."""
    new = [p.change.path for p in pending_changes(repo) if p.change.status == "A"]
    inner = repositories_among(repo, new if only is None else set(new).intersection(only))
    if stray := inner and sorted(set(inner) - declared_submodules(repo)):
        path = shell_quote(stray[0])
        raise GtdError(
            f"{inline(stray[0])} is a git repository of its own, and a commit would hold none of its files, "
            "so no turn was taken.\n"
            f"Move it away, ignore it, or make it a submodule. To commit its files, move {path}/.git away."
        )


def commit_with_hooks(repo: Repo, message: str, env: Mapping[str, str]) -> str:
    result = commit_index(repo, message, {**env, OWN_COMMIT: "1"})
    head = repo.head()
    if not result.ok or head is None:
        raise HookRejected("git commit failed:", result.transcript)
    return head


def keep_message(repo: Repo, oid: str, message: str, verdict: Verdict, arguments: Sequence[str] = ()) -> str:
    """Put back our subject, if one of the user's hooks has changed it."""
    commit = repo.objects.commit(oid)
    if wording.reads_as(commit.message, verdict):
        return oid
    mended = reword(repo, commit, message, arguments)
    move_head(repo, oid, mended, "correct the message")
    return mended


def _judge(facts: CommitFacts, step: Step) -> Verdict:
    verdict = require_verdict(
        Proposal(step.identity, is_step=True, names=step.into, trailers=dict(step.trailers)), facts
    )
    if verdict.move and not step.may_approve and is_approval(verdict.move, facts):
        raise Refused("this reply would approve, since it asks for nothing. Say what to change.")
    return verdict


def _message(step: Step, verdict: Verdict) -> str:
    text = messages.quote_trailers(step.note) or ("" if verdict.subject else _SETUP_MESSAGE)
    return wording.compose(text, verdict)


def _close(facts: CommitFacts, index: ScratchIndex, verdict: Verdict, step: Step) -> TakenTurn:
    options = SquashOptions(time_left=step.time_left)
    try:
        squashed = squash_closing_turn(
            facts.repo, facts.parent, facts.content, _message(step, verdict), step.author, options
        )
    except UncommittedCode:
        return _commit(facts, index, verdict, step)
    except Objected as error:
        # With the finale pending, a person can decide without the agent.
        taken = _commit(facts, index, verdict, step)
        raise Objected(f"the turn {taken.head[:7]} is taken, but we are {error}") from None
    return TakenTurn(facts.before, verdict, squashed.subject, squashed.commit, squashed)


def _commit(facts: CommitFacts, index: ScratchIndex, verdict: Verdict, step: Step) -> TakenTurn:
    repo, head, tree = facts.repo, facts.parent, facts.content
    with index_restored_on_error(repo, head):
        # The real index goes first: a kill then leaves the changes staged, not their reverse.
        _stage(repo, tree, step.only)
        stamps = {change.path: file_stamp(repo.path(change.path)) for change in facts.changes()}
        oid = commit_with_hooks(repo, _message(step, verdict), {**index.env, **step.author})
        commit = repo.objects.commit(oid)
        try:
            if commit.parent != head:
                raise Refused("another commit landed meanwhile. Look at it, then step again.")
            # One of the user's hooks may have staged more, or have formatted the turn's files on disk alone.
            final = commit.tree
            if formatted := [path for path, stamp in stamps.items() if file_stamp(repo.path(path)) != stamp]:
                index.add(formatted)
                final = index.write_tree()
            if final != tree:
                verdict = _judge(CommitFacts(repo, head, final, before=facts.before), step)
                _stage(repo, final, changed_paths(repo, tree, final))
        except Refused:
            move_head(repo, commit.oid, commit.parent, "take back a refused commit")
            raise
    if final != commit.tree:
        oid = reword(repo, commit, commit.message, tree=final)
        move_head(repo, commit.oid, oid, "take in what a hook has formatted")
    oid = keep_message(repo, oid, _message(step, verdict), verdict)
    return TakenTurn(facts.before, verdict, repo.objects.commit(oid).subject, oid)


def _stage(repo: Repo, tree: str, paths: Collection[str] | None) -> None:
    """Stage `paths`, or everything, as `tree` has them."""
    paths = [change.path for change in staged_changes(repo, tree)] if paths is None else paths
    if paths:
        set_index(repo, tree_entries(repo, tree, paths))
