"""Code that no check has seen is checked by the squash, whichever way leads to it."""

import re

import pytest

from tests.agents.sessions import Chat
from tests.support.playing import FEEDBACK, MESSAGE, REVIEW, REVIEW_TEXT, TODO, Game
from tests.support.sandbox import STAND_IN
from tests.support.stories import Made, turn, write
from tests.support.workflows import advance

COMMAND = "! grep -r bug app lib"
RED, GREEN = {"lib": "bug\n"}, {"lib": "finer\n"}
MENDER = (
    f"if grep -q '^# Make the tests'; then echo mended > lib; else {STAND_IN} < $GTD_LOOP_PROMPT_FILE; fi"
)


def approved(repo, workflow="quick", command=COMMAND, files=None):
    game = Game(repo, workflow, command, {"lib": "fine\n", **(files or {})})
    repo.git("switch", "-qc", "topic")
    game.turn({TODO: "An idea\n"}, "grilling" if workflow == "default" else "building")
    if workflow == "default":
        repo.gtd("goto", "checking")
        repo.gtd("run")
        repo.stage({REVIEW: REVIEW_TEXT, TODO: None})
        repo.gtd("goto", "await-review")
    else:
        game.build({}, "await-review")
    repo.gtd("approve")
    return repo


def pull(repo, files, how="rebase"):
    repo.git("switch", "-q", "main")
    repo.commit_unhooked(files, "A colleague's work")
    repo.git("switch", "-q", "topic")
    repo.git(how, "main")


def sending_back(refusal):
    return re.search("back to the agent: (.*)", refusal)[1]


def is_squashed(repo):
    return not any(subject.startswith("gtd(") for subject in repo.subjects)


def by_session(repo):
    chat = Chat(repo)
    chat.send()
    chat.work(f"mkdir -p .gtd; echo Message > {MESSAGE}")
    chat.stop()
    return chat.shown


def by_step(repo):
    repo.write({MESSAGE: "Message\n"})
    return repo.gtd("step", "agent", "--json", status=None).err


def by_a_pending_finale(repo):
    repo.commit({MESSAGE: "Message\n"}, actor="agent")
    return repo.gtd("loop", "--command", "false", status=None).text


WAYS = {
    "squash": lambda repo: repo.run("gtd-squash", "-m", "Message", status=None).text,
    "loop": lambda repo: repo.gtd("loop", "--command", STAND_IN, status=None).text,
    "split": lambda repo: repo.run("gtd-squash", "--split", "-m", "Message", status=None).text,
    "step": by_step,
    "finale": by_a_pending_finale,
    "session": by_session,
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_red_refuses_and_green_goes_ahead(empty, way):
    red = approved(empty)
    green = red.copy()
    pull(red, RED)
    said = WAYS[way](red)
    assert all(part in said for part in ("refusing to squash", "lib:bug", "gtd goto checking"))
    assert (is_squashed(red), red.git("status", "--short")) == (False, "")
    if way == "squash":
        red.run("sh", "-c", said.partition("To squash anyway: ")[2])
        assert red.subject == "..."
    pull(green, GREEN, "merge")
    said = WAYS[way](green)
    assert ('"checking" is green' in said, "Warning" in said) == (True, False)
    assert (is_squashed(green), green.git("status", "--short")) == (True, "")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_the_printed_command_has_the_agent_mend_it(empty, how):
    pull(approved(empty), RED, how)
    empty.env["GTD_LOOP_AGENT_CMD"] = MENDER
    command = sending_back(empty.gtd("loop", status=1).err)
    assert "Your turn (await-review)" in empty.run("sh", "-c", command).out
    empty.gtd("approve")
    assert "runs before the squash" not in empty.gtd("loop").text
    assert (is_squashed(empty), empty.read("lib")) == (True, "mended\n")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_a_cycle_that_has_ended_can_be_sent_back_too(empty, how):
    pull(approved(empty, "default"), RED, how)
    empty.env["GTD_LOOP_AGENT_CMD"] = MENDER
    empty.run("sh", "-c", sending_back(empty.run("gtd-squash", status=1).err))
    empty.gtd("approve")
    # A merge on top of its end stays, so the mending is a second cycle.
    for _ in range(1 + (how == "merge")):
        empty.run("gtd-squash", "-m", "Message")
    assert (is_squashed(empty), empty.read("lib")) == (True, "mended\n")


@pytest.mark.slow
def test_a_later_commit_may_mend_the_cycle_below_it(empty):
    pull(approved(empty, "default"), RED)
    empty.commit({"other": ""}, "-m", "Go on")
    empty.run("gtd-squash", status=1)
    empty.commit(GREEN, "-m", "Mend the library")
    empty.run("gtd-squash")
    assert is_squashed(empty)


@pytest.mark.slow
def test_force_and_a_dry_run_run_nothing(empty):
    pull(approved(empty, command=f"echo >> {empty.path.parent}/runs; {COMMAND}"), RED)
    empty.write({"../runs": ""})
    assert "The check would run first" in empty.run("gtd-squash", "-n", "-m", "Message").out
    assert "Warning: code has changed" in empty.run("gtd-squash", "--force", "-m", "Message").out
    assert (is_squashed(empty), empty.read("../runs")) == (True, "")


@pytest.mark.slow
def test_a_check_with_no_verdict_refuses_and_the_loop_limits_its_time(empty):
    pull(approved(empty, command="! grep -q slow lib || sleep 100"), {"lib": "slow"})
    refusal = empty.gtd("loop", "--command", STAND_IN, "--turn-minutes", "0.03", status=1).err
    assert ("timed out" in refusal, empty.state) == (True, "done")


def test_a_cycle_that_skipped_its_check_gets_one(empty):
    Game(empty, "quick").turn({TODO: "An idea\n"}, "building")
    empty.stage({"app": "bug\n"})
    empty.gtd("goto", "squashing")
    assert "no check has run in this cycle" in empty.run("gtd-squash", "-m", "Message", status=1).err


def failing(name):
    return {f"test_{name}.py": f"def test_{name}():\n    assert False\n"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "harmless", "harmful"),
    [
        ("python3 -m pytest -q", {"test_new.py": "def test_new(): pass\n"}, failing("new")),
        ("! grep -r False *.py", GREEN, failing("new")),
    ],
    ids=["read", "unread"],
)
def test_an_accepted_failure_stays_accepted_and_hides_no_other(empty, command, harmless, harmful):
    game = Game(empty, "quick", command, {"lib": "fine\n", **failing("vpn")})
    empty.git("switch", "-qc", "topic")
    game.turn({TODO: "An idea\n"}, "building")
    game.edit({}, "good")
    game.check("fixing")
    empty.gtd("goto", "escalate")
    empty.gtd("approve", "-m", "It needs the VPN")
    empty.gtd("approve")
    other, report = empty.copy(), empty.read(FEEDBACK)
    pull(other, harmful)
    assert "only the failure that was accepted" in other.run("gtd-squash", "-m", "x", status=1).err
    assert other.read(FEEDBACK) == report
    pull(empty, harmless)
    assert "has only the failure" in empty.run("gtd-squash", "-m", "x").err


@pytest.mark.slow
def test_a_failure_that_the_old_code_has_too_by_now_was_never_accepted(empty):
    pull(approved(empty, command=f"test ! -e {empty.path.parent}/broken"), GREEN)
    empty.write({"../broken": ""})
    empty.run("gtd-squash", "-m", "Message", status=1)


def script_cycle(repo, *later):
    """SIMPLE, whose check is a script that exits with 0."""
    advance(repo, "checking")
    repo.gtd("run")
    write(repo, [turn("human", "done", {"MSG.md": "Add the app\n"}), *later])


def aside(files):
    return Made("Late\n\nGtd-Aside: by hand", files)


@pytest.mark.repeats
@pytest.mark.parametrize(("text", "status"), [("bug\n", 1), ("fine\n", 0)])
def test_a_script_is_judged_by_its_report_and_leaves_none(unhooked, text, status):
    script_cycle(unhooked, aside({"src/late.py": text}))
    assert ("red at" in unhooked.run("gtd-squash", status=status).err) == bool(status)
    assert unhooked.git("status", "--short", "--ignored") == ""


@pytest.mark.slow
def test_a_script_does_not_pass_by_an_uncommitted_fix_or_an_ignored_report(unhooked):
    script_cycle(unhooked, aside({"src/late.py": "bug\n", ".gitignore": "FEEDBACK.md\n"}))
    assert "is red" in unhooked.run("gtd-squash", status=1).err
    unhooked.write({"src/late.py": "fine\n"})
    assert "src/late.py has uncommitted edits" in unhooked.run("gtd-squash", status=1).err
    assert unhooked.read("src/late.py") == "fine\n"


@pytest.mark.slow
def test_code_in_the_closing_turn_is_committed_and_then_checked(empty):
    states = {"squashing": {"allow": ["**"], "on": {"* lib": "done"}}, "done": {"commit": "Message"}}
    approved(empty, {"extends": "quick", "states": states}).write(RED)
    assert "Commit that turn" in empty.run("gtd-squash", env={"GTD_ACTOR": "agent"}, status=1).err
    empty.gtd("step", "agent")
    assert "is red" in empty.run("gtd-squash", status=1).err
