import functools
import io
import os
import subprocess
import tarfile

import pytest

from tests.support.sandbox import CHECKOUT

FORMAT_1, FORMAT_2, FORMAT_3 = RELEASES = ("8249757", "a538c2a", "75b1863")


class Installation:
    """One path that holds the release, and today's code after `upgrade`, as pip would replace it."""

    def __init__(self, link, release):
        self.link = link
        self.release = release
        self.downgrade()

    def upgrade(self):
        self._point_at(CHECKOUT)

    def downgrade(self):
        self._point_at(self.release)

    def _point_at(self, target):
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(target)


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """Gives a released commit's files, from our own history."""

    @functools.cache
    def files_of(commit):
        # The checkout may belong to another user, as in a container.
        git = ["git", "-c", f"safe.directory={CHECKOUT}", "-C", CHECKOUT]
        archive = subprocess.run(
            [*git, "archive", commit], capture_output=True, env={"PATH": os.environ["PATH"]}
        )
        if archive.returncode:
            missing = f"this clone lacks the released commit {commit}. To fetch it: git fetch --unshallow"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
        path = tmp_path_factory.mktemp("release")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(path, filter="data")
        return path

    return files_of


@pytest.fixture(params=RELEASES[::-1])
def release(request):
    """Each released commit, the newest first. A test of only one of them parametrizes this name."""
    return request.param


@pytest.fixture
def installation(empty, releases, release):
    """In `empty`, our commands are the release's until it is upgraded."""
    installed = Installation(empty.path.parent / "site", releases(release))
    empty.env["PYTHONPATH"] = str(installed.link)
    loaded = empty.run("python3", "-c", "import gtd_hooks; print(gtd_hooks.__file__)").out
    assert loaded.startswith(str(installed.link))
    return installed
