"""A person's ways round the edges: `gtd goto`, `gtd resume` and `gtd aside`."""

import difflib
from collections.abc import Mapping, Sequence

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import Refused, require_person, require_verdict
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.commits import commit_as_typed, commit_tree, move_head
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import current_operation, require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.handover import ASIDE_REASON
from gtd_hooks.hook.mending import take_back
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.permissions import as_declared, refuse_going_on
from gtd_hooks.machine.reading import LOOKBACK
from gtd_hooks.machine.verdicts import Verdict
from gtd_hooks.review.announce import what_is_next
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import inline
from gtd_hooks.turns.taking import commit_with_hooks, keep_message

_BY_HAND = "by hand"


def goto(repo: Repo, target: str, note: str) -> str:
    identity = require_person(repo, "gtd goto")
    require_no_operation(repo, "gtd goto")
    position = Position.at_head(repo)
    states = position.workflow.states
    if target not in states:
        near = difflib.get_close_matches(target, states, n=1)
        hint = f'Did you mean "{near[0]}"?' if near else f"The states are: {', '.join(states)}"
        raise GtdError(f'there is no state "{target}". {hint}')
    override = Proposal(
        as_declared(position.workflow, identity),
        names=target,
        trailers={messages.OVERRIDE: messages.one_line(position.state.name)},
    )
    verdict = require_verdict(override, CommitFacts(repo, position.commit, STAGED, before=position))
    message = wording.compose(note, verdict)
    head = keep_message(repo, commit_with_hooks(repo, message, {}), message, verdict)
    return _report(repo, head, f"{position.state.name} → {target} (an override)")


def resume(repo: Repo) -> str:
    """Go on with a cycle that an ordinary commit broke off, or whose new rules wait to be accepted."""
    identity = require_person(repo, "gtd resume")
    require_no_operation(repo, "gtd resume")
    position = Position.at_head(repo)
    if not refuse_going_on(position.cycle):
        position = _before_it_broke_off(position)
    assert position.commit
    state, tree = position.state.name, repo.tree_of(position.commit)
    proposal = Proposal(
        as_declared(position.workflow, identity), names=state, trailers={messages.RESUME: "true"}
    )
    verdict = require_verdict(proposal, CommitFacts(repo, position.commit, tree, before=position))
    head = commit_tree(repo, tree, [position.commit], wording.compose("", verdict))
    move_head(repo, position.commit, head, "resume")
    headline = f'resumed the cycle at "{state}"'
    if paths := _new_rules(position):
        headline = f"accepted the changes to {inline(paths)}, and {headline}"
    return _report(repo, head, headline)


def _new_rules(position: Position) -> str:
    if commit := position.cycle.tally.unaccepted:
        return commit.trailers[messages.UNACCEPTED]
    since = changes_between(position.repo, position.cycle.turns[-1].commit.oid, position.commit)
    return ", ".join(change.path for change in since if change.path in position.setup_paths)


def _before_it_broke_off(position: Position) -> Position:
    if position.cycle.under_way:
        under_way = f'there is nothing to resume: a cycle is under way, at "{position.state.name}".'
        raise GtdError(under_way, *position.notices())
    if position.broken_off() is None:
        raise GtdError(
            f"there is nothing to resume: no unfinished cycle lies within the last {LOOKBACK} commits.\n"
            f"To enter a state anyway: {hints.gtd('goto STATE')}"
        )
    return position.as_resumed()


def aside(
    repo: Repo, arguments: Sequence[str], env: Mapping[str, str] | None = None
) -> tuple[int, str | None]:
    """Runs `git commit` with `arguments`. Returns its exit status, and how to take the commit back."""
    identity = require_person(repo, "gtd aside")
    before, operation = repo.head(), current_operation(repo)
    status = commit_as_typed(repo, arguments, {**(env or {}), ASIDE_REASON: _BY_HAND})
    head = repo.head()
    if status or head is None or head == before:
        return min(status, 1), None
    # Our hooks have judged and marked it, unless they are not installed here.
    commit = repo.objects.commit(head)
    try:
        proposal = Proposal(identity, operation=operation, aside=_BY_HAND)
        require_verdict(proposal, CommitFacts(repo, commit.parent, head))
    except Refused as refused:
        take_back(repo, commit, before, str(refused))
    verdict = Verdict(trailers={messages.ASIDE: _BY_HAND})
    keep_message(repo, head, wording.compose(commit.message or "(no message)", verdict), verdict, arguments)
    return 0, f"git reset --soft {before[:12]}" if before else "git update-ref -d HEAD"


def _report(repo: Repo, head: str, headline: str) -> str:
    return f"gtd: {headline}. To take it back: {hints.gtd('undo')}\n{what_is_next(Position(repo, head))}"
