"""The `gtd` command, and the one place where errors become exit codes."""

import atexit
import errno
import gc
import importlib
import os
import sys
from typing import NoReturn

import click

from gtd_hooks import __version__
from gtd_hooks.cli.common import print_json
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import use_utf8, warn

_EVERY_DAY = {
    "Setting up": ("demo", "init", "doctor"),
    "A cycle": ("start", "loop", "status", "next", "run", "squash", "log"),
    "Your turn": ("diff", "approve", "reply"),
    "Ways out": ("aside", "undo", "abandon"),
}
_THE_REST = {
    "More on setting up": ("install", "uninstall", "connect", "skill"),
    "More on cycles": ("step", "list", "goto", "resume"),
    "Proving and reporting": ("evidence", "verify", "handoff", "stats", "report"),
    "Writing workflows and steering files": ("lint", "mermaid", "schema", "check", "format", "lsp"),
}
_SECTIONS = _EVERY_DAY | _THE_REST
_COMMANDS = [name for names in _SECTIONS.values() for name in names]


class _LazyGroup(click.Group):
    """Imports a command only when it is asked for, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in (_SECTIONS if ctx.meta.get("all") else _EVERY_DAY).items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(80)) for name in names])


def _help_all(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
    if is_given and not ctx.resilient_parsing:
        ctx.meta["all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(cls=_LazyGroup)
@click.option("--help-all", is_flag=True, expose_value=False, callback=_help_all, help="List every command.")
@click.version_option(__version__, message="gtd-hooks %(version)s")
def cli() -> None:
    """Make git the referee between people, coding agents and checks.

    You take a turn with a plain `git commit`. To see a whole cycle, run `gtd demo`.
    """


def gtd() -> NoReturn:
    _run(cli, "gtd")


def gtd_squash() -> NoReturn:
    _run(_load("squash"), "gtd-squash")


def gtd_loop() -> NoReturn:
    _run(_load("loop"), "gtd-loop")


def _load(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"gtd_hooks.cli.{name}").command
    return command


def _run(command: click.Command, name: str) -> NoReturn:
    use_utf8()
    # Collecting garbage during the imports and at exit would be a tenth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        status = command.main(prog_name=name, standalone_mode=False, help_option_names=["-h", "--help"])
    except click.ClickException as error:
        error.show()
        _exit(error.exit_code, error.format_message())
    except click.Abort:
        _fail(130, "gtd", "interrupted")
    except GtdError as error:
        _fail(error.exit_code, error.prefix, str(error))
    except Exception as error:
        if os.environ.get("GTD_DEBUG"):
            raise
        if isinstance(error, OSError) and error.strerror:
            # Of a copy's two files, it is the target that could not be written.
            path = error.filename2 or error.filename
            where = "there" if path else "for the repository and for $TMPDIR"
            advice = f"\nFree some space {where}, and run this again." if error.errno == errno.ENOSPC else ""
            _fail(1, "gtd", error.strerror + (f": {path}" if path else "") + advice)
        _fail(
            1,
            "gtd",
            f"internal error: {type(error).__name__}: {error}\nFor a traceback to report, set GTD_DEBUG=1.",
        )
    sys.exit(status if isinstance(status, int) else 0)


def _fail(status: int, prefix: str, message: str) -> NoReturn:
    warn(f"{prefix}: {message}")
    _exit(status, message if prefix == "gtd" else f"{prefix}: {message}")


def _exit(status: int, message: str) -> NoReturn:
    if "--json" in sys.argv[1:]:
        print_json({"state": "error", "prompt": message})
    sys.exit(status)
