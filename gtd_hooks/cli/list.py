import click

from gtd_hooks.cli.common import json_option, present, print_json
from gtd_hooks.git.repo import Repo
from gtd_hooks.reports.listing import Listed, cycles, remote_cycles
from gtd_hooks.support import hints
from gtd_hooks.support.terminal import count, inline, say
from gtd_hooks.turns.start import prune

_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


@click.command("list")
@click.option(
    "--prune", "do_prune", is_flag=True, help="Remove gtd start's work trees, if finished and clean."
)
@click.option("--remotes", is_flag=True, help="Also list the cycles on remote-tracking branches.")
@json_option
def command(do_prune: bool, remotes: bool, as_json: bool) -> None:
    """List the branches and work trees that have a cycle under way."""
    with Repo() as repo:
        considered = list(prune(repo)) if do_prune else []
        elsewhere = list(remote_cycles(repo)) if remotes or not as_json else []
        found = [*cycles(repo), *(elsewhere if remotes else ())]
    if as_json:
        pruned = [path for path, reason in considered if reason is None] if do_prune else None
        print_json(present(cycles=[_as_json(cycle) for cycle in found], pruned=pruned))
    else:
        _show(considered, found, unlisted=0 if remotes else len(elsewhere))


def _show(considered: list[tuple[str, str | None]], found: list[Listed], unlisted: int) -> None:
    for path, reason in considered:
        say(inline(f"Kept {path}: {reason}." if reason else f"Removed {path}. Its branch stays."))
    say(_table(found) if found else "No cycle is under way" + (" here." if unlisted else "."))
    if unlisted:
        say(f"Remote branches have {count(unlisted, 'cycle')}. To see: {hints.gtd('list --remotes')}")


def _as_json(cycle: Listed) -> dict[str, object]:
    return present(
        branch=cycle.branch,
        worktree=cycle.worktree,
        state=cycle.state,
        actor=cycle.actor,
        waitingSeconds=cycle.waiting,
        running=cycle.running,
        remote=cycle.is_remote or None,
    )


def _table(found: list[Listed]) -> str:
    rows = [("BRANCH", "STATE", "AWAITS", "WAITED", "LOOP", "WORK TREE"), *map(_as_row, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(inline("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)


def _as_row(cycle: Listed) -> tuple[str, ...]:
    waited = next(
        (f"{cycle.waiting // size}{unit}" for unit, size in _UNITS if cycle.waiting >= size),
        f"{cycle.waiting}s",
    )
    loop = "running" if cycle.running else "-"
    return (
        cycle.branch or "(detached)",
        cycle.state,
        cycle.actor or "(bad config)",
        waited,
        loop,
        cycle.worktree or "-",
    )
