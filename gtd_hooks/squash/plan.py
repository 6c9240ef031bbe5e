"""What the squash of a cycle would be. Working that out changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass

from gtd_hooks.config.templates.values import RenderError
from gtd_hooks.cycle.decisions import decisions_as_text
from gtd_hooks.cycle.foundation import Foundation, foundation_of
from gtd_hooks.cycle.loose_ends import unchecked_code
from gtd_hooks.cycle.marked_files import without_marks
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import changed_paths, changes_between, touched_by
from gtd_hooks.git.commits import committer_name
from gtd_hooks.git.index import tree_with
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Cycle
from gtd_hooks.machine.workflow import State
from gtd_hooks.review.content import content_of
from gtd_hooks.squash.message import (
    SIGNED_OFF,
    co_authors,
    drafted,
    sign_offs,
    with_lines,
    with_signatures_last,
)
from gtd_hooks.squash.series import Part, Parts, Splitter
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError


@dataclass(frozen=True)
class SquashOptions:
    message: str | None = None
    edit: bool | None = None
    force: bool = False
    dry_run: bool = False
    # None is as the config says.
    split: bool | None = None
    sign_off: bool = False
    # The seconds that a check may take, where the loop has a limit.
    time_left: float | None = None

    @property
    def again(self) -> str:
        """The command to repeat. Without a message, it would wait for the agent's."""
        return hints.gtd_squash() + (' -m "..."' if self.message is not None or self.edit else "")


@dataclass(frozen=True)
class SquashPlan:
    """`position` is at the cycle's tip, which may be a closing turn that is not on the branch.

    `closing` are that turn's paths.
    `signatures` are trailers for each commit made from turns. `later` lie on top of the cycle.
    `unchecked` says which of its code no check has seen.
    """

    position: Position
    cycle: Cycle
    foundation: Foundation
    tree: str
    draft: str
    left_out: list[str]
    closing: list[str]
    is_split: bool
    series: Parts
    signatures: list[str]
    later: list[Commit]
    unchecked: str | None

    @property
    def is_one_commit(self) -> bool:
        return not self.series.untouched and [part.original for part in self.series.parts] == [None]


def plan_squash(
    position: Position, head: str | None, later: list[Commit], options: SquashOptions
) -> SquashPlan:
    repo, cycle, tip = position.repo, position.cycle, position.cycle.commits[-1]
    draft, files_read = _draft(position, options)
    foundation = foundation_of(repo, cycle)
    message_files = files_read.intersection(touched_by(repo, (cycle.last_turn or cycle.turns[0]).commit))
    # A later commit may be the one that deletes them.
    unmarked = without_marks(position.context(), tip.tree) if later else tip.tree
    tree, left_out = squashed_tree(repo, foundation.tree, unmarked, cycle.state, message_files)
    closing = changed_paths(repo, head, tip.oid) if head != tip.oid and not later else []
    series = Parts([], [Part(tree)], cycle.adopted)
    is_split = position.config.split if options.split is None else options.split
    if is_split:
        series = Splitter(position, foundation, tree, left_out).split()
        if not (series.untouched or series.parts):
            raise GtdError(f"the cycle changes nothing. For an empty commit: {hints.gtd_squash()} --no-split")
    draft = with_lines(draft, co_authors(repo, series.joined))
    signatures = [*sign_offs(cycle), *([SIGNED_OFF + committer_name(repo)] if options.sign_off else [])]
    passing = _passing_files(position, foundation.tree, tree)
    return SquashPlan(
        position,
        cycle,
        foundation,
        tree,
        draft,
        left_out,
        closing,
        is_split,
        series,
        signatures,
        later,
        unchecked_code(position, cycle, tree, ignore=[*left_out, *passing], finishing=True),
    )


def _passing_files(position: Position, *trees: str) -> list[str]:
    """The workflow's own, such as a request outside `.gtd/`, which came and went within the cycle."""
    named = {path for state in position.workflow.states.values() for path in state.literal_paths}
    return [path for path in named if not any(position.repo.objects.blob_info(t, path) for t in trees)]


def _draft(position: Position, options: SquashOptions) -> tuple[str, set[str]]:
    """The message so far, and the files that its template read."""
    if not position.state.is_finale:
        return (drafted(position) if options.message is None else options.message), set()
    context = position.context()
    try:
        rendered = with_signatures_last(content_of(context), decisions_as_text(context))
    except RenderError as error:
        if options.message is None and not options.edit:
            lead = f"{error}\nOr give"
            if messages.MESSAGE in position.cycle.turns[-1].trailers:
                lead = "you gave this cycle's message yourself, so no agent has written one.\nGive"
            raise GtdError(f'{lead} the message yourself: {hints.gtd_squash()} -m "..."') from None
        rendered = drafted(position)
    return (rendered if options.message is None else options.message), context.files_read


# The tree that a cycle's squash has.


def squashed_tree(
    repo: Repo, base: str, tree: str, end: State, message_files: Collection[str]
) -> tuple[str, list[str]]:
    """`tree` without what a cycle that ends at `end` leaves out, and those paths."""
    new = [change.path for change in changes_between(repo, base, tree) if change.status == "A"]
    left_out = sorted({*end.drop.among(new), *set(message_files).intersection(new)})
    return tree_with(repo, tree, dict.fromkeys(left_out)) if left_out else tree, left_out
