"""What must be ignored for checks to work, and what must not be."""

from __future__ import annotations

from gtd_hooks.config.model import Config
from gtd_hooks.git.changes import ignored_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import TEST_COMMAND
from gtd_hooks.referee.heavy.checkout import sparse_problem
from gtd_hooks.referee.heavy.detection import detect_test_command, litter_of
from gtd_hooks.support.terminal import shell_quote


def ignore_problems(repo: Repo, config: Config) -> list[tuple[str, str]]:
    """Each problem, with its fix."""
    states = config.workflow.states.values()
    problems = list(filter(None, [sparse_problem(repo, config.workflow)]))
    named = [path for state in states for edge in state.edges if (path := edge.pattern.literal_path)]
    if hidden := ignored_paths(repo, sorted(set(named))):
        problems.append(
            (
                f"the workflow routes on files that are git-ignored: {', '.join(hidden)}",
                f"Remove the rule that this shows: git check-ignore -v {shell_quote(hidden[0])}",
            )
        )
    if not any(state.runs_test_command for state in states):
        return problems

    command = config.vars(repo.environment).get(TEST_COMMAND)
    if not command and (detected := detect_test_command(repo, repo.head())):
        command = detected.command
    if not command:
        return [
            *problems,
            (
                "no test command was detected, so gtd run will fail",
                f"Set vars.{TEST_COMMAND} in .gtdrc.yaml.",
            ),
        ]
    # Ask about a file in each directory, so that a rule such as *.pyc counts too.
    samples = {f"{directory}x.pyc": directory for directory in litter_of(command)}
    ignored = ignored_paths(repo, list(samples))
    problems += [
        (
            f"`{command}` writes {directory}, which is not git-ignored, so a passing check would be an error",
            f"echo {directory} >> .gitignore && git add .gitignore",
        )
        for sample, directory in samples.items()
        if sample not in ignored
    ]
    return problems
