import textwrap

import click

from gtd_hooks.git.repo import Repo
from gtd_hooks.install.doctor import diagnose
from gtd_hooks.support.terminal import count, say


@click.command("doctor")
def command() -> int:
    """Check the hooks and the config, and say how to fix each problem."""
    labels = []
    with Repo() as repo:
        for diagnosis in diagnose(repo):
            labels.append("ok" if diagnosis.fix is None else "WARNING" if diagnosis.is_warning else "PROBLEM")
            text = diagnosis.text if diagnosis.fix is None else f"{diagnosis.text}\nfix: {diagnosis.fix}"
            say(f"{labels[-1]:<8} {textwrap.indent(text, ' ' * 9).lstrip()}")
    found = [count(labels.count(label), label.lower()) for label in ("PROBLEM", "WARNING") if label in labels]
    say(f"\n{', '.join(found)}." if found else "\nAll is well.")
    return 1 if "PROBLEM" in labels else 0
