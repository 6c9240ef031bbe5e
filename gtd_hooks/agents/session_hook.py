"""`gtd connect --on`: finding the project that a client's event is about, and answering it."""

import contextlib
import io
import os
import re
from pathlib import Path

from gtd_hooks.agents.clients.hooks import STOP, Reply
from gtd_hooks.agents.events import Event
from gtd_hooks.agents.session import Session
from gtd_hooks.agents.turn import stored_turn
from gtd_hooks.config.sources import Sources
from gtd_hooks.evidence.excerpt import excerpt
from gtd_hooks.git.operations import current_operation
from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.support.clip import clip
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, inline, say
from gtd_hooks.turns.locks import hook_lock

_MOST_FOR_A_PERSON = 9000
_OUTPUT = "## Output\n"


def on_event(event: Event) -> Reply:
    """It never raises: a fault of ours must not trap the agent."""
    if os.environ.get(LOOP_TURN):
        return Reply()
    said, for_agent = io.StringIO(), ""
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            for_agent = _answer(event)
        except Exception as error:
            say(f"gtd: {error}" if isinstance(error, GtdError) else f"gtd: internal error: {error!r}")
    return Reply(for_agent, clip(harmless(said.getvalue()).strip(), _MOST_FOR_A_PERSON))


def _answer(event: Event) -> str:
    repo = _project_of(event)
    if repo is None:
        where = inline(
            os.path.abspath(event.directory) if os.path.isdir(event.directory) else event.directory
        )
        return _missed(event, f"the agent's shell is in {where}, which is in no project of ours")
    with repo:
        if event.client is not event.hooks and event.client.is_connected(repo):
            return ""  # The client's own settings bring us this event too.
        os.chdir(repo.root)
        if operation := current_operation(repo):
            return _missed(event, f"a git {operation} is under way")
        with hook_lock(repo) as is_ours:
            if not is_ours:
                return _missed(event, "gtd-loop, or another session's check, is running in this work tree")
            return _fitted(repo, Session(repo, event).answer(), event.hooks.most_bytes)


def _missed(event: Event, why: str) -> str:
    if event.kind == STOP:
        say(f"gtd: no turn was taken, and no check was run: {why}.")
    return ""


def _project_of(event: Event) -> Repo | None:
    """Hooks run wherever the agent's shell was left. That may be another work tree, or no project at all."""
    here, project = (_open(directory) for directory in (event.directory, event.project))
    for repo in filter(None, (here, project)):
        if (turn := stored_turn(repo)) and turn.holder.session == event.holder.session:
            return repo
    if project and not (here and here.common_dir == project.common_dir):
        return project
    is_ours = here and (event.hooks.is_connected(here) or Sources(here.root).config_files())
    return here if is_ours else None


def _open(directory: str) -> Repo | None:
    try:
        return Repo(directory) if os.path.isdir(directory) else None
    except NotARepository:
        return None


def _fitted(repo: Repo, prompt: str, most_bytes: int | None) -> str:
    """Cut to what a client lets a hook say. Short sections, such as what people said, stay whole."""
    if most_bytes is None or len(encode(prompt)) <= most_bytes:
        return prompt
    whole = Path(repo.own_file("prompt.md"))
    whole.write_bytes(encode(prompt))
    notice = f"This prompt is shortened. Read all of it in the file {whole}\n\n"
    sections, size = re.split(r"(?m)^(?=##? )", prompt), most_bytes
    while size > 200:
        text = notice + "".join(_shortened(section, size) for section in sections)
        if len(encode(text)) <= most_bytes:
            return text
        size = size * 9 // 10
    # A character takes four bytes at most.
    return notice + clip(prompt, most_bytes // 5)


def _shortened(section: str, size: int) -> str:
    if len(section) <= size:
        return section
    if not section.startswith(_OUTPUT):
        return clip(section, size).rstrip("\n") + "\n\n"
    # A check's output: the lines around each failure matter most.
    lines = excerpt((line.removeprefix("    ") for line in section.removeprefix(_OUTPUT).split("\n")), size)
    return _OUTPUT + "".join(f"    {line}".rstrip() + "\n" for line in lines)
