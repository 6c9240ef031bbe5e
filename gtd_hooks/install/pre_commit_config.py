"""Adding our entries to a `.pre-commit-config.yaml`. Text is only inserted, so the rest stays as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

import yaml

from gtd_hooks.config.model import PRE_COMMIT_CONFIG
from gtd_hooks.hook.main import STAGES
from gtd_hooks.support.errors import GtdError

HOOK_IDS = [f"gtd-{stage}" for stage in STAGES]

# An offset in the text, and what to insert there.
Insertion = tuple[int, str]


def missing_ids(text: str) -> list[str]:
    present = {hook.get("id") for hook in _hooks(_load(text))}
    return [hook_id for hook_id in HOOK_IDS if hook_id not in present]


def with_our_entries(text: str, source: tuple[str, str] | None, installed_types: Collection[str]) -> str:
    """`source` is our URL and revision, if any hook is missing. `installed_types` are the stages in use."""
    crlf = "\r\n" in text
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(bom).replace("\r\n", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    before = _load(text)
    if "repos" not in before:
        text += "repos:\n"
    root = yaml.compose(text)
    assert root
    nodes = {key.value: (key, value) for key, value in root.value}

    types = before.get("default_install_hook_types") or ["pre-commit"]
    new_types = [stage for stage in STAGES if stage not in types]
    insertions: list[Insertion] = []
    settings = []
    if "default_install_hook_types" not in nodes:
        settings.append(f"default_install_hook_types: [{', '.join([*types, *new_types])}]")
    elif new_types:
        insertions.append(_append(text, nodes["default_install_hook_types"][1], new_types, new_types))
    if "default_stages" not in nodes and (new_types or source):
        # Without this, hooks that name no stage would start to run at ours too.
        manual = ["manual"] if any("manual" in (hook.get("stages") or ()) for hook in _hooks(before)) else []
        stages = dict.fromkeys([*types, *installed_types, *manual])
        settings.append(f"default_stages: [{', '.join(stages)}]")
    key, repos = nodes["repos"]
    indent = " " * key.start_mark.column
    insertions.append((key.start_mark.index, "".join(f"{line}\n{indent}" for line in settings)))
    if source:
        insertions.append(_our_repo(text, key, repos, *source, missing_ids(text)))

    for offset, inserted in sorted(insertions, reverse=True):
        text = text[:offset] + inserted + text[offset:]
    _require_intact(before, text, source)
    return bom + (text.replace("\n", "\r\n") if crlf else text)


def _our_repo(text: str, key: yaml.Node, repos: yaml.Node, url: str, rev: str, ids: list[str]) -> Insertion:
    lines = [
        f"repo: {_scalar(url)}",
        f"rev: {_scalar(rev)}",
        "hooks:",
        *(f"  - id: {hook_id}" for hook_id in ids),
    ]
    flow = json.dumps({"repo": url, "rev": rev, "hooks": [{"id": hook_id} for hook_id in ids]})
    if isinstance(repos, yaml.SequenceNode):
        return _append(text, repos, ["\n".join(lines)], [flow])
    return text.index("\n", key.end_mark.index) + 1, "  - " + "\n    ".join(lines) + "\n"


def _append(text: str, sequence: yaml.Node, block_items: list[str], flow_items: list[str]) -> Insertion:
    items = sequence.value if isinstance(sequence, yaml.SequenceNode) else []
    if getattr(sequence, "flow_style", True):
        if items:
            return items[-1].end_mark.index, ", " + ", ".join(flow_items)
        return sequence.end_mark.index - 1, ", ".join(flow_items)
    dash = text.rindex("-", 0, items[0].start_mark.index)
    column = dash - text.rfind("\n", 0, dash) - 1
    width = max(items[0].start_mark.column, column + 2)
    lead = (" " * column + "-").ljust(width)
    # The list ends where the next key starts. Blank lines and comments just above that belong to the key.
    end = text.rfind("\n", 0, sequence.end_mark.index) + 1
    above_next_key = re.search(r"(?:^(?:#.*|[ \t]*)\n)*\Z", text[:end], re.MULTILINE)
    offset = above_next_key.start() if above_next_key else end
    return offset, "".join(lead + item.replace("\n", "\n" + " " * width) + "\n" for item in block_items)


def _require_intact(before: dict[str, Any], text: str, source: tuple[str, str] | None) -> None:
    try:
        after = _load(text)
    except GtdError:
        after = {}
    repos = before.get("repos") or []
    unchanged = all(
        after.get(k) == v for k, v in before.items() if k not in ("repos", "default_install_hook_types")
    )
    if not (after and unchanged and (after["repos"] or [])[: len(repos)] == repos and not missing_ids(text)):
        raise GtdError(
            f"{PRE_COMMIT_CONFIG} is laid out in a way that we cannot add to safely. Add these by hand:\n\n"
            + with_our_entries("", source or ("URL", "REV"), ())
        )


def _load(text: str) -> dict[str, Any]:
    try:
        config = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise GtdError(f"{PRE_COMMIT_CONFIG} is not valid YAML. Mend it first:\n{error}") from None
    if not isinstance(config, dict) or not isinstance(config.get("repos") or [], list):
        raise GtdError(f'{PRE_COMMIT_CONFIG} has no list of "repos". Run `pre-commit migrate-config` first.')
    return config


def _hooks(config: dict[str, Any]) -> list[dict[str, Any]]:
    repos = [repo for repo in config.get("repos") or [] if isinstance(repo, dict)]
    return [hook for repo in repos for hook in repo.get("hooks") or [] if isinstance(hook, dict)]


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[\w/][\w./:@+~-]*\w", text) and yaml.safe_load(text) == text
        else json.dumps(text)
    )
