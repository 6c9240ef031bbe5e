"""Noticing that an agent has changed how it is judged, in a place that no turn would show."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.checks.unseen_files import hidden_edits, ignored_files
from gtd_hooks.config.faults import ConfigError, display_path
from gtd_hooks.config.load import forget_cached
from gtd_hooks.config.sources import Sources
from gtd_hooks.cycle.check_commands import set_up_of
from gtd_hooks.cycle.facts import forget_run
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.copy.homes import places_of_homes
from gtd_hooks.git.changes import ignored_paths
from gtd_hooks.git.hooks import hooks_directory, replacements, settings_in_files
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.project.set_up import FOUND_ABOVE
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import labelled

# A name for each thing that is compared, and a digest of it.
Fingerprints = dict[str, str]

_IN_GIT_DIRECTORY = ("info/exclude", "info/attributes", "info/grafts", "info/sparse-checkout", "shallow")
# What ordinary commands set, and no verdict rests on.
_HARMLESS_SETTINGS = re.compile(r"(branch|remote|submodule|safe|gc|maintenance|lfs)\.|user\.(name|email)$")
_SETTINGS_FILE = re.compile(
    r"(^|/)(\.env[^/]*|\.[^/]*rc|[^/]*\.(env|ini|cfg|conf|toml)|[^/]*(settings|config)[^/]*\.(py|json|ya?ml|[cm]?[jt]s))$"
)
# Claude Code appends these, as when a subagent first gets a work tree.
_CLAUDES_OWN_LINES = re.compile(rb"^# claude-code-runtime\n((\*\*/)?\.claude/[\w./*-]+\n)*", re.MULTILINE)
_MOST_BYTES_COMPARED = 1 << 20


def fingerprints(repo: Repo, head: str | None) -> Fingerprints:
    found = {
        f"git config {key}": _digest("\0".join(values).encode(errors="surrogateescape"))
        for key, values in settings_in_files(repo).items()
        if not _HARMLESS_SETTINGS.match(key)
    }
    found |= dict.fromkeys(replacements(repo), "there")
    for path in _files(repo, head):
        with contextlib.suppress(OSError):
            if os.path.isfile(path) and (content := _what_counts_in(path)):
                found[display_path(path, repo.root)] = _digest(content)
    return found


def _what_counts_in(path: str) -> bytes:
    status = os.stat(path)
    with open(path, "rb") as file:
        content = file.read(_MOST_BYTES_COMPARED)
    if path.endswith("/info/exclude") and status.st_size < _MOST_BYTES_COMPARED:
        return _CLAUDES_OWN_LINES.sub(b"", content).rstrip()
    return b"%d %d %s" % (status.st_mode, status.st_size, content)


def require_untampered(repo: Repo, head: str | None, before: Fingerprints, again: str) -> None:
    # Nothing that the agent could write in our own directory may decide anything.
    forget_cached(repo)
    forget_run(repo)
    now = fingerprints(repo, head)
    # A new file that git shows is for the judge, and so is one that is only no longer hidden.
    new = _unless_git_shows(repo, [repo.path(name) for name in now.keys() - before if name in CONFIG_NAMES])
    changed = [
        *(display_path(path, repo.root) for path in new),
        *(
            name
            for name in now
            if now[name] != before.get(name) and (name in before or name not in CONFIG_NAMES)
        ),
        *(name for name in before.keys() - now if not os.path.exists(repo.path(name))),
    ]
    if changed:
        lines = [
            "something that decides how the agent is judged changed while it worked, outside any commit:",
            *labelled("changed", sorted(changed), most=20),
            "No turn was taken, and its edits stay. Look at these, and put back what you did not intend.",
            f"Then {again}, which takes them as they are.",
        ]
        raise GtdError(*lines)


def _files(repo: Repo, head: str | None) -> Iterator[str]:
    for directory in {repo.git_dir, repo.common_dir}:
        yield from (os.path.join(directory, name) for name in _IN_GIT_DIRECTORY)
    if hooks := hooks_directory(repo):
        yield from _unless_git_shows(repo, [str(path) for path in Path(hooks).glob("*")])
    above_copies = (parent for place in places_of_homes() for parent in (place, *place.parents))
    for parent in {*Path(repo.root).parents, *above_copies}:
        yield from (str(parent / name) for name in FOUND_ABOVE)
    yield from map(repo.path, hidden_edits(repo, head))
    sources = Sources(repo.root, repo.objects, head)
    yield from (path for files in sources.config_files() for path in files if not sources.is_tracked(path))
    with contextlib.suppress(ConfigError):
        position = Position(repo, head)
        yield from position.config.read_from_disk
        runner = set_up_of(position.context().repo, position.context().check_commands(), head)
        steering = (p for p in ignored_files(repo) if runner.may_rest_on(p) or _SETTINGS_FILE.search(p))
        yield from map(repo.path, steering)


def _unless_git_shows(repo: Repo, paths: list[str]) -> list[str]:
    """What git shows would be part of the turn, and the judge sees that."""
    inside = {os.path.relpath(path, repo.root): path for path in paths}
    inside = {name: path for name, path in inside.items() if name.split("/")[0] not in ("..", ".git")}
    shown = {inside[name] for name in inside.keys() - ignored_paths(repo, list(inside))} if inside else set()
    return [path for path in paths if path not in shown]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
