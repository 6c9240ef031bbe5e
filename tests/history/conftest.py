from contextlib import ExitStack

import pytest

from gtd_hooks.git.repo import Repo
from tests.history.stories import login_cycle, write


@pytest.fixture
def default(empty):
    """The default workflow at idle, with no hooks."""
    empty.configure("workflow: default\nvars: {testCommand: 'true'}\n", {"README.md": "readme\n"})
    return empty


@pytest.fixture
def in_review(default):
    """The login cycle, which awaits its review. `oids` are its turns."""
    default.oids = write(default, login_cycle())
    return default


@pytest.fixture
def opened(monkeypatch):
    """Opens a sandbox in this process, for tests that ask many questions of one repository."""
    with ExitStack() as stack:

        def open_repo(sandbox):
            for name, value in sandbox.env.items():
                monkeypatch.setenv(name, value)
            return stack.enter_context(Repo(str(sandbox.path), sandbox.env))

        yield open_repo
