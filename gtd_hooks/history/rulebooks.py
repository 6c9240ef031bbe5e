"""The config that judged each commit of the past.

The hooks read a config that the parent does not track from the disk, and history does not record it.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from gtd_hooks.config.faults import ConfigError, display_path
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.model import Config
from gtd_hooks.config.sources import Sources
from gtd_hooks.git.reader import CommitReader
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.facts import CONFIG_NAMES
from gtd_hooks.machine.reading import as_turn


@dataclass(frozen=True)
class Rulebook:
    """`assumed` names the config, where the commit's parent does not hold it.

    `certain` says that this is what judged the commit, so that breaking it is a fault.
    """

    config: Config | ConfigError
    assumed: str | None = None
    certain: bool = True

    def loaded(self) -> Config:
        if isinstance(self.config, ConfigError):
            raise self.config
        return self.config


@dataclass
class _Compiled:
    config: Config | ConfigError
    # The object id, or None, of each path in the repository that compiling asked about.
    asked: dict[str, str | None]
    # Files that were not in a commit, and are not ours.
    from_disk: list[str] = field(default_factory=list)


class _PastSources(Sources):
    """Reads the first of `revisions` that has a file. The work tree's configs count only `with_disk`."""

    def __init__(self, repo: Repo, reader: CommitReader, revisions: list[str], *, with_disk: bool) -> None:
        super().__init__(repo.root, reader, revisions[0] if revisions else None, read_file=repo.read_file)
        self._reader = reader
        self._revisions = revisions
        self._with_disk = with_disk

    def fingerprint(self, path: str) -> str | bytes | None:
        relative = self.in_repository(path)
        if relative and path not in self.seen:
            oid = _oid_in(self._reader, self._revisions, relative)
            if oid or (relative in CONFIG_NAMES and not self._with_disk):
                self.seen[path] = oid
        return super().fingerprint(path)


class Rulebooks:
    """Compiles each version of the config once, however many commits it judged."""

    def __init__(self, repo: Repo, reader: CommitReader) -> None:
        self._repo = repo
        self._reader = reader
        self._compiled: dict[tuple[object, ...], list[_Compiled]] = {}
        # The configs on disk that were merged into a tracked one.
        self.merged_from_disk: dict[str, None] = {}

    def tracks_config(self, revision: str | None) -> bool:
        return any(self._config_oids([revision] if revision else []))

    def first_with_config(self, commits: Iterable[Commit]) -> str | None:
        return next((commit.oid for commit in commits if self.tracks_config(commit.oid)), None)

    def tracked(self, revision: str | None, child: str | None = None) -> Rulebook | None:
        """The rules at `revision`, if it has a config. `child` may add a file that the config refers to."""
        if revision is None or not self.tracks_config(revision):
            return None
        compiled = self._compile([revision, *filter(None, [child])])
        self.merged_from_disk.update(dict.fromkeys(compiled.from_disk))
        return Rulebook(compiled.config)

    def stand_in(self, commit: Commit, next_with_config: str | None) -> Rulebook:
        """For a commit whose parent has no config: the next one committed, or else the untracked one."""
        if next_with_config == commit.oid:
            return Rulebook(self._compile([commit.oid]).config, "the config that this commit adds")
        later = self._compile([next_with_config]).config if next_with_config else None
        if next_with_config and isinstance(later, Config) and _knows(later, commit):
            return Rulebook(later, f"the config that {next_with_config[:7]} adds later", certain=False)
        if next_with_config or self._head_tracks_config:
            return Rulebook(self._compile([]).config, "the default workflow", certain=False)
        disk = self._compile([], with_disk=True)
        names = ", ".join(display_path(path, self._repo.root) for path in disk.from_disk)
        return Rulebook(disk.config, f"{names} on disk" if names else None)

    @cached_property
    def _head_tracks_config(self) -> bool:
        return self.tracks_config(self._repo.head())

    def _config_oids(self, revisions: list[str]) -> tuple[str | None, ...]:
        return tuple(_oid_in(self._reader, revisions[:1], name) for name in CONFIG_NAMES)

    def _compile(self, revisions: list[str], *, with_disk: bool = False) -> _Compiled:
        versions = self._compiled.setdefault((with_disk, *self._config_oids(revisions)), [])
        # A history rarely goes back to an old prompt, so only the latest versions are worth a look.
        for known in reversed(versions[-4:]):
            if all(_oid_in(self._reader, revisions, path) == oid for path, oid in known.asked.items()):
                return known
        sources = _PastSources(self._repo, self._reader, revisions, with_disk=with_disk)
        config: Config | ConfigError
        try:
            config = load_uncached(sources)
        except ConfigError as error:
            config = error
        compiled = _Compiled(config, {})
        for path, found in sources.seen.items():
            relative = sources.in_repository(path)
            if relative and relative not in CONFIG_NAMES:
                compiled.asked[relative] = found if isinstance(found, str) else None
            if isinstance(found, bytes) and os.path.basename(path) in CONFIG_NAMES:
                compiled.from_disk.append(path)
        versions.append(compiled)
        return compiled


class OneRulebook(Rulebooks):
    """For commits that leave the set-up files alone, so that one config judged them all."""

    def __init__(self, repo: Repo, reader: CommitReader, config: Config) -> None:
        super().__init__(repo, reader)
        self._only = Rulebook(config)

    def tracked(self, revision: str | None, child: str | None = None) -> Rulebook | None:
        return self._only


def _knows(config: Config, commit: Commit) -> bool:
    """A turn with other names is from before the project had a config."""
    configs = [config, *map(config.choosing, config.choices)]
    return any(as_turn(one.workflow, commit) for one in configs)


def _oid_in(reader: CommitReader, revisions: list[str], path: str) -> str | None:
    for revision in revisions[:1] if path in CONFIG_NAMES else revisions:
        if info := reader.blob_info(revision, path):
            return info.oid
    return None
