"""Deciding what a commit is: a turn, an aside, an ordinary commit, or one to refuse."""

from __future__ import annotations

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.config.load import load_config, load_uncached
from gtd_hooks.config.model import setup_paths
from gtd_hooks.config.sources import CONFIG_NAMES, Sources
from gtd_hooks.git.changes import changes_to
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import as_turn, last_named_state, read_cycle
from gtd_hooks.machine.step import Move, Ordinary, Refusal, step
from gtd_hooks.referee.position import Position
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.config.model import Config
    from gtd_hooks.git.repo import Repo
    from gtd_hooks.machine.cycle import Commit, Turn
    from gtd_hooks.machine.identity import Identity
    from gtd_hooks.machine.patterns import Change

SETUP = "set-up"


class Proposal:
    """A commit that is about to be made, or has just been.

    `content` names its files: a tree, a commit, or STAGED. `changes` are against `parent`.
    `picked` says that the message is that of the commit being cherry-picked.
    `aside` is the reason that `gtd aside` gives. `plain_commit` is false under `gtd step`.
    """

    def __init__(
        self,
        parent: str | None,
        content: str,
        changes: list[Change],
        identity: Identity,
        *,
        message: str = "",
        operation: str | None = None,
        picked: bool = False,
        amended: Commit | None = None,
        aside: str | None = None,
        plain_commit: bool = True,
        has_squash_message: bool = False,
    ) -> None:
        self.parent = parent
        self.content = content
        self.changes = changes
        self.identity = identity
        self.message = message
        self.operation = operation
        self.picked = picked
        self.amended = amended
        self.aside = aside
        self.plain_commit = plain_commit
        self.has_squash_message = has_squash_message


class Verdict:
    """What the message must say: `subject` for a turn, and `trailers`.

    `move` is set for a turn that follows an edge. `before` is the parent's position, if the config loads.
    """

    def __init__(
        self,
        before: Position | None,
        *,
        subject: str | None = None,
        trailers: dict[str, str] | None = None,
        move: Move | None = None,
    ) -> None:
        self.before = before
        self.subject = move.subject if move else subject
        self.trailers = trailers or {}
        self.move = move


class Refused(GtdError):
    """`refusal` is the machine's own, where it was the machine that refused."""

    def __init__(self, text: str, refusal: Refusal | None = None) -> None:
        super().__init__(text)
        self.refusal = refusal


def judge(repo: Repo, proposal: Proposal) -> Verdict:
    """Raises a GtdError for a commit that must not be made."""
    rules = Rules(repo, proposal.parent)
    if proposal.operation:
        return _picked_turn(rules, proposal) or rules.aside_if_mid_cycle(proposal.operation)

    new_config = check_setup(rules, proposal)
    amended = proposal.amended
    fixup = messages.fixup_kind(messages.subject_of(proposal.message))
    reason = _aside_reason(proposal)
    if proposal.identity.is_agent and (reason is not None or (fixup and rules.mid_cycle)):
        from gtd_hooks.referee import refusals

        raise Refused(refusals.for_people(f"a {fixup}! commit" if fixup else "an aside", proposal.identity))
    if reason is not None:
        return Verdict(rules.position, trailers={messages.ASIDE: reason or "by hand"})
    if fixup:
        return rules.aside_if_mid_cycle(fixup)
    if new_config and all(change.path in rules.files | new_config.setup_paths for change in proposal.changes):
        return rules.aside_if_mid_cycle(SETUP)

    position = rules.require_position()
    old_turn = as_turn(position.workflow, amended) if amended else None
    if amended and not old_turn:
        return Verdict(position)
    if old_turn and not old_turn.follows_edge:
        return _amended_override(position, proposal, old_turn)
    verdict = judge_step(position, proposal, proposal.identity.actor)
    if verdict.move and new_config:
        require_declared(new_config, verdict.move.actor, verdict.move.target.name)
    if verdict.move and old_turn:
        verdict.trailers = dict(old_turn.trailers)
        if messages.CHECK in verdict.trailers and changes_to(repo, old_turn.commit.oid, proposal.content):
            # The check did not see these files.
            del verdict.trailers[messages.CHECK]
            verdict.trailers.pop(messages.TREE, None)
    return verdict


def _aside_reason(proposal: Proposal) -> str | None:
    """Why the user wants this to be an aside, if they do."""
    typed = messages.trailers_of(proposal.message).get(messages.ASIDE)
    amended = proposal.amended
    if amended and messages.ASIDE in amended.trailers:
        # A turn has this trailer only as a leftover, from a `squash!` commit that a rebase folded into it.
        typed = (typed or amended.trailers[messages.ASIDE]) if amended.is_aside else None
    return proposal.aside or typed


def judge_step(position: Position, proposal: Proposal, actor: str) -> Verdict:
    outcome = step(
        position.workflow,
        position.cycle,
        actor,
        proposal.changes,
        plain_commit=proposal.plain_commit,
        file_findings=lambda: _file_findings(position, proposal),
    )
    if isinstance(outcome, Ordinary):
        return Verdict(position)
    if isinstance(outcome, Refusal):
        from gtd_hooks.referee import refusals

        raise Refused(refusals.explain(outcome, position, proposal), outcome)
    target = outcome.target
    if (
        target.is_finale
        and not proposal.has_squash_message
        and not position.context(target).content().strip()
    ):
        raise Refused(f'the commit message that "{target.name}" renders is empty.\nWrite the message first.')
    return Verdict(position, move=outcome)


class Rules:
    """The rules at a commit, as far as they can be known while its config may be broken."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self.repo = repo
        self.position: Position | None = None
        self._error: ConfigError | None = None
        try:
            self.position = Position(repo, commit)
            self.files = self.position.config.setup_paths
            self.mid_cycle = self.position.cycle.under_way
        except ConfigError as error:
            self._error = error
            self.files = setup_paths(error.files)
            self.mid_cycle = last_named_state(repo.objects.history(commit)) is not None

    def require_position(self) -> Position:
        if self.position is None:
            assert self._error
            raise self._error
        return self.position

    def aside_if_mid_cycle(self, reason: str) -> Verdict:
        return Verdict(self.position, trailers={messages.ASIDE: reason} if self.mid_cycle else None)


def check_setup(rules: Rules, proposal: Proposal) -> Config | None:
    """The new config, if the commit touches set-up files and may do so."""
    touched = [change for change in proposal.changes if change.path in rules.files]
    if not touched:
        return None
    repo, old = rules.repo, rules.position
    if old and rules.mid_cycle:
        _require_setup_rights(old.config, proposal.identity, touched)
    if added := [c.path for c in touched if c.status == "A" and c.path in CONFIG_NAMES]:
        _guard_rules_without(repo, proposal, added, touched)
    new = load_config(repo, proposal.content)
    state = old.state.name if old else last_named_state(repo.objects.history(proposal.parent))
    if not rules.mid_cycle or state is None:
        return new
    if not old and state != new.workflow.initial.name:
        _require_setup_rights(new, proposal.identity, touched)
    if read_cycle(new.workflow, repo.objects.history(proposal.parent)).state.name != state:
        raise Refused(
            f'the new config must still declare the current state, "{state}", and the actor who entered it.\n'
            "Keep them until this cycle is over."
        )
    return new


def require_declared(new: Config, actor: str, state: str) -> None:
    if state not in new.workflow.states or actor not in new.workflow.actors:
        raise Refused(
            f'this would be a turn by "{actor}" into "{state}", and the new config does not declare both.\n'
            "Commit the config on its own first."
        )


def _guard_rules_without(repo: Repo, proposal: Proposal, added: list[str], touched: list[Change]) -> None:
    """A new config counts from disk before it is committed, so it must not be the one to permit itself."""
    hidden = dict.fromkeys(map(repo.path, added))
    try:
        earlier = load_uncached(Sources(repo.root, repo.objects, proposal.parent, hidden))
    except ConfigError:
        return
    if read_cycle(earlier.workflow, repo.objects.history(proposal.parent)).under_way:
        _require_setup_rights(earlier, proposal.identity, touched)


def _require_setup_rights(config: Config, identity: Identity, touched: list[Change]) -> None:
    if not config.workflow.may_change_setup(identity.actor):
        from gtd_hooks.referee import refusals

        raise Refused(refusals.setup_is_locked(config.workflow, identity, touched))


def _picked_turn(rules: Rules, proposal: Proposal) -> Verdict | None:
    """The verdict on a cherry-picked turn, if it is the very turn that its actor would take here."""
    subject, trailers = messages.subject_of(proposal.message), messages.trailers_of(proposal.message)
    named = messages.parse_subject(subject)
    if not (proposal.picked and named and rules.position) or trailers.keys() & {
        messages.RESUME,
        messages.OVERRIDE,
    }:
        return None
    touches_setup = any(change.path in rules.files for change in proposal.changes)
    if touches_setup and rules.mid_cycle and not rules.position.workflow.may_change_setup(named[0]):
        return None
    try:
        verdict = judge_step(rules.position, proposal, named[0])
    except GtdError:
        return None
    verdict.trailers = trailers
    return verdict if verdict.subject == subject else None


def _amended_override(position: Position, proposal: Proposal, turn: Turn) -> Verdict:
    if proposal.identity.is_agent:
        from gtd_hooks.referee import refusals

        raise Refused(refusals.for_people("amending an override or a resume", proposal.identity))
    return Verdict(position, subject=turn.commit.subject, trailers=turn.trailers)


def _file_findings(position: Position, proposal: Proposal) -> list[str]:
    from gtd_hooks.steering.checking import findings_in_commit

    path = position.context().file() or ""
    return findings_in_commit(
        position.repo.objects, proposal.content, proposal.changes, path, position.state.mode or ""
    )
