"""A story is the first half of a test. Each release plays it once, and the test goes on with today's code."""

import functools
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from packaging.version import Version

from tests.release import archive
from tests.support.sandbox import CHECKOUT

STORIES = {}
_read = functools.cache(archive.read)


@dataclass(frozen=True)
class Release:
    """`source` has its files. Only a story that is being played has those."""

    version: Version
    source: Path | None = None

    def is_in(self, since="0", before=None):
        return Version(since) <= self.version and not (before and Version(before) <= self.version)


def story(name, **versions):
    """Marks `play(repo, release)`, whose result is stored as JSON. `versions` are as for `Release.is_in`."""

    def register(play):
        STORIES[name] = play, versions
        return play

    return register


def goes_on_from(*names, **versions):
    """The test runs once for each release that has played one of these stories."""
    cases = [
        pytest.param(Release(version), name, id=f"{name}-{version}")
        for name in names
        for version in archive.RELEASES
        if Release(version).is_in(**STORIES[name][1]) and Release(version).is_in(**versions)
    ]
    return pytest.mark.parametrize(("release", "story_name"), cases)


def thaw(home, release, name):
    """Puts the story's repository into `home`, and returns what the release answered."""
    path = archive.RELEASES[release.version]
    entries = archive.only(_read(path), [name])
    commit = path.name.removesuffix(".tar.xz").partition("-")[2]
    assert entries, f"{release.version} has not played this story. Run: make freeze RELEASE={commit}"
    # Today's code stands where the release stood, as after an upgrade with pip.
    places = archive.places(home, CHECKOUT, CHECKOUT, sys.executable)
    archive.unpack(archive.with_replacements(entries, places), home.path)
    return json.loads(home.read("answers.json"))
