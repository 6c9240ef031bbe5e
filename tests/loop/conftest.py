import pytest

from tests.support.workflows import advance


@pytest.fixture
def building(repo):
    advance(repo, "building")
    return repo
