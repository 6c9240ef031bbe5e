"""Going back: `gtd undo` and `gtd abandon`."""

from gtd_hooks.config.templates.values import RenderError
from gtd_hooks.cycle.context import Context
from gtd_hooks.cycle.facts import UNDONE_CHOICE
from gtd_hooks.cycle.foundation import foundation_of
from gtd_hooks.cycle.marked_files import marks_left, places_of
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import require_person
from gtd_hooks.git.changes import changed_paths, changes_between, touched_by
from gtd_hooks.git.index import index_entries, tree_entries, work_tree_entries
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.refs import remote_branches_with
from gtd_hooks.git.repo import Repo
from gtd_hooks.keeping import kept
from gtd_hooks.keeping.relocation import Relocation, finish_interrupted, relocate
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.messages import MESSAGE
from gtd_hooks.squash.refusing import require_whole
from gtd_hooks.support import hints, storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, few, inline, labelled, shell_quote
from gtd_hooks.turns.uncommitted_marks import take_out


def undo(repo: Repo, *, dry_run: bool) -> str:
    require_person(repo, "gtd undo")
    if not dry_run and (report := finish_interrupted(repo, kept.UNDO)):
        return report
    require_no_operation(repo, "gtd undo")
    head = repo.head()
    verb = "Would take back" if dry_run else "Took back"
    move = _undo_relocation(repo, head, verb) or _undo_turn(repo, head, verb)
    if dry_run:
        return move.report
    if head and (choice := repo.objects.commit(head).trailers.get(messages.WORKFLOW)):
        storage.save(repo.own_file(UNDONE_CHOICE), (move.new, choice))
    return relocate(repo, move)


def abandon(repo: Repo, *, dry_run: bool) -> str:
    require_person(repo, "gtd abandon")
    if not dry_run and (report := finish_interrupted(repo, kept.ABANDON)):
        return report
    require_no_operation(repo, "gtd abandon")
    position = Position.at_head(repo)
    cycle = position.cycle
    if not cycle.under_way:
        nothing = f'there is no cycle to abandon: the state is "{position.state.name}".'
        raise GtdError(nothing, *position.notices())
    require_whole(cycle, "abandon the cycle")
    verb = "Would abandon" if dry_run else "Abandoned"
    # Commits that it adopted stay.
    before = cycle.commits[0].parent
    base = before[:7] if before else "before the first commit"
    request, unstage = _request_files(position)
    if not dry_run:
        storage.discard(repo.own_file(UNDONE_CHOICE))
    written = (
        f"{cycle.commits[-1].oid[:12]}:{shell_quote(request[0])}" if request else cycle.commits[0].oid[:12]
    )
    marked = marks_left(position.context(), cycle.commits[-1].oid)
    lines = [
        f'{verb} the cycle at "{position.state.name}" ({count(len(cycle.turns), "turn")}), back to {base}.',
        *labelled("and aside", [aside.label for aside in cycle.asides], most=100),
        "Its work stays in the work tree, staged and uncommitted.",
        *(["Files that belong to this cycle, or would start a new one, are not staged:"] if unstage else []),
        *labelled("put away", request, most=100),
        *labelled("unstaged", [path for path in unstage if path not in request]),
        *([f"The REVIEW: comments are taken out of it: {few(places_of(marked), 10)}"] if marked else []),
        f"To read the request: git show {written}",
        *_pushed_note(repo, cycle.commits[0].oid),
        f"To take it back: {hints.gtd('undo')}",
    ]
    move = Relocation(
        kept.ABANDON,
        position.commit,
        before,
        position.commit,
        "\n".join(lines),
        carry=request,
        unstage=unstage,
    )
    if dry_run:
        return move.report
    # Before the move, so that running this again after a kill does all that is left.
    take_out(repo, marked, foundation_of(repo, cycle).tree)
    return relocate(repo, move)


def _request_files(position: Position) -> tuple[list[str], list[str]]:
    """The cycle's own files, the request first. And with those, all that must not stay staged."""
    initial, file = position.workflow.initial, _file_of_the_request(position)
    changes = changes_between(position.repo, position.cycle.commits[0].parent, position.commit)
    # Where every commit is a step, none could be ordinary anyway.
    starting = {
        c.path: edge for c in changes if initial.allows_unmatched and (edge := initial.edge_matching(c))
    }
    named = {file, *(path for path, edge in starting.items() if edge.pattern.literal_path)}
    written = [c.path for c in changes if c.status != "D" and c.path in named]
    dropped = initial.drop.among([c.path for c in changes if c.status == "A"])
    request = list(dict.fromkeys([*written, *dropped]))
    return request, _safe_to_unstage(position, list(dict.fromkeys([*request, *starting])))


def _file_of_the_request(position: Position) -> str | None:
    initial = position.workflow.initial
    try:
        at_rest = Cycle(initial, [], [])
        return Context(position.repo, position.config, at_rest, position.cycle.base, initial).file()
    except RenderError:
        return None


def _safe_to_unstage(position: Position, paths: list[str]) -> list[str]:
    """Text that is only in the index must stay there."""
    repo, tip = position.repo, position.commit
    staged = index_entries(repo, paths)
    committed, on_disk = tree_entries(repo, tip, paths), work_tree_entries(repo, tip, paths)
    return [path for path in paths if staged[path] in (committed[path], on_disk[path])]


def _undo_relocation(repo: Repo, head: str | None, verb: str) -> Relocation | None:
    place = kept.current_place(repo)
    for tip in kept.kept_tips(repo):
        # Other branches may stand at the base that an abandon went back to.
        if tip.replaced_by == head and (
            tip.kind == kept.SQUASH or (tip.kind, tip.place) == (kept.ABANDON, place)
        ):
            again = hints.gtd_squash() if tip.kind == kept.SQUASH else hints.gtd("abandon")
            has_message = tip.kind == kept.SQUASH and MESSAGE in repo.objects.commit(tip.tip).trailers
            if tip.length > 1:
                again += ' --split -m "..."' if has_message else " --split"
            elif has_message:
                again = f"git show -s --format=%B {(head or '')[:12]} | {again} -F -"
            lines = [
                f"{verb} the {tip.kind}, back to {tip.tip[:7]}: {repo.objects.commit(tip.tip).subject}",
                *(_pushed_note(repo, head) if head and tip.kind == kept.SQUASH else ()),
                f"To do it again: {again}",
            ]
            paths = changed_paths(repo, head, tip.tip)
            return Relocation(kept.UNDO, head, tip.tip, head, "\n".join(lines), carry=paths, forget=[tip.ref])
    return None


def _undo_turn(repo: Repo, head: str | None, verb: str) -> Relocation:
    commit = repo.objects.commit(head) if head else None
    if commit and (commit.is_aside or (commit.is_bare_merge and Position(repo, head).cycle.under_way)):
        raise GtdError(
            f"the last commit is an aside, not a turn: {commit.label}\n"
            "To take that back first, with its changes staged: git reset --soft HEAD^"
        )
    if not (commit and messages.parse_subject(commit.subject)):
        raise GtdError(
            "there is nothing to undo: the last commit is not a turn, and no squash or abandon led here."
        )
    if commit.cut_off:
        raise GtdError(
            "cannot undo: this shallow clone lacks the turn's parent.\nTo fetch it: git fetch --unshallow"
        )
    choice = commit.trailers.get(messages.WORKFLOW)
    lines = [
        f"{verb} the turn {commit.oid[:7]}: {commit.subject}",
        *(["Its changes stay in the work tree, staged."] if touched_by(repo, commit) else []),
        *([f'When you commit them again, the workflow is still "{inline(choice)}".'] if choice else []),
        *_pushed_note(repo, commit.oid),
        f"To put it back: git reset --soft {commit.oid[:12]}",
    ]
    return Relocation(kept.UNDO, head, commit.parent, head, "\n".join(lines))


def _pushed_note(repo: Repo, commit: str) -> list[str]:
    branches = remote_branches_with(repo, commit)
    return (
        [f"It is on {', '.join(branches)}. To drop it there too: git push --force-with-lease"]
        if branches
        else []
    )
