"""`gtd diff`: the change that a person is to read, in their own pager or difftool."""

from collections.abc import Sequence

from gtd_hooks.cycle.rounds import ToReview, is_the_readers, readers_review, to_review
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.diffs import run_difftool
from gtd_hooks.git.showing import readable_patch, show_patch
from gtd_hooks.support import hints
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import warn

# Options of `git diff` whose value may be the next word.
_WITH_A_VALUE = ("-S", "-G", "-I", "-O", "-l", "-x", "--diff-filter", "--word-diff-regex", "--anchored")


def show_change(view: CycleView, arguments: Sequence[str]) -> int:
    if not view.cycle.commits:
        raise GtdError(
            f"no cycle is under way, so there is nothing to review.\nTo see what is next: {hints.gtd('next')}"
        )
    options, paths = _options_and_paths(arguments)
    is_whole, is_for_a_tool = "--all" in options, any(word.startswith("--tool") for word in options)
    change = _plan(view, is_whole) if view.cycle.state.mode == "qa" else to_review(view, is_whole=is_whole)
    if not change.paths:
        rest = f" since your last review. To see all of it: {hints.gtd('diff --all')}"
        warn(f"No code has changed{rest if readers_review(view) and not is_whole else ' in this cycle.'}")
        return 0
    options = [word for word in options if word not in ("--all", "--tool")]
    if is_for_a_tool:
        return run_difftool(view.repo, [*options, change.old, change.new], paths, change.left_out)
    options = [word.replace("--color-words", "--word-diff") for word in options]
    patch = readable_patch(view.repo, change.old, change.new, options, paths, change.left_out)
    show_patch(view.repo, patch.text)
    return patch.status


def _plan(view: CycleView, is_whole: bool) -> ToReview:
    """The steering files since the person last had their say, and all else that has changed since."""
    last = next((turn.commit.oid for turn in reversed(view.cycle.turns) if is_the_readers(view, turn)), None)
    return to_review(view, is_whole=True, since=None if is_whole else last, with_steering=True)


def _options_and_paths(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    paths: list[str] = []
    for number, word in enumerate(arguments):
        if word == "--":
            return options, [*paths, *arguments[number + 1 :]]
        is_option = word.startswith("-") or (number > 0 and arguments[number - 1] in _WITH_A_VALUE)
        (options if is_option else paths).append(word)
    return options, paths
