"""`gtd-loop --stay`, and the second opinion."""

import re
import subprocess

import pytest

from tests.support.playing import TODO, Game
from tests.support.sandbox import STAND_IN
from tests.support.terminal import Terminal

OFFER = "[q] quit"
STAY = ("gtd-loop", "--stay", "--command")


@pytest.mark.slow
def test_a_default_cycle_with_an_answer_and_a_remark_is_two_command_lines(empty):
    Game(empty, "default")
    empty.gtd("start", "An idea")
    with Terminal(empty, *STAY, STAND_IN, env={"GIT_EDITOR": ":", "GIT_PAGER": "cat"}) as terminal:
        for key, words in (("r", "Use tabs"), ("a", None), ("r", "Rename it.")):
            terminal.until(OFFER)
            terminal.type(f"{key}\n")
            if words:
                terminal.until("Your reply")
                terminal.type(f"{words}\n")
        screen = terminal.until(OFFER)
        assert "\x1b[1mReady for your review: An idea\x1b[0m" in screen
        assert max(map(len, re.sub(r"\x1b\[\d+m", "", screen.partition("Your turn")[2]).split("\n"))) <= 80
        terminal.type("d\n")
        assert "done" in terminal.until(OFFER)
        terminal.type("a\n")
        terminal.until("Squashed")
        assert terminal.status == 0
    assert (empty.subjects, empty.files()) == (["An idea", "Set up"], [".gtdrc.yaml", "app"])


@pytest.mark.slow
def test_it_waits_with_no_lock_and_goes_on_after_a_commit_from_elsewhere(quick):
    config = quick.read(".gtdrc.yaml")[:-1] + ', "loop": {"notify": "echo $GTD_LOOP_REASON >> ../told"}}'
    quick.commit({".gtdrc.yaml": config}, "-m", "Notify")
    with Terminal(quick, *STAY, "echo fine $RANDOM > app") as terminal:
        terminal.until(OFFER)
        terminal.type("please, a nap\n")
        terminal.until(OFFER)
        quick.git("switch", "-q", "main")
        quick.git("switch", "-q", "topic")
        assert "gtd-loop that is waiting" in quick.commit({}, "--allow-empty", "-m", "More").err
        assert "You said: More" in terminal.until(OFFER)
        assert quick.read("../told") == "person\nperson\n"
        quick.gtd("undo")
        terminal.until("the loop stops")
        assert terminal.status == 0


@pytest.mark.slow
def test_with_no_terminal_it_ends_with_the_cycle(quick):
    command = [*STAY, STAND_IN]
    with subprocess.Popen(
        command, cwd=quick.path, env=quick.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as loop:
        try:
            assert any(b"Waiting for your commit" in line for line in loop.stdout)
            quick.commit({TODO: None})
            assert (b"Squashed" in loop.stdout.read(), loop.wait()) == (True, 0)
        finally:
            loop.kill()
    assert quick.subjects == ["Add the app", "Set up"]


@pytest.mark.slow
def test_the_critic_sends_findings_back_twice_and_the_rest_goes_to_the_person(empty):
    Game(empty, "critic", "true")
    empty.gtd("start", "An idea")
    review = empty.gtd("loop", "--command", f"cat >> ../prompts; {STAND_IN}").out
    assert (empty.subjects.count("gtd(agent): revising"), empty.state) == (2, "await-review")
    assert f"still open, from .gtd/FINDINGS.md:\n  | Finding at {empty.git('rev-parse', 'HEAD~')}" in review
    assert empty.read("../prompts").count("## What a second agent has found") == 2

    empty.gtd("reply", "Go on")
    empty.commit({"app": "better", ".gtd/FINDINGS.md": None}, actor="agent")
    empty.gtd("run")
    assert "+better" in empty.gtd("next").out
    empty.commit({"app": "the critic's", ".gtd/NO_FINDINGS.md": "Fine."}, actor="agent", status=1)
    said = empty.commit({"app": "better"}, actor="agent").err
    assert ("no open finding:\n  | Fine." in said, empty.state) == (True, "await-review")
    empty.gtd("verify", "--strict")
