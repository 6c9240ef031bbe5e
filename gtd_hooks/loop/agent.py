"""One call of the agent."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.actions.logs import MOST_BYTES_IN_ONE
from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.loop.presets import PRESETS, PROMPT_FILE, Preset
from gtd_hooks.loop.progress import Activity
from gtd_hooks.loop.settings import AGENT_COMMAND, Settings
from gtd_hooks.loop.usage import Usage, read_usage
from gtd_hooks.machine.identity import LOOP_TURN
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.heavy.children import run_child, workspace
from gtd_hooks.support.text import read_text

# Marks the agent's own moves of HEAD in the reflog.
REFLOG_ACTION = "gtd-loop agent"

# Linux allows 128 KiB for one variable.
_MOST_IN_A_VARIABLE = 120_000


@dataclass(frozen=True)
class Call:
    """`status` is None after a timeout."""

    status: int | None
    seconds: float
    usage: Usage


class Agent:
    """The preset or the command that takes agents' turns. `hint` is the state's model hint."""

    def __init__(self, repo: Repo, settings: Settings, hint: str | None) -> None:
        self._repo = repo
        self._command = settings.command
        self._preset = None if settings.command else _installed_preset(repo, settings.agent)
        self._hint = settings.models.get(hint, hint) if hint else None
        is_usable = hint in settings.models or not self._preset or self._preset.is_model_name(hint or "")
        self.model = self._hint if is_usable else None
        if self._preset:
            _exclude(repo, self._preset.litter)

    def call(
        self, actor: str, prompt: str, activity: Activity, timeout: float | None, death_note: str
    ) -> Call:
        started = time.monotonic()
        with workspace(self._repo.environment) as (directory, environment):
            path = os.path.join(directory, "prompt.md")
            Path(path).write_bytes(encode(prompt))
            fits = len(encode(prompt)) <= _MOST_IN_A_VARIABLE and "\0" not in prompt
            environment |= {
                "GTD_LOOP_PROMPT": prompt
                if fits
                else f"Your task is in the file {path}. Read all of it, and do what it says.",
                "GTD_LOOP_PROMPT_FILE": path,
                "GTD_LOOP_MODEL": self._hint or "",
                "GTD_ACTOR": actor,
                "GIT_REFLOG_ACTION": REFLOG_ACTION,
                LOOP_TURN: "1",
            }
            command = self._arguments(path)
            with open(path, "rb") as stdin:
                status = run_child(
                    command,
                    directory=self._repo.root,
                    environment=environment,
                    stdin=subprocess.DEVNULL if path in command else stdin,
                    stdout=activity.log,
                    stderr=activity.log,
                    timeout=timeout,
                    tick=activity.tick,
                    end_leftovers=True,
                    death_note=death_note,
                )
        return Call(status, time.monotonic() - started, read_usage(activity.output(MOST_BYTES_IN_ONE)))

    def _arguments(self, prompt_file: str) -> list[str]:
        if self._preset is None:
            return ["bash", "-c", self._command or ""]
        words = [prompt_file if word == PROMPT_FILE else word for word in self._preset.arguments]
        model = [self._preset.model_flag, self.model] if self.model else []
        # A lone "-" names stdin, and stays last.
        at = len(words) - (words[-1] == "-")
        return [self._preset.program, *words[:at], *model, *words[at:]]


def _installed_preset(repo: Repo, name: str) -> Preset:
    other_ways = f"Choose one of {', '.join(PRESETS)} with --agent, or set {AGENT_COMMAND} to any command."
    if name not in PRESETS:
        raise GtdError(f'there is no agent preset called "{name}".\n{other_ways}')
    if shutil.which(PRESETS[name].program, path=repo.environment.get("PATH")) is None:
        raise GtdError(
            f'the agent "{name}" is not installed: {PRESETS[name].program} is not on the PATH.\n{other_ways}'
        )
    return PRESETS[name]


def _exclude(repo: Repo, patterns: tuple[str, ...]) -> None:
    """Keep an agent's own files out of its turns, without touching a tracked file."""
    path = Path(repo.common_dir, "info", "exclude")
    if missing := [pattern for pattern in patterns if pattern not in read_text(str(path)).split("\n")]:
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write("".join(f"\n{pattern}\n" for pattern in missing))
