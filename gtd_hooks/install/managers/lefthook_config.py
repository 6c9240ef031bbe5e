"""lefthook's config, in any of its syntaxes: adding a file to `extends`, and reading our commands."""

import tomllib
from collections.abc import Callable, Iterator
from typing import Any

import tomlkit
import yaml

from gtd_hooks.hook.main import STAGES
from gtd_hooks.install import json_edits
from gtd_hooks.install.calls import calls_us
from gtd_hooks.install.managers.runner_config import with_top_level
from gtd_hooks.install.yaml_edits import appended, inserted
from gtd_hooks.support.errors import GtdError


def extending(name: str, text: str, part: str) -> str:
    add, load = _SYNTAXES[_syntax_of(name)]
    try:
        before, new = load(text) or {}, add(text.removesuffix("\n") + "\n", part)
        if load(new) == {**before, "extends": [*before.get("extends", ()), part]}:
            return new
    except (ValueError, TypeError, AttributeError, yaml.YAMLError):
        pass
    raise GtdError(f'we cannot add to {name} safely. Add "{part}" to its list "extends", and run this again.')


def without_terminal(texts: dict[str, str]) -> dict[str, list[str]]:
    """For each of these configs that has any, the stages at which our command cannot ask for a passphrase."""
    configs = {name: _loaded(name, text) for name, text in texts.items()}
    key = "use_stdin" if any(config.get("no_tty") for config in configs.values()) else "interactive"
    found: dict[str, list[str]] = {}
    for name, config in configs.items():
        for stage in STAGES:
            if not all(command.get(key) for command in _our_commands(config.get(stage), stage)):
                found.setdefault(name, []).append(stage)
    return found


def _our_commands(node: object, stage: str) -> Iterator[dict[str, Any]]:
    """They may be under `commands`, under `jobs`, or in a group of jobs."""
    if isinstance(node, dict) and isinstance(node.get("run"), str):
        yield from [node] if calls_us(node["run"], stage) else []
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _our_commands(child, stage)


def _loaded(name: str, text: str) -> dict[str, Any]:
    """lefthook itself reports a config that does not parse."""
    try:
        config = _SYNTAXES[_syntax_of(name)][1](text)
    except (ValueError, yaml.YAMLError):
        return {}
    return config if isinstance(config, dict) else {}


def _syntax_of(name: str) -> str:
    extension = name.rpartition(".")[2]
    return "yaml" if extension == "yml" else extension[:4]


def _extend_yaml(text: str, part: str) -> str:
    root = yaml.compose(text)
    listed = next((value for key, value in (root.value if root else ()) if key.value == "extends"), None)
    if listed is None:
        return f"{text}extends: [{part}]\n"
    return inserted(text, [appended(text, listed, [part], [part])])


def _extend_json(text: str, part: str) -> str:
    root = json_edits.parse_spans(text)
    if listed := root.child("extends"):
        return json_edits.with_added(text, listed, None, part)
    return json_edits.with_added(text, root, "extends", [part])


def _extend_toml(text: str, part: str) -> str:
    document: Any = tomlkit.parse(text)
    if "extends" not in document:
        return with_top_level(text, {"extends": [part]})
    document["extends"].append(part)
    return tomlkit.dumps(document)


_SYNTAXES: dict[str, tuple[Callable[[str, str], str], Callable[[str], Any]]] = {
    "yaml": (_extend_yaml, yaml.safe_load),
    "json": (_extend_json, json_edits.loads),
    "toml": (_extend_toml, tomllib.loads),
}
