"""What would keep a workflow's checks from working: ignore rules, and the commands themselves."""

from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import ignored_paths
from gtd_hooks.machine.workflow import TEST_COMMAND
from gtd_hooks.project.detection import pitfalls
from gtd_hooks.project.recipes import reader_of
from gtd_hooks.support.terminal import shell_quote
from gtd_hooks.turns.sparse import sparse_problem


def setup_problems(position: Position) -> list[tuple[str, str]]:
    """Each problem, with its fix."""
    repo, config = position.repo, position.config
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
    for command in position.context().check_commands():
        if not command.strip():
            missing = "no test command was detected, so gtd run will fail"
            problems.append((missing, f"Set vars.{TEST_COMMAND} in .gtdrc.yaml."))
        problems += pitfalls(command, reader_of(repo, None))
    return problems
