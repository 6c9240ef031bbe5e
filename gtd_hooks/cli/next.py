import sys

import click

from gtd_hooks.cli.common import json_option, present, print_json
from gtd_hooks.cycle.comments import as_data, open_comments
from gtd_hooks.cycle.loose_ends import unchecked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.review.announce import finale_message, squash_hint
from gtd_hooks.review.content import content_of
from gtd_hooks.support.terminal import emit, show, warn, warn_of


@click.command("next")
@json_option
def command(as_json: bool) -> None:
    """Print the current state's prompt, script or message."""
    with Repo() as repo:
        position = Position.at_head(repo)
        state, context = position.state, position.context()
        warn_of(position.notices())
        if state.kind in ("message", "commit"):
            warn_of([unchecked_code(position, position.cycle, position.commit)])
        content = finale_message(position.state) if state.is_finale else content_of(context)
        if not as_json:
            if hint := squash_hint(position):
                warn(hint)
            # The git commands in a message are steps only through the hooks.
            if state.kind == "message" and position.mid_cycle:
                from gtd_hooks.install import wiring

                warn_of([wiring.warning(repo)])
            if state.kind == "message" and sys.stdout.isatty():
                show(content.rstrip())
            else:
                emit(content)
            return
        print_json(
            present(
                state=state.name,
                actor=position.awaited,
                kind="message" if state.is_finale else state.kind,
                content=content,
                model=context.model(),
                file=context.file(),
                mode=state.mode,
                comments=[as_data(one) for one in open_comments(context)] or None,
                finale=state.is_finale or None,
            )
        )
