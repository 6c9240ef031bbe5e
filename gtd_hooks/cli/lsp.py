import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="The default. Some editors pass it anyway.")
def command() -> int:
    """Run the language server for plans, reviews and the config."""
    # `gtd --help` loads every command, and should not wait for the protocol's types.
    from gtd_hooks.lsp.server import serve

    return serve()
