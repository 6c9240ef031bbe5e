import pytest

from tests.release.thawing import thaw

pytest.register_assert_rewrite("tests.release.playing")


@pytest.fixture
def before(home, release, story_name):
    """What the release answered."""
    return thaw(home, release, story_name)


@pytest.fixture
def thawed(home, before):
    """The repository as the release left it."""
    return home.at("project")
