"""Adding a file to `extends` in lefthook's config, in any of its syntaxes."""

import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit
import yaml

from gtd_hooks.install import json_edits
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
