"""Whether a sparse checkout has room for the files that a workflow routes on."""

import os

from gtd_hooks.cycle.position import position_at
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.unseen import outside_checkout, widen_checkout, widening
from gtd_hooks.machine.workflow import STEERING_DIRECTORY, Workflow
from gtd_hooks.support.terminal import few, shell_quote, warn


def take_in_steering_files(repo: Repo) -> None:
    """Git neither checks out nor stages what a sparse checkout leaves out."""
    position = position_at(repo, repo.head()) if repo.is_enabled("core.sparsecheckout") else None
    if position and (places := missing_places(repo, position.workflow)):
        widen_checkout(repo, places)
        warn(f"gtd: added {few(places)} to the sparse checkout, since the workflow keeps its files there.")


def missing_places(repo: Repo, workflow: Workflow) -> list[str]:
    """What must be added to the sparse checkout, if this is one."""
    paths = {os.path.normpath(path) for path in _named_by(workflow) if path and "\0" not in path}
    inside = [path for path in paths if not path.startswith(("/", ".."))]
    return widening(repo, outside_checkout(repo, inside))


def _named_by(workflow: Workflow) -> set[str | None]:
    states = workflow.states.values()
    patterns = [edge.pattern for state in states for edge in state.edges]
    named = {pattern.literal_path for pattern in patterns}
    named |= {s.file.parts[0] for s in states if s.file and s.file.parts and len(s.file.parts) == 1}
    if any(pattern.glob.text.startswith(STEERING_DIRECTORY) for pattern in patterns):
        named.add(f"{STEERING_DIRECTORY}any")
    return named


def sparse_problem(repo: Repo, workflow: Workflow) -> tuple[str, str] | None:
    """The problem, and its fix."""
    places = " ".join(map(shell_quote, missing_places(repo, workflow)))
    problem = f"this sparse checkout leaves out {places}, where the workflow keeps its files"
    return (problem, f"git sparse-checkout add {places}") if places else None
