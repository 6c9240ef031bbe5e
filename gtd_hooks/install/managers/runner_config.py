"""Adding our entries to pre-commit's config, or to prek's own, with the rest left as it is."""

import json
import re
import tomllib
from collections.abc import Collection
from typing import Any

import tomlkit
import yaml

from gtd_hooks.hook.main import STAGES
from gtd_hooks.install.yaml_edits import Insertion, appended, inserted
from gtd_hooks.support.errors import GtdError

HOOK_IDS = [f"gtd-{stage}" for stage in STAGES]
_TYPES, _DEFAULT_STAGES = "default_install_hook_types", "default_stages"
_OTHER_STAGES = (
    *("pre-commit", "pre-merge-commit", "pre-push", "pre-rebase"),
    *("post-checkout", "post-merge", "post-rewrite", "manual"),
)

Table = dict[str, Any]


def load(name: str, text: str) -> Table:
    try:
        config = tomllib.loads(text) if name.endswith(".toml") else yaml.safe_load(text) or {}
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise GtdError(f"{name} does not parse. Mend it first:\n{error}") from None
    if not isinstance(config, dict) or not isinstance(config.get("repos") or [], list):
        raise GtdError(f'{name} has no list of "repos". Run `pre-commit migrate-config` first.')
    return config


def hooks_in(config: Table) -> list[Table]:
    repos = [repo for repo in config.get("repos") or [] if isinstance(repo, dict)]
    return [hook for repo in repos for hook in repo.get("hooks") or [] if isinstance(hook, dict)]


def missing_ids(config: Table) -> list[str]:
    present = {hook.get("id") for hook in hooks_in(config)}
    return [hook_id for hook_id in HOOK_IDS if hook_id not in present]


def only_ours(config: Table) -> Table:
    """As much of the config as decides whether our hooks can run."""
    repos = [
        {**repo, "hooks": hooks}
        for repo in config["repos"]
        if (hooks := [hook for hook in hooks_in({"repos": [repo]}) if hook.get("id") in HOOK_IDS])
    ]
    return {"repos": repos, "default_language_version": config.get("default_language_version") or {}}


def _default_stages(in_use: Collection[str]) -> list[str]:
    """A hook that names no stage runs at every one. Keep that so, but for the stages that we add."""
    return [*_OTHER_STAGES, *(stage for stage in STAGES if stage in in_use)]


def with_our_entries(name: str, text: str, source: tuple[str, str] | None, installed: Collection[str]) -> str:
    """`source` is our URL and revision, if any hook is missing. `installed` are the stages in use."""
    before = load(name, text)
    types = before.get(_TYPES) or ["pre-commit"]
    new_types = [stage for stage in STAGES if stage not in types]
    settings = {} if _TYPES in before else {_TYPES: [*types, *new_types]}
    if _DEFAULT_STAGES not in before and (new_types or source):
        settings[_DEFAULT_STAGES] = _default_stages({*types, *installed})
    ours = _our_entry(before, *source) if source else None

    expected = {**before, **settings, _TYPES: [*types, *new_types]}
    expected["repos"] = [*(before.get("repos") or []), *filter(None, [ours])]
    try:
        text = _added(name, text, settings, new_types if _TYPES in before else [], ours)
        if load(name, text) == expected:
            return text
    except (GtdError, yaml.YAMLError):
        pass
    raise GtdError(
        f"{name} is laid out in a way that we cannot add to safely. Add these by hand:\n\n"
        + with_our_entries(name, "", source or ("URL", "REV"), ())
    )


def _our_entry(config: Table, url: str, revision: str) -> Table:
    return {"repo": url, "rev": revision, "hooks": [{"id": hook_id} for hook_id in missing_ids(config)]}


def _added(name: str, text: str, settings: Table, new_types: list[str], ours: Table | None) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    add = _added_to_toml if name.endswith(".toml") else _added_to_yaml
    return add(text, settings, new_types, ours)


def _added_to_toml(text: str, settings: Table, new_types: list[str], ours: Table | None) -> str:
    document: Any = tomlkit.parse(text)
    for stage in new_types:
        document[_TYPES].append(stage)
    if ours and isinstance(document.get("repos"), tomlkit.items.Array):
        document["repos"].append(ours)
        ours = None
    text = tomlkit.dumps(document)
    if ours:
        hooks = "".join(f"  {{ id = {json.dumps(hook['id'])} }},\n" for hook in ours["hooks"])
        text += (
            f"\n[[repos]]\n{tomlkit.dumps({'repo': ours['repo'], 'rev': ours['rev']})}hooks = [\n{hooks}]\n"
        )
    return with_top_level(text, settings)


def with_top_level(toml: str, keys: Table) -> str:
    """They go below the comments at the top, where a schema may be named."""
    end = re.match(r"(#.*\n)*", toml)
    assert end
    return toml[: end.end()] + tomlkit.dumps(keys) + toml[end.end() :]


def _added_to_yaml(text: str, settings: Table, new_types: list[str], ours: Table | None) -> str:
    if "repos" not in (yaml.safe_load(text) or {}):
        text += "repos:\n"
    root = yaml.compose(text)
    assert root
    nodes = {key.value: (key, value) for key, value in root.value}
    key, repos = nodes["repos"]
    indent = " " * key.start_mark.column
    lines = "".join(f"{name}: [{', '.join(values)}]\n{indent}" for name, values in settings.items())
    insertions = [(key.start_mark.index, lines)]
    if new_types:
        insertions.append(appended(text, nodes[_TYPES][1], new_types, new_types))
    if ours:
        insertions.append(_our_repo(text, key, repos, ours))
    return inserted(text, insertions)


def _our_repo(text: str, key: yaml.Node, repos: yaml.Node, ours: Table) -> Insertion:
    lines = [f"repo: {_scalar(ours['repo'])}", f"rev: {_scalar(ours['rev'])}", "hooks:"]
    lines += [f"  - id: {hook['id']}" for hook in ours["hooks"]]
    if isinstance(repos, yaml.SequenceNode):
        return appended(text, repos, ["\n".join(lines)], [json.dumps(ours)])
    return text.index("\n", key.end_mark.index) + 1, "  - " + "\n    ".join(lines) + "\n"


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[\w/][\w./:@+~-]*\w", text) and yaml.safe_load(text) == text
        else json.dumps(text)
    )
