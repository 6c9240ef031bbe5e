"""The commands that a repository's checks run."""

from gtd_hooks.evidence.detection import commands_for
from gtd_hooks.evidence.recipes import reader_of, spelled_out
from gtd_hooks.evidence.set_up import SetUp
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.machine.workflow import TEST_COMMAND
from gtd_hooks.referee.context import Context
from gtd_hooks.templates.render import RenderError


def detect_test_commands(repo: Repo, commit: str | None) -> list[str]:
    """Judged by `commit` first, so that files written during a cycle cannot swap the command."""
    in_commit = commands_for(paths_in(repo, commit), reader_of(repo, commit)) if commit else []
    return in_commit or commands_for(paths_in(repo, None), reader_of(repo, None))


def check_commands(context: Context) -> list[str]:
    """What the workflow's checks run. Of a script, only its test command is known."""
    commands: list[str] = []
    for state in context.config.workflow.states.values():
        try:
            commands += context.of(state).commands().values()
        except RenderError:
            continue
        if state.runs_test_command and not state.commands:
            commands.append(context.vars.get(TEST_COMMAND) or "")
    return list(dict.fromkeys(commands))


def set_up_of(context: Context, *commits: str | None) -> SetUp:
    """How the tests run, at any of `commits`."""
    readers = [reader_of(context.repo, commit) for commit in commits]
    return SetUp(
        text for command in check_commands(context) for read in readers for text in spelled_out(command, read)
    )
