"""The commands that a repository's checks run."""

from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.project.detection import commands_for
from gtd_hooks.project.recipes import reader_of, spelled_out
from gtd_hooks.project.set_up import SetUp


def detect_test_commands(repo: Repo, commit: str | None) -> list[str]:
    """Judged by `commit` first, so that files written during a cycle cannot swap the command."""
    in_commit = commands_for(paths_in(repo, commit), reader_of(repo, commit)) if commit else []
    return in_commit or commands_for(paths_in(repo, None), reader_of(repo, None))


def set_up_of(repo: Repo, commands: list[str], *commits: str | None) -> SetUp:
    """How the tests run, at any of `commits`."""
    readers = [reader_of(repo, commit) for commit in commits]
    return SetUp(text for command in commands for read in readers for text in spelled_out(command, read))
