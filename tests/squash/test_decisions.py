"""What people decided outlives the squash."""

import pytest

from tests.support.playing import MESSAGE, TODO, Game
from tests.support.stories import login_cycle, turn, write

QUESTION = ".gtd/QUESTION.md"
SIGNED_OFF = "Signed-off-by: Ann <ann@example.com>"
DECISIONS = """\
Decisions:
- May a refresh extend the expiry?
  "Never extend the expiry: our auditor forbids it, and has said so in
  each of the last three years."
- Which clock?
  "UTC"
- The check was red. Why was that accepted?
  "It needs a VPN"\
"""


@pytest.fixture
def approved(empty):
    Game(empty, "quick")
    answer = (
        "Never extend the expiry: our auditor forbids it,\nand has said so in each of the last three years."
    )
    write(
        empty,
        [
            turn("human", "building", {TODO: "Refresh tokens\n"}),
            turn(
                "agent",
                "building-answer",
                {QUESTION: "# Question\nMay a refresh extend the expiry?", "app": "half"},
                "Most of it built; one question",
            ),
            turn("human", "building", note=answer),
            turn("agent", "building-answer", {QUESTION: "Which clock?\n"}),
            turn("human", "building", {QUESTION: "Which clock?\r\n\r\n**Answer:** UTC\r\n"}),
            turn("agent", "checking", {"app": "whole"}),
            turn("check", "await-review"),
            turn("human", "escalate", override="await-review"),
            turn("human", "await-review", {".gtd/ACCEPTED.md": "It needs a VPN\n"}),
            turn("human", "building", note="This is sloppy"),
            turn("agent", "checking", {"app": "tidy"}),
            turn(
                "check",
                "await-review",
                evidence="Tests: 2 pass | Proves: test_refresh fails without this change",
            ),
            turn("human", "squashing", {TODO: None}, SIGNED_OFF),
        ],
    )
    return empty


def test_an_agents_message_ends_with_them_above_its_trailers(approved):
    assert "This is sloppy" in approved.gtd("next").out
    approved.write({MESSAGE: "Refresh tokens\n\nWhy.\n\nCo-authored-by: Bot <b@example.com>\n"})
    approved.gtd("step", "agent")
    assert approved.message.split("\n\n") == [
        "Refresh tokens",
        "Why.",
        DECISIONS,
        "As proof, test_refresh fails without this change.",
        f"Co-authored-by: Bot <b@example.com>\n{SIGNED_OFF}",
    ]


@pytest.mark.slow
def test_a_given_message_stays_and_the_hint_brings_them_back(approved):
    said = approved.gtd("squash", "-s", "-m", "Mine").out
    assert approved.message == f"Mine\n\n{SIGNED_OFF}\nSigned-off-by: Test User <test@example.invalid>"
    again = said.partition("3 decisions. For a draft that has them: ")[2].partition("\n")[0]
    approved.run("sh", "-c", again, env={"GIT_EDITOR": "cat > /dev/null; cp -t .."})
    assert "# This is sloppy" in approved.read("../SQUASH_EDITMSG")
    assert approved.message.startswith(f"Refresh tokens\n\n{DECISIONS}\n")
    assert not any(words in approved.message for words in ("sloppy", "Most of it"))


@pytest.mark.parametrize("by_reply", [False, True])
def test_an_answer_in_a_plan(default, by_reply):
    cycle = login_cycle()
    if by_reply:
        write(default, cycle[:3])
        default.gtd("reply", "in SQLite, to survive a restart.")
    write(default, [*cycle[4 * by_reply :], turn("human", "idle", {".gtd/REVIEW.md": None})])
    default.gtd("squash")
    assert default.message.split("\n\n")[1:] == [
        "No new dependencies, please.",
        'Decisions:\n- Where are the counts kept?\n  "in SQLite, to survive a restart."',
    ]
