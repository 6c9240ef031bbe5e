"""Moving HEAD for a squash, an undo or an abandon, such that a kill at any point does no harm.

The ref moves once. What must follow the move is written down first, so that the next run can finish it.
"""

from dataclasses import asdict, dataclass, field

from gtd_hooks.git.commits import move_head
from gtd_hooks.git.index import check_out_paths, set_index, tree_entries
from gtd_hooks.git.refs import delete_refs, set_ref
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.stashes import stashed_paths
from gtd_hooks.keeping import kept
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import labelled

_JOURNAL = "relocation"


@dataclass(frozen=True)
class Relocation:
    """HEAD goes from `old` to `new`, and `tip` is kept. `report` is what to tell the user."""

    kind: str
    old: str | None
    new: str | None
    tip: str | None
    report: str
    # Paths to stage as `tip` has them, then paths to take from `tip` to `new` where they have no edits.
    stage: list[str] = field(default_factory=list)
    carry: list[str] = field(default_factory=list)
    # Kept refs that this move makes needless.
    forget: list[str] = field(default_factory=list)
    # Paths to stage as `new` has them, whatever the index says.
    unstage: list[str] = field(default_factory=list)
    # As in `KeptTip`.
    later: int = 0
    length: int = 1


def relocate(repo: Repo, move: Relocation) -> str:
    """Carry out `move`, and return its report."""
    ref = kept.name_for(repo, move.kind, move.new, move.later, move.length)
    storage.save(repo.own_file(_JOURNAL), {"move": asdict(move), "ref": ref, "branch": repo.branch()})
    if move.tip:
        set_ref(repo, ref, move.tip)
    try:
        move_head(repo, move.old, move.new, move.kind)
    except GtdError:
        finish_interrupted(repo, move.kind)
        raise
    return _finish(repo, move)


def finish_interrupted(repo: Repo, kind: str | None = None) -> str | None:
    """Finish a move that was cut short. Returns its report if it was of this `kind`: that was the job."""
    journal = storage.load(repo.own_file(_JOURNAL))
    if journal is None:
        return None
    move = Relocation(**journal["move"])
    head = repo.head()
    if head == move.new and repo.branch() == journal["branch"]:
        report = _finish(repo, move)
        return f"Finished the {kind} that was interrupted.\n{report}" if move.kind == kind else None
    if head == move.old:
        delete_refs(repo, [journal["ref"]])
    storage.discard(repo.own_file(_JOURNAL))
    return None


def _finish(repo: Repo, move: Relocation) -> str:
    if move.stage:
        set_index(repo, tree_entries(repo, move.tip, move.stage))
    edited = check_out_paths(repo, move.tip, move.new, move.carry, spare=stashed_paths(repo))
    if move.unstage:
        set_index(repo, tree_entries(repo, move.new, move.unstage))
    delete_refs(repo, move.forget)
    kept.forget_oldest(repo)
    # No git process may outlive the journal: a run that was killed after it would go back a second step.
    repo.close()
    storage.discard(repo.own_file(_JOURNAL))
    if not edited:
        return move.report
    return "\n".join(
        [
            move.report,
            "These have edits of their own, so they were left as they are:",
            *labelled("edited", edited),
        ]
    )
