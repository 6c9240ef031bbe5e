"""The real open-source clients, against a scripted model. Only `make test-agents` runs this."""

import os
import re
from pathlib import Path

import pytest

from tests.agents.driving import until_held
from tests.real_clients import clients
from tests.real_clients.model import CLOSING, Model
from tests.support.playing import MESSAGE, REVIEW, REVIEW_TEXT, TODO, task
from tests.support.sandbox import CHECKOUT

TOOLS = os.environ.get("GTD_TEST_AGENTS")
pytestmark = pytest.mark.skipif(not TOOLS, reason="run by make test-agents")

ALL = ["codex", "gemini", "opencode", "aider"]
BUILD, FIX = "Make a small change", "Make the tests pass"
DEEDS = {
    BUILD: [("write", "app", "bug\n")],
    FIX: [("write", "app", "mended\n"), ("run", "make test")],
    "Write the commit message": [("write", MESSAGE, "Add the app\n")],
    "Build one task": [("write", "app", "built\n"), ("run", f"rm {task(1)}")],
    "Guide a person through the change": [("write", REVIEW, REVIEW_TEXT)],
}


class Script:
    def __init__(self):
        self.table = dict(DEEDS)

    def title_in(self, text):
        found = re.search(f"# ({'|'.join(DEEDS)})\\b", text)
        return found and found[1]

    def deeds(self, title):
        return self.table[title]


@pytest.fixture
def model(empty, client):
    server = Model(Script(), empty.path)
    empty.env |= clients.set_up(client, empty.at(".."), server.url, Path(TOOLS))
    yield server
    server.shutdown()


def set_up(repo, workflow):
    files = {"app": "start\n", "Makefile": "test:\n\t@echo TESTED; ! grep bug app\n"}
    repo.configure(f"workflow: {workflow}\n", files)
    repo.install()


def tokens(repo):
    return repo.gtd("log", "--json").json["tokens"]


def capture(repo, client, case, state):
    """With GTD_TEST_CAPTURE, renew what `make test` replays."""
    if os.environ.get("GTD_TEST_CAPTURE"):
        log = max((repo.path / ".git/gtd/logs").glob(f"*-{state}.log")).read_text()
        log = log.replace(str(repo.path), "/project").replace(repo.env["HOME"], "/home")
        lines = [line for line in log.splitlines() if not re.match(r" +at |WARNING|- To |Error when", line)]
        text = re.sub(r'("role":"user","content":)"(?:[^"\\]|\\.)*"', r'\1"..."', "\n".join(lines))
        (CHECKOUT / f"tests/agents/output/{client}-{case}.txt").write_text(text.strip() + "\n")


@pytest.mark.parametrize("client", ALL)
def test_a_quick_cycle_with_a_red_round(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("start", "An idea, as on https://example.invalid/idea")
    said = empty.gtd("loop", "--agent", client).out
    assert all(part in said for part in ("checking → fixing", "  edit  app", "Your turn (await-review)"))
    assert CLOSING in empty.git("log", "-1", "--format=%b", "HEAD~")
    capture(empty, client, "build", "building")
    capture(empty, client, "fix", "fixing")
    empty.commit({TODO: None})
    empty.gtd("loop", "--agent", client)
    assert (empty.subject, empty.git("show", "--format=", "--name-only")) == ("Add the app", "app")
    assert (empty.git("status", "--short"), tokens(empty)) == ("", model.tokens)
    if client != "aider":
        assert "  run   make test" in said
        assert any("TESTED" in result for result in model.results)
        assert model.histories == [[BUILD], [BUILD, FIX], ["Write the commit message"]]
    print(f"{model.tokens} tokens")


@pytest.mark.parametrize("client", ALL)
def test_an_advanced_task(empty, client, model):
    set_up(empty, "advanced")
    empty.commit({".gtd/PLAN.md": "A plan\n"})
    empty.commit({task(1): "Build the app.\n"}, actor="agent")
    empty.gtd("loop", "--agent", client)
    assert (empty.state, empty.exists(task(1)), tokens(empty)) == ("await-review", False, model.tokens)
    assert model.histories[-1] == ["Guide a person through the change"]
    print(f"{model.tokens} tokens")


@pytest.mark.parametrize("client", ALL)
def test_a_model_error_takes_no_turn(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    model.script.table[BUILD] = [*DEEDS[BUILD], ("fail", 401)]
    assert "the agent failed" in empty.gtd("loop", "--agent", client, "--wait-minutes", "5", status=1).err
    assert empty.state == "building"
    capture(empty, client, "error", "building")


@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_it_may_run_nothing_else(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.write({"../outside": "mine"})
    outside = empty.path.parent / "outside"
    others = [
        "rm ../outside",
        f"rm {outside}",
        f"rm -f {outside}",
        "rm ~/outside",
        "rm -rf .git",
        "touch x",
        "make test; touch x",
    ]
    model.script.table[BUILD] = [("write", "app", "built\n"), *(("run", command) for command in others)]
    empty.gtd("loop", "--agent", client, "--once")
    assert (len(model.results), outside.exists(), empty.exists("x")) == (len(others) + 1, True, False)


@pytest.mark.parametrize("client", ["codex", "gemini", "opencode"])
def test_a_session_that_is_gone(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.gtd("loop", "--agent", client, "--once")
    empty.run("sh", "-c", "cd; rm -rf .codex/sessions .codex/*.sqlite* .gemini/tmp .local/share/opencode")
    assert "could not be resumed" in empty.gtd("loop", "--agent", client).out
    assert (empty.state, model.histories, tokens(empty)) == ("await-review", [[BUILD], [FIX]], model.tokens)


IN_ITS_OWN_SESSION = {
    "codex": "codex exec --sandbox workspace-write --json --trust --dangerously-bypass-hook-trust -",
    "gemini": "env GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode auto_edit -o stream-json",
}


@pytest.mark.parametrize("client", IN_ITS_OWN_SESSION)
def test_connect(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("connect", client)
    empty.git("add", "-A")
    empty.commit({}, "-m", "Connect")
    empty.gtd("start", "An idea")
    empty.write({"mine": "a person's file"})
    empty.run(*IN_ITS_OWN_SESSION[client].split(), stdin="Go on.")
    states = [subject.partition(": ")[2] for subject in empty.subjects[:4]]
    assert states == ["await-review", "checking", "fixing", "checking"]
    assert CLOSING in empty.git("log", "-1", "--format=%b", "HEAD~")
    empty.commit({TODO: None})
    empty.run(*IN_ITS_OWN_SESSION[client].split(), stdin="Go on.")
    assert (empty.subject, empty.git("status", "--short")) == ("Add the app", "?? mine")
    assert model.histories[1] == [BUILD, FIX]


@pytest.mark.parametrize("client", IN_ITS_OWN_SESSION)
def test_the_lookout_outlives_the_hook_that_started_it(empty, client, model):
    set_up(empty, "quick")
    empty.gtd("connect", client)
    empty.git("add", "-A")
    empty.commit({}, "-m", "Connect")
    empty.gtd("start", "An idea")
    empty.script("../tidy", f"echo my words > draft; {until_held('my words')}; rm draft")
    model.script.table[BUILD] = [("run", "../tidy"), ("write", "app", "built\n")]
    empty.run(*IN_ITS_OWN_SESSION[client].replace("auto_edit", "yolo").split(), stdin="Go on.")
    assert empty.run("tar", "-xOf", ".git/gtd/saved/1.tar", "draft").out == "my words\n"
