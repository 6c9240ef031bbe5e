import os
import sys
import tempfile
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from gtd_hooks.git.repo import Repo
from tests.support.npm import fetch_packages
from tests.support.sandbox import GIT_CONFIG, OUR_TOOLS, SYSTEM_TOOLS, VENV_BIN, Sandbox, link_tools
from tests.support.stories import login_cycle, write
from tests.support.team import Team
from tests.support.workflows import SIMPLE, advance

# The same examples in every run. An example that uses a fixture resets what it changes.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tool_path(tmp_path_factory):
    """The system's tools, then ours: a PATH of the first alone has no gtd on it."""
    system = link_tools(tmp_path_factory.mktemp("system-bin"), SYSTEM_TOOLS)
    ours = link_tools(tmp_path_factory.mktemp("our-bin"), OUR_TOOLS, VENV_BIN)
    (ours / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (ours / "python3").chmod(0o755)
    return os.pathsep.join([str(system), str(ours)])


@pytest.fixture(scope="session")
def packages():
    return fetch_packages()


@pytest.fixture
def home(tmp_path, tool_path):
    """An empty home directory, with nothing inherited from the environment."""
    path = tmp_path.resolve()
    (path / ".gitconfig").write_text(GIT_CONFIG)
    env = {"PATH": tool_path, "HOME": str(path), "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
    return Sandbox(path, {**env, "TMPDIR": tempfile.gettempdir()})


@pytest.fixture
def empty(home):
    """A repository with no commit."""
    home.git("init", "--quiet", "--template=", "project")
    return home.at("project")


@pytest.fixture
def unhooked(empty):
    """The SIMPLE workflow at idle, with no hooks."""
    empty.configure(SIMPLE, {"README.md": "readme\n", "src/base.py": "base\n"})
    return empty


@pytest.fixture
def repo(unhooked):
    """The SIMPLE workflow at idle, with native hooks."""
    unhooked.install()
    return unhooked


@pytest.fixture
def hooked(request, unhooked):
    """The SIMPLE workflow at idle, with native hooks, or with those that `also_under` names."""
    unhooked.install(getattr(request, "param", "native"))
    return unhooked


@pytest.fixture
def building(repo):
    """The SIMPLE workflow at the agent's first turn."""
    advance(repo, "building")
    return repo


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
            monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
            for name, value in sandbox.env.items():
                monkeypatch.setenv(name, value)
            return stack.enter_context(Repo(str(sandbox.path), sandbox.env))

        yield open_repo


@pytest.fixture
def team(empty):
    return Team(empty)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A repeat under pre-commit or prek costs ten times its native run."""
    seen = set()
    for item in items:
        if item.get_closest_marker("repeats") and item.function in seen:
            item.add_marker(pytest.mark.slow)
        seen.add(item.function)
        params = item.callspec.params if hasattr(item, "callspec") else {}
        if params.get("hooked", params.get("runner")) in ("pre-commit", "prek"):
            item.add_marker(pytest.mark.slow)
