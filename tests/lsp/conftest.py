import pytest

from tests.lsp.editor import Editor
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="session")
def running_editor(tmp_path_factory, tool_path):
    """One server for most tests, since starting it costs more than they do. Each has its own project."""
    path = tmp_path_factory.mktemp("editor").resolve()
    # Its home is above every test's directory, so that the search for configs ends there.
    env = {"PATH": tool_path, "HOME": str(path.parent), "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
    editor = Editor(Sandbox(path, env), "--stdio")
    yield editor
    editor.quit()


@pytest.fixture
def editor(running_editor):
    yield running_editor
    for path in list(running_editor.texts):
        running_editor.close(path)
    messages, running_editor.messages = running_editor.messages, []
    assert not [message for message in messages if not message.startswith("gtd: ")]
