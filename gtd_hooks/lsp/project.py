"""What the config and the history say about the files under one root."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from gtd_hooks.config.faults import FaultFound
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.model import Config
from gtd_hooks.config.sources import Sources
from gtd_hooks.config.templates.sandbox import render_jinja
from gtd_hooks.config.templates.values import RenderError, Vars
from gtd_hooks.cycle.context import Context
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.machine.workflow import STEERING_DIRECTORY, State
from gtd_hooks.support.errors import GtdError

_MODES_BY_NAME = {"TODO.md": "qa", "REVIEW.md": "review"}


def find_root(directory: str, folders: Collection[str]) -> str:
    """The work tree's root. Without one, the nearest workspace folder or directory with files of ours."""
    upward = [directory]
    while upward[-1] != (parent := os.path.dirname(upward[-1])):
        upward.append(parent)
    # A new file's directory may not exist yet.
    with suppress(GtdError), Repo(next(filter(os.path.isdir, upward))) as repo:
        return repo.root
    home = os.path.realpath(os.path.expanduser("~"))
    for candidate in upward:
        marks = (os.path.join(candidate, name) for name in (*CONFIG_NAMES, STEERING_DIRECTORY))
        if candidate in folders or (candidate != home and any(map(os.path.exists, marks))):
            return candidate
    return directory


class Project:
    """Keeps the config from the disk, and reads it again only when one of its files has changed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._config: Config | None = None
        self._failure = ""
        self._load()

    @property
    def setup_files(self) -> list[str]:
        """Where the loader looked for the config, and the files that it refers to."""
        return list(self._seen)

    def reload(self) -> bool:
        """Whether the config had changed on disk."""
        if self._fingerprints(self._seen) == self._seen and self._config_files() == self._files:
            return False
        self._load()
        return True

    def mode_of(self, path: str) -> str | None:
        """The format of a file. Where states disagree, the current one decides, and then the first."""
        if self._config:
            with self._history() as (repo, config, cycle):
                for state in (cycle.state, *config.workflow.states.values()):
                    # One state's file may not render until the cycle gets there.
                    with suppress(RenderError):
                        file = state.mode and self._file_of(state, repo, config, cycle)
                        if file and os.path.realpath(file) == os.path.realpath(path):
                            return state.mode
        return _MODES_BY_NAME.get(os.path.basename(path))

    def steering_file(self) -> tuple[str, str | None]:
        """The current state's name, and the path of its file."""
        if not self._config:
            raise GtdError(self._failure)
        with self._history() as (repo, config, cycle):
            return cycle.state.name, self._file_of(cycle.state, repo, config, cycle)

    def deleted(self, paths: Collection[str], review_base: str | None) -> set[str]:
        """Those of the missing `paths` that the cycle has had. With none, the review's base stands in."""
        with self._repo() as repo:
            if repo is None:
                return set()
            head = repo.head()
            cycle = self._config and Position(repo, head, self._config).cycle
            if cycle and cycle.commits:
                commits = [cycle.base, *(commit.oid for commit in cycle.commits)]
            else:
                commits = [review_base, head]
            return {
                path
                for path in paths
                if self.locate(path)
                and any(repo.objects.info(f"{oid}:{os.path.normpath(path)}") for oid in commits if oid)
            }

    def locate(self, path: str) -> str | None:
        """The full path for a pointer's, unless that leads out of the project."""
        relative = os.path.normpath(path)
        return None if relative.split("/")[0] in ("", "..") else os.path.join(self.root, relative)

    def _load(self) -> None:
        sources = Sources(self.root)
        self._files = self._config_files()
        try:
            self._config = load_uncached(sources)
        except GtdError as error:
            # A config is broken for as long as someone edits it. The last one that loaded serves meanwhile.
            self._failure = str(error)
            self._config = self._config or self._committed_config()
        self._seen: dict[str, object] = dict(sources.seen)

    def _committed_config(self) -> Config | None:
        with suppress(GtdError), Repo(self.root) as repo:
            return load_uncached(Sources(self.root, repo.objects, repo.head()))
        return None

    def _config_files(self) -> list[list[str]] | None:
        with suppress(FaultFound):
            return Sources(self.root).config_files()
        return None

    def _fingerprints(self, paths: Collection[str]) -> dict[str, object] | None:
        sources = Sources(self.root)
        with suppress(FaultFound):
            return {path: sources.fingerprint(path) for path in paths}
        return None

    @contextmanager
    def _repo(self) -> Iterator[Repo | None]:
        """Opened anew each time, so that no git process outlives a request."""
        try:
            repo = Repo(self.root)
        except GtdError:
            yield None
        else:
            with repo:
                yield repo

    @contextmanager
    def _history(self) -> Iterator[tuple[Repo | None, Config, Cycle]]:
        """The config has the workflow that the cycle has chosen."""
        assert self._config
        with self._repo() as repo:
            if repo is None:
                yield None, self._config, Cycle(self._config.workflow.initial, [], [])
            else:
                position = Position(repo, repo.head(), self._config)
                yield repo, position.config, position.cycle

    def _file_of(self, state: State, repo: Repo | None, config: Config, cycle: Cycle) -> str | None:
        if repo:
            file = Context(repo, config, cycle, repo.head(), state).file()
        elif state.file:
            names = {
                "state": state.name,
                "actor": config.workflow.awaited(state),
                "vars": Vars(config.vars(os.environ), lambda: None),
            }
            file = render_jinja(state.file.source, names.get).strip()
        else:
            file = None
        return os.path.normpath(os.path.join(self.root, file)) if file and "\0" not in file else None
