import contextlib
import json
import sys

import click

from gtd_hooks.agents.clients.hooks import CLIENT_HOOKS, EVENTS
from gtd_hooks.agents.events import read_event
from gtd_hooks.agents.session_hook import on_event
from gtd_hooks.cli.common import print_json
from gtd_hooks.git.repo import Repo
from gtd_hooks.install.connect import connect, disconnect
from gtd_hooks.support.terminal import say, warn


@click.command("connect")
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENT_HOOKS), case_sensitive=False))
@click.option("--remove", is_flag=True, help="Remove our hooks and our skill.")
@click.option("--on", "event", type=click.Choice(EVENTS), hidden=True)
def command(name: str, remove: bool, event: str | None) -> None:
    """Let an agent take its turns in its own interface.

    CLIENT is claude, codex, gemini, cursor or copilot.
    """
    client = CLIENT_HOOKS[name]
    if event is None:
        with Repo() as repo:
            say("\n".join((disconnect if remove else connect)(repo, client)))
        return
    payload = None
    with contextlib.suppress(ValueError, RecursionError):
        payload = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    reply = on_event(read_event(name, event, payload if isinstance(payload, dict) else {}))
    answer = client.answer(event, reply)
    if reply.for_person and "systemMessage" not in answer:
        warn(reply.for_person)
    print_json(answer)
