"""Each way from a run or an agent into the history or a pull request. Every secret here is made up."""

import pytest

from tests.agents.sessions import Chat
from tests.support.playing import FEEDBACK, MESSAGE, TODO, Game
from tests.support.stories import turn, write
from tests.support.workflows import SIMPLE, advance

KEY, TOKEN = "sk-made-up-4f9a1c7e2b8d6053", "made-up-77aa01bc93de"
DOTENV = f"\ufeffAPI_KEY={KEY}\r\nENV=development\r\n"
TELLING = "! grep -q bug app || { cat .env; echo FAILED $CI_TOKEN; exit 1; }"


def with_secrets(repo):
    repo.commit_unhooked({".gitignore": ".env\n__pycache__/\n"}, "Ignore")
    repo.write({".env": DOTENV})
    repo.env["CI_TOKEN"] = TOKEN
    return repo


def assert_masked(text):
    assert "[secret " in text
    assert not [part for part in (KEY[-12:], KEY[:12], TOKEN[-12:]) if part in text], text


def history(repo):
    return repo.git("log", "--all", "--patch")


@pytest.mark.slow
def test_a_traceback_is_masked_and_its_log_is_private(empty):
    test = "import os\ndef test_key():\n    assert open('.env').read().split() == [os.environ['CI_TOKEN']]\n"
    game = Game(with_secrets(empty), "quick", "python3 -m pytest -q")
    old = empty.script(".git/gtd/logs/0-old.log", "")
    game.jump("checking", {TODO: "x", "test_key.py": test})
    game.check("fixing")
    assert_masked(history(empty))
    assert "ENV=development" in empty.read(FEEDBACK)
    assert {log.stat().st_mode & 0o777 for log in old.parent.iterdir()} == {0o600}


@pytest.mark.slow
def test_what_fails_at_the_start_in_a_work_tree_that_borrows_the_file(empty):
    Game(
        with_secrets(empty),
        "quick",
        TELLING.replace("cat .env", "echo FAILED '#1' $(cat .env)"),
        {"app": "bug"},
    )
    empty.gtd("start", "--check", "--worktree", "other", "An idea")
    assert_masked(history(empty))
    assert "FAILED # 1" in history(empty)


@pytest.mark.slow
def test_a_driver_that_commits_the_report_itself(empty):
    Game(with_secrets(empty), "quick", TELLING).jump("checking", {"app": "bug"})
    empty.gtd("run", "--no-step", status=1)
    empty.git("add", "-A")
    empty.commit(actor="check")
    assert_masked(history(empty))


@pytest.mark.repeats
@pytest.mark.parametrize("report", ["FEEDBACK.md", "reports/*"])
def test_a_scripts_report(empty, report):
    script = f"mkdir -p reports; cat .env > {report.replace('*', 'a')}"
    workflow = SIMPLE.replace('echo "red at {{ currentCommit }}" > FEEDBACK.md', script)
    with_secrets(empty).configure(workflow.replace('FEEDBACK.md": b', f'{report}": b'))
    write(empty, [turn("human", "building", {"TODO.md": "x"}), turn("agent", "checking", {"src/a": "bug"})])
    empty.gtd("run")
    assert_masked(history(empty))
    assert (empty.state, empty.git("status", "--short")) == ("building", "")


@pytest.mark.slow
def test_a_report_that_is_the_same_once_masked_is_not_green(empty):
    with_secrets(empty).configure(SIMPLE.replace('echo "red at {{ currentCommit }}"', "echo $CI_TOKEN"))
    advance(empty, "building")
    for status in (0, 1):
        empty.commit_unhooked({"src/a": f"bug {status}"}, "gtd(agent): checking")
        empty.gtd("run", status=status)
    assert empty.state == "checking"


ASKS = "mkdir -p .gtd; echo Is $CI_TOKEN right? > .gtd/QUESTION.md"
WORDS = f"It fixes #12 [skip ci] with {KEY}"


def in_a_session(repo):
    chat = Chat(repo)
    chat.send()
    chat.work(ASKS)
    chat.stop(last_assistant_message=WORDS)


def by_step(repo):
    repo.run("sh", "-c", ASKS)
    repo.gtd("step", "agent", "-m", WORDS)


def by_its_own_commit(repo):
    repo.gtd("loop", "--command", f"{ASKS}; git add -A; git commit -qm '{WORDS}'")


@pytest.mark.repeats
@pytest.mark.parametrize("way", [by_step, in_a_session, by_its_own_commit])
def test_an_agents_words_and_its_question(empty, way):
    Game(with_secrets(empty), "quick").jump("building", {TODO: "x"})
    way(empty)
    assert_masked(history(empty))
    assert "It fixes # 12 (skip ci) with [secret API_KEY]" in empty.message
    assert (empty.state, empty.git("status", "--short")) == ("building-answer", "")


@pytest.mark.slow
@pytest.mark.parametrize("file", [".env", "master.key"])
def test_the_agent_deletes_the_file_that_it_quotes(empty, file):
    """The loop stops for the first of these files, and the next run takes the turn."""
    Game(empty, "quick", files={".gitignore": file}).jump("building", {TODO: "x"})
    empty.write({file: f"API_KEY={KEY}\n"})
    agent = f"test -e {file} || exit 0; cat {file} | tee .gtd/QUESTION.md; rm {file}"
    for _ in range(2):
        empty.gtd("loop", "--command", agent, status=None)
    assert (empty.state, KEY in history(empty)) == ("building-answer", False)


def test_code_and_a_persons_words_are_never_rewritten(empty):
    Game(with_secrets(empty), "quick").jump("building", {TODO: "x"})
    empty.write({"app": KEY, "new": KEY})
    empty.gtd("step", "agent")
    assert (empty.read("app"), empty.read("new")) == (KEY, KEY)
    empty.gtd("goto", "await-review")
    empty.gtd("reply", "See #12")
    assert "See #12" in empty.message


NAMED = """\
import os, pytest
@pytest.mark.parametrize("x", ["fixes #12", "skip ci", os.environ["CI_TOKEN"]])
def test_it(x):
    assert open("app").read() == "good"
"""


@pytest.mark.slow
def test_the_names_of_tests_in_the_trailers_and_the_squash(empty):
    game = Game(with_secrets(empty), "quick", "python3 -m pytest -q")
    game.turn({TODO: "x"}, "building")
    game.turn({"app": "good", "test_it.py": NAMED}, "checking")
    game.check("await-review")
    empty.gtd("approve")
    empty.commit({MESSAGE: f"Use {KEY}\n\nCloses #7\n"}, actor="agent")
    turns = empty.git("log")
    empty.run("gtd-squash")
    for text in (turns, " ".join(empty.message.split())):
        assert_masked(text)
        assert ("fixes # 12" in text, "(skip ci)" in text, "#12" in text) == (True, True, False)
    assert "Closes #7" in empty.message


@pytest.mark.parametrize("command", [["handoff"], ["report", "-o", "-"]], ids=str)
def test_a_history_that_holds_a_secret_already_is_printed_without_it(default, command):
    red = turn("check", "fixing", {FEEDBACK: f"got {KEY}"}, TOKEN, check="exit=1", evidence=f"Tests: {KEY}")
    write(with_secrets(default), [turn("human", "grilling", {TODO: f"Use {KEY}"}), red])
    assert_masked(default.gtd(*command).out)


@pytest.mark.slow
def test_the_evidence_for_a_pull_request(empty):
    Game(with_secrets(empty), "quick", "python3 -m pytest -q")
    base = empty.env["CACHE_KEY"] = empty.head
    empty.commit_unhooked({"app": "good", "test_it.py": NAMED}, "Add")
    assert_masked(empty.gtd("evidence", "HEAD~", "--markdown").out)
    printed = empty.gtd("evidence", "HEAD~", "--json")
    assert_masked(printed.out)
    assert printed.json["base"] == base
    assert_masked(empty.gtd("evidence", "HEAD~", "--command", "cat .env; false", status=1).err)
