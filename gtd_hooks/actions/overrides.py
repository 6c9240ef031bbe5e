"""A person's ways round the edges: `gtd goto`, `gtd resume` and `gtd aside`."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

from gtd_hooks.actions.turns import commit_with_hooks, keep_message
from gtd_hooks.git.changes import staged_changes
from gtd_hooks.git.heavy.writing import commit_as_typed, commit_tree, move_head
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.handover import ASIDE_REASON
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.cycle import LOOKBACK
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.workflow import Workflow
from gtd_hooks.referee.announce import what_is_next
from gtd_hooks.referee.judge import Proposal, Rules, Verdict, check_setup, require_declared
from gtd_hooks.referee.position import Position
from gtd_hooks.referee.refusals import require_person
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError

_BY_HAND = "by hand"


def goto(repo: Repo, target: str, note: str) -> str:
    identity = require_person(repo, "gtd goto")
    require_no_operation(repo, "gtd goto")
    rules = Rules(repo, repo.head())
    position = rules.require_position()
    states = position.workflow.states
    if target not in states:
        near = difflib.get_close_matches(target, states, n=1)
        hint = f'Did you mean "{near[0]}"?' if near else f"The states are: {', '.join(states)}"
        raise GtdError(f'there is no state "{target}". {hint}')
    actor = _declared_actor(position.workflow, identity)
    changes = staged_changes(repo, position.commit)
    if new_config := check_setup(rules, Proposal(position.commit, STAGED, changes, identity)):
        require_declared(new_config, actor, target)

    subject = messages.turn_subject(actor, target)
    verdict = Verdict(position, subject=subject, trailers={messages.OVERRIDE: position.state.name})
    message = wording.compose(note, verdict, may_be_reused=False)
    head = keep_message(repo, commit_with_hooks(repo, message, {}), message, verdict)
    return _report(repo, head, f"{position.state.name} → {target} (an override)")


def resume(repo: Repo) -> str:
    identity = require_person(repo, "gtd resume")
    require_no_operation(repo, "gtd resume")
    position = Position.at_head(repo)
    if position.cycle.under_way:
        under_way = f'there is nothing to resume: a cycle is under way, at "{position.state.name}".'
        raise GtdError("\n".join([under_way, *position.notices()]))
    broken = position.broken_off()
    if broken is None or position.commit is None:
        raise GtdError(
            f"there is nothing to resume: no unfinished cycle lies within the last {LOOKBACK} commits.\n"
            f"To enter a state anyway: {hints.gtd('goto STATE')}"
        )
    actor = _declared_actor(position.workflow, identity)
    message = messages.turn_message(actor, broken.turn.state, trailers={messages.RESUME: "true"})
    head = commit_tree(repo, repo.objects.commit(position.commit).tree, [position.commit], message)
    move_head(repo, position.commit, head, "resume")
    return _report(repo, head, f'resumed the cycle at "{broken.turn.state}"')


def aside(repo: Repo, arguments: Sequence[str]) -> tuple[int, str | None]:
    """Runs `git commit` with `arguments`. Returns its exit status, and how to take the commit back."""
    require_person(repo, "gtd aside")
    before = repo.head()
    status = commit_as_typed(repo, arguments, {ASIDE_REASON: _BY_HAND})
    head = repo.head()
    if status or head is None or head == before:
        return min(status, 1), None
    # Our hooks have marked it, unless they are not installed here.
    verdict = Verdict(None, trailers={messages.ASIDE: _BY_HAND})
    commit = repo.objects.commit(head)
    keep_message(
        repo, head, wording.compose(commit.message or "(no message)", verdict, may_be_reused=False), verdict
    )
    return 0, f"git reset --soft {before[:12]}" if before else "git update-ref -d HEAD"


def _declared_actor(workflow: Workflow, identity: Identity) -> str:
    # A subject counts as a turn only if the workflow declares its actor.
    return identity.actor if identity.actor in workflow.actors else workflow.initial.actor


def _report(repo: Repo, head: str, headline: str) -> str:
    return f"gtd: {headline}. To take it back: {hints.gtd('undo')}\n{what_is_next(Position(repo, head))}"
