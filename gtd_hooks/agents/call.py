"""One call of the agent, and the session that it may resume."""

import contextlib
import difflib
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gtd_hooks.agents.clients.client import Client, Request
from gtd_hooks.agents.clients.custom import Custom
from gtd_hooks.agents.clients.presets import PRESETS
from gtd_hooks.agents.own_commits import REFLOG_ACTION
from gtd_hooks.agents.progress import Activity
from gtd_hooks.agents.settings import AGENT_COMMAND, Settings
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import pending_changes
from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.support import hints, storage
from gtd_hooks.support.children import run_child, workspace
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import MOST_BYTES_IN_ONE
from gtd_hooks.support.text import read_text

# The sessions of this cycle. Losing this file only costs the agents their memory.
_SESSIONS_FILE = "resumable"
# An id goes onto a command line.
_ID = re.compile(r"\w[\w.-]{0,200}")
# Linux allows 128 KiB for one variable.
_MOST_IN_A_VARIABLE = 120_000
# aider cannot even make a file empty.
_CANNOT_DELETE = (
    f"\nTo delete a file under {STEERING_DIRECTORY}, replace all of its text with the word DELETE.\n"
)


class AgentSession:
    """The one that `preset` has under `name`. With no name, nothing is resumed or kept."""

    def __init__(self, position: Position, preset: str, name: str | None) -> None:
        self._path = position.repo.own_file(_SESSIONS_FILE)
        self._cycle = position.cycle.commits[0].oid if position.cycle.commits else None
        self._key = (preset, name) if name and self._cycle else None
        stored = storage.load(self._path)
        self._all: dict[object, tuple[str, dict[str, float]]] = {}
        if stored and stored[0] == self._cycle:
            self._all = stored[1]

    @property
    def id(self) -> str | None:
        return self._all[self._key][0] if self._key in self._all else None

    @property
    def reported(self) -> dict[str, float]:
        """The figures that its last call printed."""
        return self._all[self._key][1] if self._key in self._all else {}

    def note(self, new_id: str | None, reported: dict[str, float]) -> None:
        if self._key and new_id and _ID.fullmatch(new_id):
            self._all[self._key] = new_id, {**(self.reported if new_id == self.id else {}), **reported}
            storage.save(self._path, (self._cycle, self._all))

    def forget(self) -> None:
        self._all.pop(self._key, None)
        storage.save(self._path, (self._cycle, self._all))


@dataclass(frozen=True)
class Call:
    """`status` is None after a timeout. `ending` quotes the end of its output."""

    status: int | None
    seconds: float
    client: Client
    ending: str
    did_something: bool

    @property
    def failed(self) -> bool:
        return bool(self.status or self.client.error)


class Agent:
    """The preset or the command that takes the turn at `position`."""

    def __init__(self, position: Position, settings: Settings) -> None:
        self._position, self._repo = position, position.repo
        _require_agents(position, settings)
        own = settings.agents.get(position.state.name)
        name = own or settings.agent
        self._command = None if own else settings.command
        self._program = "bash" if self._command else _program_of(self._repo, name)
        self._preset = None if self._command else PRESETS[name]
        self._hint, self.model = self._models(settings, own)
        self.session = AgentSession(
            position, name, position.state.session if settings.sessions and self._preset else None
        )
        if self._preset:
            _exclude(self._repo, self._preset.litter)

    def _models(self, settings: Settings, own: str | None) -> tuple[str | None, str | None]:
        """The state's hint as `loop.models` maps it, and that again if the client can use it."""
        hint = self._position.context().model()
        if hint is None:
            return None, None
        models = {} if own and _is_anothers_hint(self._position, settings, own) else settings.models
        is_usable = hint in models or not self._preset or self._preset.is_model_name(hint)
        return models.get(hint, hint), models.get(hint, hint) if is_usable else None

    def call(
        self, prompt: str, activity: Activity, timeout: float | None, dollars: float | None, death_note: str
    ) -> Call:
        started = time.monotonic()
        can_delete = self._preset is None or self._preset.can_delete
        prompt += "" if can_delete else _CANNOT_DELETE
        with workspace(self._repo.environment) as (directory, environment):
            path = os.path.join(directory, "prompt.md")
            Path(path).write_bytes(encode(prompt))
            client = self._client(directory, path, dollars)
            environment |= self._variables(prompt, path) | client.variables()
            with (
                open(path, "rb") as stdin,
                client.prepared(),
                activity.showing(client.read) as (show, deeds),
                _stdout_of(client, activity.log, show) as (stdout, tick),
            ):
                status = run_child(
                    [self._program, *client.arguments()],
                    directory=self._repo.root,
                    environment=environment,
                    stdin=stdin if client.reads_stdin else subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=activity.log,
                    timeout=timeout,
                    tick=tick,
                    end_leftovers=True,
                    death_note=death_note,
                )
            client.finish(activity.output(MOST_BYTES_IN_ONE))
        if not can_delete:
            self._remove_emptied()
        self.session.note(client.session, client.reported)
        return Call(
            status, time.monotonic() - started, client, activity.ending(), bool(deeds or client.tokens)
        )

    def _client(self, scratch: str, prompt_file: str, dollars: float | None) -> Client:
        if self._preset is None:
            request, head = Request(self._repo.root, scratch, prompt_file), self._repo.head()
            return Custom(request, self._command or "", lambda: self._repo.head() != head)
        commands = self._position.context().check_commands()
        checks = [part.strip() for command in commands for part in re.split(r"&&|\|\||[;|\n]", command)]
        request = Request(
            self._repo.root,
            scratch,
            prompt_file,
            self.model,
            self.session.id,
            self.session.reported,
            tuple(dict.fromkeys(filter(None, [*checks, hints.gtd("evidence")]))),
            _next_check(self._position),
            dollars,
        )
        return self._preset(request)

    def _variables(self, prompt: str, path: str) -> dict[str, str]:
        fits = len(encode(prompt)) <= _MOST_IN_A_VARIABLE and "\0" not in prompt
        pointer = f"Your task is in the file {path}. Read all of it, and do what it says."
        return {
            "GTD_LOOP_PROMPT": prompt if fits else pointer,
            "GTD_LOOP_PROMPT_FILE": path,
            "GTD_LOOP_MODEL": self._hint or "",
            "GTD_ACTOR": self._position.state.actor,
            "GIT_REFLOG_ACTION": REFLOG_ACTION,
            LOOP_TURN: "1",
        }

    def _remove_emptied(self) -> None:
        for change in (entry.change for entry in pending_changes(self._repo)):
            path = Path(self._repo.path(change.path))
            is_steering = change.status == "M" and change.path.startswith(STEERING_DIRECTORY)
            if is_steering and path.is_file() and path.read_bytes().strip() in (b"", b"DELETE"):
                path.unlink()


@contextlib.contextmanager
def _stdout_of(
    client: Client, log: IO[bytes], show: Callable[[], None]
) -> Iterator[tuple[IO[bytes], Callable[[], None]]]:
    """And a tick, which copies a custom command's answer to the log. That is kept apart from its stderr."""
    if not isinstance(client, Custom):
        yield log, show
        return
    with open(client.answer_file, "ab") as stdout, open(client.answer_file, "rb") as answer:

        def tick() -> None:
            end = os.fstat(answer.fileno()).st_size
            while answer.tell() < end:
                log.write(answer.read(1 << 16))
            show()

        try:
            yield stdout, tick
        finally:
            tick()


def _next_check(position: Position) -> str | None:
    """The check that this turn leads to, unless that is one which must fail."""
    states = position.workflow.states
    for check in (states[edge.target] for edge in position.state.edges):
        if check.commands and not any(
            check.passes_by(e) and e.target == position.state.name for e in check.edges
        ):
            return " && ".join(filter(None, position.context(check).commands().values())) or None
    return None


def _is_anothers_hint(position: Position, settings: Settings, preset: str) -> bool:
    """`loop.models` then names a model of the usual agent, which this one would not know."""
    hint = position.state.model
    if hint is None or (preset == settings.agent and not settings.command):
        return False
    usual = (state for state in position.workflow.states.values() if state.name not in settings.agents)
    return any(state.model and state.model.source == hint.source for state in usual)


def _require_agents(position: Position, settings: Settings) -> None:
    """All of them, so that no run stops halfway for what could be known before its first paid call."""
    config = position.config

    def prompts_of(choice: str | None) -> list[str]:
        return [s.name for s in config.choosing(choice).workflow.states.values() if s.kind == "prompt"]

    prompts = prompts_of(config.choice)
    for state, name in settings.agents.items():
        if state not in prompts:
            if any(state in prompts_of(choice) for choice in [None, *config.choices]):
                continue
            near = difflib.get_close_matches(state, prompts, n=1)
            hint = f'Did you mean "{near[0]}"?' if near else f"Those are: {', '.join(prompts)}"
            raise GtdError(f'loop.agents names "{state}", which is no state with a prompt. {hint}')
        _program_of(position.repo, name)


def _program_of(repo: Repo, name: str) -> str:
    other_ways = f"Choose one of {', '.join(PRESETS)} with --agent, or set {AGENT_COMMAND} to any command."
    if name not in PRESETS:
        raise GtdError(f'there is no agent preset called "{name}".\n{other_ways}')
    programs = PRESETS[name].programs
    found = next((one for one in programs if shutil.which(one, path=repo.environment.get("PATH"))), None)
    if found is None:
        raise GtdError(
            f'the agent "{name}" is not installed: {programs[-1]} is not on the PATH.\n{other_ways}'
        )
    return found


def _exclude(repo: Repo, patterns: tuple[str, ...]) -> None:
    """Keep an agent's own files out of its turns, without touching a tracked file."""
    path = Path(repo.common_dir, "info", "exclude")
    if missing := [pattern for pattern in patterns if pattern not in read_text(str(path)).split("\n")]:
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write("".join(f"\n{pattern}\n" for pattern in missing))
