"""What a person must be told when their turn at a review does other than they may think."""

from collections.abc import Iterator

from gtd_hooks.machine import messages
from gtd_hooks.machine.judge import is_approval
from gtd_hooks.machine.verdicts import Move
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.names import gaps_in_the_guide
from gtd_hooks.referee.position import Position
from gtd_hooks.support import hints


def review_notices(before: Position, move: Move, head: str) -> Iterator[str]:
    facts = CommitFacts(before.repo, before.commit, head, before=before)
    note = messages.note_of(before.repo.objects.commit(head).message)
    has_words = bool(messages.split_signatures(note)[0])
    if is_approval(move, facts):
        if (checks := before.workflow.checks) and not before.cycle.runs_of(checks):
            yield "gtd: warning: this cycle has no recorded check, so nothing says that the tests pass."
        if any(change.status == "M" for change in facts.changes()):
            for gap in gaps_in_the_guide(before.context()):
                yield f"gtd: warning: this approves all of the change, but the guide {gap}"
        if has_words:
            yield f"gtd: this approves, so no agent acts on your message. If one should: {hints.gtd('undo')}"
    elif before.state.mode == "review" and not has_words:
        deletion = next(
            (e.pattern for e in before.state.edges if e.approves and e.pattern.status == "D"), None
        )
        path = deletion and deletion.literal_path
        if (
            path
            and [(c.status, c.path) for c in facts.changes()] == [("M", path)]
            and not facts.carries_feedback()
        ):
            approve = f"{hints.gtd('undo')} && {hints.gtd('approve')}"
            yield f"gtd: warning: every box is ticked, but that starts a round here. To approve: {approve}"
