"""`gtd connect`: our skill and our hooks, in a client's settings for this project."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.agents.clients.hooks import CLIENT_HOOKS, EVENTS, ClientHooks
from gtd_hooks.git.repo import Repo
from gtd_hooks.install.json_edits import Span, parse_spans, with_added, without
from gtd_hooks.support import hints, resources
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import replace_file
from gtd_hooks.support.text import read_text

_ON_THE_PATH = "Put this installation's directory first on the PATH, as `pipx ensurepath` does."


def skill_text() -> str:
    return Path(resources.PACKAGE_DIR, "agents", "SKILL.md").read_text()


def connect(repo: Repo, client: ClientHooks) -> list[str]:
    old = _read_settings(repo, client)
    new = old if old.strip("\ufeff \t\r\n") else json.dumps(client.empty_settings, indent=2) + "\n"
    with _as_errors(client):
        for event, name in zip(EVENTS, client.events, strict=True):
            if not _our_entries(new, client, name):
                new = _with_entry(new, name, client.entry(event))
    lines = [
        f"Added our hooks to {client.settings}."
        if new != old
        else f"{client.settings} has our hooks already."
    ]
    if new != old:
        _write(repo, client.settings, new)
    skill = _skill_path(client)
    if not os.path.lexists(repo.path(skill)):
        _write(repo, skill, skill_text())
        lines.append(f"Wrote the skill to {skill}.")
    elif read_text(repo.path(skill)) != skill_text():
        lines.append(f"Kept {skill}, which differs from ours. For ours, remove it and run this again.")
    lines += [
        "Commit these files. They hold no path of this machine.",
        f"Start {client.name} anew. {client.trust}",
    ]
    if hints.gtd() != "gtd":
        lines.append(f"Warning: the hooks call `gtd`, which here is not ours. {_ON_THE_PATH}")
    return lines


def disconnect(repo: Repo, client: ClientHooks) -> list[str]:
    old = new = _read_settings(repo, client)
    with _as_errors(client):
        for name in client.events if client.mark in old else ():
            new = _without_entries(new, client, name)
    lines = [
        f"Removed our hooks from {client.settings}." if new != old else f"{client.name} was not connected."
    ]
    if new != old and "".join(new.split()) == "".join(json.dumps(client.empty_settings).split()):
        _remove(repo, client.settings)
    elif new != old:
        _write(repo, client.settings, new)
    skill = _skill_path(client)
    is_shared = any(other.skills == client.skills for other in _connected(repo))
    if not is_shared and read_text(repo.path(skill)) == skill_text():
        _remove(repo, skill)
        lines.append(f"Removed {skill}.")
    return lines


def connection_checks(repo: Repo) -> Iterator[tuple[str, str | None]]:
    """What holds for each client that is connected, with the fix if that is a problem."""
    for client in _connected(repo):
        text, again = _read_settings(repo, client), hints.gtd(f"connect {client.name}")
        try:
            missing = [name for name in client.events if not _our_entries(text, client, name)]
            switch = _spans(text).child("disableAllHooks")
        except ValueError as error:
            yield f"{client.settings} is not valid: {error}", "Mend it."
            continue
        if missing:
            yield f"{client.settings} lacks our hook for {' and '.join(missing)}", again
        elif switch and text[switch.start : switch.end] == "true":
            yield f"{client.settings} turns all hooks off", 'Remove "disableAllHooks" from it.'
        elif not os.path.exists(repo.path(_skill_path(client))):
            yield f"{_skill_path(client)} is missing", again
        elif hints.gtd() != "gtd":
            yield f"the hooks of {client.name} call `gtd`, which here is not ours", _ON_THE_PATH
        else:
            yield f"{client.name} is connected (read, not run). {client.trust}", None


def _connected(repo: Repo) -> list[ClientHooks]:
    return [c for c in CLIENT_HOOKS.values() if c.is_connected(repo)]


def _spans(text: str) -> Span:
    return parse_spans(text.replace("\ufeff", " ", 1) if text.startswith("\ufeff") else text)


def _lists(text: str, event: str) -> list[Span]:
    """The root, its hooks, and their list for `event`, as far as they exist."""
    found = [_spans(text)]
    for key, opening in (("hooks", "{"), (event, "[")):
        child = found[-1].child(key)
        if child is None:
            break
        if text[child.start] != opening:
            raise ValueError(f'"{key}" must be {"an object" if opening == "{" else "a list"}')
        found.append(child)
    return found


def _our_entries(text: str, client: ClientHooks, event: str) -> list[Span]:
    entries = [entry for found in _lists(text, event)[2:] for entry in found.children]
    return [entry for entry in entries if client.mark in text[entry.start : entry.end]]


def _with_entry(text: str, event: str, entry: object) -> str:
    found = _lists(text, event)
    key, value = [("hooks", {event: [entry]}), (event, [entry]), (None, entry)][len(found) - 1]
    return with_added(text, found[-1], key, value)


def _without_entries(text: str, client: ClientHooks, event: str) -> str:
    while ours := _our_entries(text, client, event):
        chain = [*_lists(text, event), ours[0]]
        if group := ours[0].child("hooks"):
            # The user may have put hooks of their own into our group.
            own = [hook for hook in group.children if client.mark in text[hook.start : hook.end]]
            chain += [group, own[0]] if own and len(group.children) > 1 else []
        while 2 < len(chain) <= 4 and len(chain[-2].children) == 1:
            chain.pop()
        text = without(text, chain[-2], chain[-1])
    return text


@contextlib.contextmanager
def _as_errors(client: ClientHooks) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        why = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise GtdError(
            f"{client.settings} is not valid, so nothing was changed: {why}. Mend it first."
        ) from None


def _skill_path(client: ClientHooks) -> str:
    return f"{client.skills}/gtd/SKILL.md"


def _read_settings(repo: Repo, client: ClientHooks) -> str:
    path = Path(repo.path(client.settings))
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _write(repo: Repo, name: str, text: str) -> None:
    os.makedirs(os.path.dirname(repo.path(name)), exist_ok=True)
    replace_file(repo.path(name), text.encode(errors="surrogateescape"))


def _remove(repo: Repo, name: str) -> None:
    os.unlink(repo.path(name))
    with contextlib.suppress(OSError):
        while name := os.path.dirname(name):
            os.rmdir(repo.path(name))
