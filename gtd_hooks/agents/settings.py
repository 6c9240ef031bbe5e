"""The loop's settings: flags over the environment over the config."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gtd_hooks.agents.clients import presets
from gtd_hooks.support.errors import GtdError

AGENT_COMMAND = "GTD_LOOP_AGENT_CMD"
DEFAULT_MAX_TURNS = 50
_NO_LIMIT = 1e9


@dataclass(frozen=True)
class Settings:
    """`command` runs in place of the preset `agent`, and `agents` in place of either.

    `author` holds GIT_AUTHOR_ variables.
    """

    agent: str
    command: str | None
    agents: Mapping[str, str]
    models: Mapping[str, str]
    sessions: bool
    wait_minutes: float | None
    notify: str | None
    max_turns: int
    max_minutes: float | None
    turn_minutes: float | None
    max_cost: float | None
    author: Mapping[str, str]


def resolve(config: Mapping[str, Any], flags: Mapping[str, Any], environment: Mapping[str, str]) -> Settings:
    """`flags` has the config's key names, with None for those not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    values = {**config, **given, "models": {**config.get("models", {}), **given.get("models", {})}}
    for key, value in values.items():
        if "\0" in "".join(map(str, value.values() if isinstance(value, dict) else [value])):
            raise GtdError(f"loop.{key} holds a NUL character. Remove that from the config.")
    command = given.get("command") or environment.get(AGENT_COMMAND)
    return Settings(
        agent=values.get("agent", presets.DEFAULT).lower(),
        command=command or (None if "agent" in given else config.get("command")),
        agents={state: name.lower() for state, name in values.get("agents", {}).items()},
        models=values["models"],
        sessions=values.get("sessions", True),
        wait_minutes=values.get("waitMinutes") and min(values["waitMinutes"], _NO_LIMIT),
        notify=values.get("notify"),
        max_turns=values.get("maxTurns", DEFAULT_MAX_TURNS),
        max_minutes=limit(values.get("maxMinutes")),
        turn_minutes=limit(values.get("turnMinutes")),
        max_cost=limit(values.get("maxCost")),
        author=_author(values["author"]) if "author" in values else {},
    )


def limit(amount: float | None) -> float | None:
    """One that could never be reached is none."""
    return amount if amount and amount < _NO_LIMIT else None


def _author(text: str) -> dict[str, str]:
    match = re.fullmatch(r"\s*([^<>\n]*[^<>\s])\s*<([^<>\n]*)>\s*", text)
    if match is None:
        raise GtdError(f'the loop\'s author must look like "Name <email>", not "{text}".')
    return {"GIT_AUTHOR_NAME": match.group(1), "GIT_AUTHOR_EMAIL": match.group(2)}
