import click

from gtd_hooks.install.demo import play


@click.command("demo")
def command() -> None:
    """Play a whole cycle in a temporary repository.

    It needs no network, no agent and no git identity.
    """
    for line in play():
        if line.kind == "title":
            click.secho(f"\n# {line.text}", fg="cyan", bold=True)
        elif line.kind == "command":
            click.secho(f"$ {line.text}", bold=True)
        else:
            click.echo(line.text)
