import pytest

from tests.evidence.languages import PYTHON
from tests.support.projects import fetch_js_runners, start


@pytest.fixture(scope="session")
def go_cache(tmp_path_factory):
    return tmp_path_factory.getbasetemp().parent / "go-cache"


@pytest.fixture(scope="session")
def js_runners(tmp_path_factory):
    return fetch_js_runners(tmp_path_factory.mktemp("js"))


@pytest.fixture
def project(empty):
    """Starts the Python project, with its one test."""

    def started(command=PYTHON.command, files=None, **options):
        own = {**PYTHON.code(), **PYTHON.tests(Add=PYTHON.expect("Add(1, 2)", 3)), **(files or {})}
        start(empty, command, own, **options)
        return empty

    return started
