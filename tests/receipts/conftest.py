import pytest

from tests.receipts.team import Team


@pytest.fixture
def team(empty):
    return Team(empty)
