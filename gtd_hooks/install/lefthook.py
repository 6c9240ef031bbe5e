"""Entering our hooks in lefthook's config, in any of its syntaxes, by one line that extends it."""

from __future__ import annotations

import os
import shutil
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit
import yaml

from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install import json_edits, runners, wiring
from gtd_hooks.install.calls import call
from gtd_hooks.install.runner_config import with_top_level
from gtd_hooks.install.wiring import LEFTHOOK, LEFTHOOK_PART, calls_us
from gtd_hooks.install.yaml_edits import appended, inserted
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.text import read_text


def enter(repo: Repo, name: str) -> list[str]:
    by_hand = "".join(read_text(repo.path(config)) for config in wiring.lefthook_configs(repo))
    stages = [stage for stage in STAGES if not calls_us(by_hand, stage)]
    if stages:
        edit_text(repo.path(name), lambda text: _extending(name, text))
        # lefthook pastes the arguments into the command, so a path with a space needs the quotes.
        arguments = dict(zip(STAGES, ('"{1}" "{2}" "{3}"', '"{1}"', ""), strict=True))
        part = "".join(f"{s}:\n  commands:\n    gtd:\n      run: '{call(s, arguments[s])}'\n" for s in stages)
        edit_text(repo.path(LEFTHOOK_PART), lambda _: f"# Written by `gtd install`.\n{part}")
    return [name, LEFTHOOK_PART] if stages else []


def sync(repo: Repo) -> None:
    """Where lefthook cannot be run, native hooks serve until it is."""
    places = os.pathsep.join([repo.path("node_modules/.bin"), repo.environment.get("PATH", os.defpath)])
    if found := shutil.which(LEFTHOOK, path=places):
        runners.run_tool(repo, [found, "install"])


def _extending(name: str, text: str) -> str:
    if LEFTHOOK_PART in wiring.code_of(text):
        return text
    syntax = name.rpartition(".")[2]
    add, load = _SYNTAXES[syntax[:4] if syntax != "yml" else "yaml"]
    try:
        before, new = load(text) or {}, add(text + "\n" * (not text.endswith("\n")))
        if load(new) == {**before, "extends": [*before.get("extends", ()), LEFTHOOK_PART]}:
            return new
    except (ValueError, TypeError, AttributeError, yaml.YAMLError):
        pass
    raise GtdError(
        f'we cannot add to {name} safely. Add "{LEFTHOOK_PART}" to its list "extends", and run this again.'
    )


def _extend_yaml(text: str) -> str:
    root = yaml.compose(text)
    listed = next((value for key, value in (root.value if root else ()) if key.value == "extends"), None)
    if listed is None:
        return f"{text}extends: [{LEFTHOOK_PART}]\n"
    return inserted(text, [appended(text, listed, [LEFTHOOK_PART], [LEFTHOOK_PART])])


def _extend_json(text: str) -> str:
    root = json_edits.parse_spans(text)
    if listed := root.child("extends"):
        return json_edits.with_added(text, listed, None, LEFTHOOK_PART)
    return json_edits.with_added(text, root, "extends", [LEFTHOOK_PART])


def _extend_toml(text: str) -> str:
    document: Any = tomlkit.parse(text)
    if "extends" not in document:
        return with_top_level(text, {"extends": [LEFTHOOK_PART]})
    document["extends"].append(LEFTHOOK_PART)
    return tomlkit.dumps(document)


_SYNTAXES: dict[str, tuple[Callable[[str], str], Callable[[str], Any]]] = {
    "yaml": (_extend_yaml, yaml.safe_load),
    "json": (_extend_json, json_edits.loads),
    "toml": (_extend_toml, tomllib.loads),
}
