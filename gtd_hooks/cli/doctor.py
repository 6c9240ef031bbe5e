from __future__ import annotations

import textwrap

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.doctor import diagnose
from gtd_hooks.support.terminal import count, say


@click.command("doctor")
def command() -> int:
    """Prove that the hooks would fire here, and name each fix."""
    problems = 0
    with Repo() as repo:
        for diagnosis in diagnose(repo):
            problems += diagnosis.fix is not None
            text = diagnosis.text if diagnosis.fix is None else f"{diagnosis.text}\nfix: {diagnosis.fix}"
            say(
                f"{'ok' if diagnosis.fix is None else 'PROBLEM':<8} {textwrap.indent(text, ' ' * 9).lstrip()}"
            )
    say(f"\n{count(problems, 'problem')}." if problems else "\nAll is well.")
    return 1 if problems else 0
