"""Whether a sparse checkout has room for the files that a workflow routes on."""

import os

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.sparse import outside_checkout, widening
from gtd_hooks.machine.workflow import STEERING_DIRECTORY, Workflow
from gtd_hooks.support.terminal import shell_quote


def missing_places(repo: Repo, workflow: Workflow) -> list[str]:
    """What must be added to the sparse checkout, if this is one."""
    states = workflow.states.values()
    named = {edge.pattern.literal_path for state in states for edge in state.edges}
    named |= {s.file.parts[0] for s in states if s.file and s.file.parts and len(s.file.parts) == 1}
    if any(edge.pattern.glob.text.startswith(STEERING_DIRECTORY) for state in states for edge in state.edges):
        named.add(f"{STEERING_DIRECTORY}any")
    paths = {os.path.normpath(path) for path in named if path and "\0" not in path}
    return widening(
        repo, outside_checkout(repo, [path for path in paths if not path.startswith(("/", ".."))])
    )


def sparse_problem(repo: Repo, workflow: Workflow) -> tuple[str, str] | None:
    """The problem, and its fix."""
    places = " ".join(map(shell_quote, missing_places(repo, workflow)))
    problem = f"this sparse checkout leaves out {places}, where the workflow keeps its files"
    return (problem, f"git sparse-checkout add {places}") if places else None
