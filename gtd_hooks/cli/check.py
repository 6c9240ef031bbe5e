import click

from gtd_hooks.machine.workflow import MODES
from gtd_hooks.steering.checking import findings_in_file
from gtd_hooks.support.terminal import inline, say


@click.command("check")
@click.argument("mode", type=click.Choice(MODES, case_sensitive=False))
@click.argument("file", type=click.Path())
def command(mode: str, file: str) -> int:
    """Check a plan (qa) or a review, and print what is wrong."""
    findings = findings_in_file(mode, file)
    for finding in findings:
        say(inline(finding))
    return 1 if findings else 0
