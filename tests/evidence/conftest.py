import pytest

from tests.evidence.languages import PYTHON
from tests.support.npm import TOOLS, from_npm
from tests.support.projects import start


@pytest.fixture(scope="session")
def go_cache():
    return TOOLS / "go-cache"


@pytest.fixture(scope="session")
def js_runners():
    return (
        from_npm("js-runners", "jest@30", "vitest@3", "vite@6", "mocha", "ava@6", "turbo@2", "typescript@5")
        / "node_modules"
    )


@pytest.fixture
def project(empty):
    """Starts the Python project, with its one test."""

    def started(command=PYTHON.command, files=None, **options):
        own = {**PYTHON.code(), **PYTHON.tests(Add=PYTHON.expect("Add(1, 2)", 3)), **(files or {})}
        start(empty, command, own, **options)
        return empty

    return started
