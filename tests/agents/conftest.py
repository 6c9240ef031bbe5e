import pytest

from tests.support.playing import Game


@pytest.fixture
def quick(empty):
    """At the agent's first turn, on `topic`."""
    Game(empty, "quick")
    empty.git("switch", "-qc", "topic")
    empty.gtd("start", "An idea")
    return empty
